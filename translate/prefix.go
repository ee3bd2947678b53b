package translate

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// MaxGivenPieces is the longest prefix, and the longest side of a pair that is scored.
const MaxGivenPieces = 4096

// Prefix is text that translations must begin with. The model may complete its last word, unless
// white space follows that. White space before it is ignored, and a blank sentence stays blank.
type Prefix struct {
	// All is for every sentence, unless Each has one for each. A blank one forces nothing.
	All  string
	Each []string

	first int // the place in a stream of the sentence that Each starts at
}

func (p *Prefix) check(sentences int) error {
	if p != nil && p.Each != nil && len(p.Each) != sentences {
		return fmt.Errorf("there are %d prefixes for %d sentences; give one for each, blank where there is none", len(p.Each), sentences)
	}
	return nil
}

// forces reports whether any sentence may have a prefix.
func (p *Prefix) forces() bool { return p != nil && (p.Each != nil || strings.TrimSpace(p.All) != "") }

// part returns the prefixes of count sentences from first on.
func (p *Prefix) part(first, count int) *Prefix {
	if p == nil || p.Each == nil {
		return p
	}
	return &Prefix{Each: p.Each[first:][:count], first: first}
}

// force gives the first segment of the i-th sentence its prefix.
func (p *Prefix) force(segments []*segment, i int, prefixes *prefixer) error {
	if p == nil || len(segments) == 0 {
		return nil
	}
	text, name := p.All, "the prefix"
	if p.Each != nil {
		text, name = p.Each[i], fmt.Sprint("prefix ", p.first+i+1)
	}
	if !utf8.ValidString(text) || strings.ContainsAny(strings.TrimSpace(text), "\r\n") {
		return fmt.Errorf("%s is not one line of UTF-8", name)
	}
	pieces, wordEnded := prefixes.encode(text)
	if len(pieces) > MaxGivenPieces {
		return fmt.Errorf("%s has %d pieces; shorten it to %d", name, len(pieces), MaxGivenPieces)
	}
	segments[0].forced, segments[0].completion = prefixes.open(pieces, wordEnded)
	return nil
}
