package lang

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/language"
)

// The errors that [Find] wraps.
var (
	// ErrNoMatch says that no known code names the wanted language.
	ErrNoMatch = errors.New("no such language")
	// ErrAmbiguous says that several do, as pt-BR and pt-PT for pt.
	ErrAmbiguous = errors.New("ambiguous language")
)

// Match reports whether two codes name the same language, and neither script nor region contradicts.
// So de matches DE, de-AT, deu and deu_Latn, but de-AT does not match de-DE. A region implies its
// usual script: zh-TW matches zh-Hant and not zh-Hans. A code that is not known matches only itself.
func Match(a, b string) bool {
	return parseCode(a).matches(parseCode(b))
}

// Find returns the known code that wanted stands for: itself, or else the same code spelled in
// another way, or else the only one that matches. The error wraps [ErrNoMatch] or [ErrAmbiguous].
func Find(wanted string, known []string) (string, error) {
	if slices.Contains(known, wanted) {
		return wanted, nil
	}
	want := parseCode(wanted)
	var equal, matching []string
	for _, name := range known {
		c := parseCode(name)
		if !want.matches(c) || slices.Contains(matching, name) {
			continue
		}
		matching = append(matching, name)
		if c == want {
			equal = append(equal, name)
		}
	}
	if len(equal) > 0 {
		matching = equal
	}
	switch len(matching) {
	case 0:
		return "", fmt.Errorf("%w: %s is none of %s", ErrNoMatch, wanted, strings.Join(known, ", "))
	case 1:
		return matching[0], nil
	}
	return "", fmt.Errorf("%w: %s may be %s; name one", ErrAmbiguous, wanted, strings.Join(matching, " or "))
}

// code is a language code in its parts, of which any but the language may be empty.
type code struct {
	// language is a code that is not known in full. macro is ar for arb, and otherwise the language.
	language, macro string
	// script is written or implied by the region.
	script string
	region language.Region
	// variety is whatever follows the region, as valencia or x-formal.
	variety string
}

func parseCode(text string) code {
	text = strings.ReplaceAll(strings.ToLower(strings.TrimSpace(text)), "_", "-")
	unknown := code{language: text, macro: text}
	written, err := language.Deprecated.Parse(text)
	if err != nil || hasFalseDialect(text) {
		return unknown
	}
	tag, err := (language.Default | language.Macro).Canonicalize(written)
	base, _, _ := written.Raw()
	if err != nil || base == (language.Base{}) {
		return unknown
	}
	macro, script, region := tag.Raw()
	c := code{language: base.String(), macro: macro.String(), region: region}
	qualified := script != (language.Script{}) || region != (language.Region{})
	likely, confidence := tag.Script()
	if qualified && confidence != language.No {
		c.script = likely.String()
	}
	if len(tag.Variants())+len(tag.Extensions()) > 0 {
		c.variety = fmt.Sprint(tag.Variants(), tag.Extensions())
	}
	return c
}

// hasFalseDialect recognises a code like en-src, which the parser would read as the language src,
// as it rightly reads zh-yue as yue.
func hasFalseDialect(text string) bool {
	parts := strings.Split(text, "-")
	return len(parts) > 1 && parts[0] != "zh" && len(parts[1]) == 3 && parts[1][0] >= 'a'
}

func (c code) matches(other code) bool {
	sameLanguage := c.language == other.language || c.macro == other.language || c.language == other.macro
	varietiesAgree := c.variety == "" || other.variety == "" || c.variety == other.variety
	scriptsAgree := coversScript(c.script, other.script) || coversScript(other.script, c.script)
	regionsAgree := coversRegion(c.region, other.region) || coversRegion(other.region, c.region)
	return sameLanguage && scriptsAgree && regionsAgree && varietiesAgree
}

// scriptsWithin holds the scripts that stand for several.
var scriptsWithin = map[string][]string{"Hani": {"Hans", "Hant"}, "Kore": {"Hang"}}

func coversScript(outer, inner string) bool {
	return outer == "" || outer == inner || slices.Contains(scriptsWithin[outer], inner)
}

func coversRegion(outer, inner language.Region) bool {
	return outer == language.Region{} || outer.Contains(inner)
}
