package formats

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// inlineCodes are the elements of TMX and XLIFF that hold the markup of the original document.
var inlineCodes = []string{"bpt", "ept", "it", "ph", "ut", "x", "bx", "ex", "sc", "ec", "cp"}

// spacingNames are those of the elements of HTML and of office documents that part two words.
const spacingNames = `br|tab|cr|lb|pb|cb|hr|p|div|li|ul|ol|dd|dt|td|th|tr|h[1-6]|img|image|blockquote|` +
	`(?:line|page|column)[-_]?break|break|newline|space|nbsp`

var (
	// spacingKind matches the name or type of such an element, as br, x-tab or xlf:lb.
	spacingKind = regexp.MustCompile(`(?i)(?:^|[-:])(?:` + spacingNames + `)$`)
	blank       = regexp.MustCompile(`^[\s\p{Z}]+$`)
	// spacingMarkup matches what starts with such an element, or with white space as a reference, as an
	// escape or in RTF. Its first character is one of spacingStarts.
	spacingMarkup = regexp.MustCompile(`(?i)^(?:<text:s[\s/>]|` +
		`(?:<|&lt;)/?(?:\w+:)?(?:` + spacingNames + `)(?:[\s/>]|&gt;)|` +
		`&(?:nbsp|ensp|emsp|thinsp|#0*(?:9|10|13|32|160)|#x0*(?:9|a|d|20|a0));|` +
		`\\(?:[tnr]|tab|line|par|page|cell)\b|\\~|val="[\s\p{Z}]+")`)
	// unknownMarkup matches an original that says nothing: none, or a number.
	unknownMarkup = regexp.MustCompile(`^(?:\{\d*\})?$`)
)

const spacingStarts = `<&\vV`

// holdsSpacing reports whether the original of a code parts words. Trying only where that may start is
// several times faster than a search.
func holdsSpacing(original string) bool {
	for i, c := range original {
		if strings.ContainsRune(spacingStarts, c) && spacingMarkup.MatchString(original[i:]) {
			return true
		}
	}
	return blank.MatchString(original)
}

// isDeletion recognises the words that a reviser struck out in Trados or memoQ.
func (e element) isDeletion() bool {
	inTrados := slices.Contains([]string{"x-sdl-deleted", "x-sdl-feedback-deleted"}, e.attribute("mtype"))
	return e.name == "mrk" && (inTrados || e.attribute("tctype") == "del")
}

func (e element) kind() string {
	return cmp.Or(e.attribute("subType"), e.attribute("ctype"), e.attribute("type"))
}

// passage is the text of an element, and of the segments that are marked in it.
type passage struct {
	text     string
	segments []segment
}

type segment struct{ id, text string }

// text returns the words of an element and of those inside it, without inline codes, deletions or outer white space.
func (d *document) text(outer element) (string, error) {
	p, err := d.passage(outer)
	return p.text, err
}

func (d *document) passage(outer element) (passage, error) {
	r := passageReader{document: d, outer: outer.name}
	err := d.walk(r.readChild, r.addText)
	return passage{r.since(0), r.segments}, err
}

// passageReader gathers a passage. A line feed stands for whatever parts two words.
type passageReader struct {
	*document
	outer    string
	gathered []byte
	segments []segment
	// afterCode says that something was left out after the last text, and afterUnknown that the file does not say what.
	afterCode, afterUnknown bool
}

func (r *passageReader) since(start int) string {
	return strings.ReplaceAll(strings.TrimSpace(oneLine(string(r.gathered[start:]))), invalidMark, "\xff")
}

func (r *passageReader) separate() { r.gathered = append(r.gathered, '\n') }

func (r *passageReader) addText(part []byte) {
	if r.afterCode && bytes.HasSuffix(r.gathered, []byte(" ")) {
		part = bytes.TrimLeft(part, " ")
	}
	if len(part) == 0 {
		return
	}
	if r.afterUnknown && wouldJoinWords(r.gathered, part) {
		r.separate()
	}
	r.gathered = append(r.gathered, part...)
	r.afterCode, r.afterUnknown = false, false
}

// unspacedScripts have no spaces between their words.
var unspacedScripts = []*unicode.RangeTable{
	unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar,
}

func wouldJoinWords(before, after []byte) bool {
	last, _ := utf8.DecodeLastRune(before)
	next, _ := utf8.DecodeRune(after)
	inWord := func(c rune) bool {
		return unicode.In(c, unicode.Letter, unicode.Mark, unicode.Digit) && !unicode.In(c, unspacedScripts...)
	}
	return (inWord(last) || strings.ContainsRune(".,:;!?", last)) && inWord(next)
}

func (r *passageReader) readChild(e element) error {
	switch {
	case e.name == r.outer:
		return r.fail(fmt.Errorf("the %s before this one is not closed", e.name))
	case e.isDeletion():
		r.afterCode = true
		return r.skip(e)
	case e.name == "cp" && !r.isVersion1():
		number, err := strconv.ParseInt(e.attribute("hex"), 16, 32)
		if err == nil {
			r.addText([]byte(usable(rune(number))))
		}
		return r.skip(e)
	case slices.Contains(inlineCodes, e.name):
		return r.readCode(e)
	}
	apart := !r.isVersion1() && (r.isSpacing(e.name, "") || r.separates(e, nil))
	if apart || e.name == "br" {
		r.separate()
	}
	start := len(r.gathered)
	err := r.walk(r.readChild, r.addText)
	if e.name == "mrk" && e.attribute("mtype") == "seg" {
		r.segments = append(r.segments, segment{e.attribute("mid"), r.since(start)})
	}
	if apart {
		r.separate()
	}
	return err
}

func (r *passageReader) readCode(code element) error {
	var content []string
	err := r.walk(r.skip, func(part []byte) { content = append(content, string(part)) })
	r.afterCode = true
	if r.separates(code, content) {
		r.separate()
	}
	// An unknown placeholder between two letters is likelier a tab, a picture or a variable than part of a word.
	standsAlone := code.name == "x" || code.name == "ph"
	if standsAlone && !r.isVersion1() && code.kind() == "" && unknownMarkup.MatchString(r.original(code, content)) {
		r.afterUnknown = true
	}
	return err
}

// separates reports whether an inline element stands for something that parts two words.
func (d *document) separates(e element, content []string) bool {
	if d.isVersion1() {
		return version1Separates(e, content)
	}
	return d.isSpacing(e.kind(), d.original(e, content))
}

// spacingKept bounds the answers that a document remembers.
const spacingKept = 4096

func (d *document) isSpacing(kind, original string) bool {
	key := [2]string{kind, original}
	spacing, known := d.spacing[key]
	if known {
		return spacing
	}
	spacing = spacingKind.MatchString(kind) || holdsSpacing(original)
	if len(d.spacing) == spacingKept {
		clear(d.spacing)
	}
	if len(kind)+len(original) <= originalBytes {
		d.spacing[key] = spacing
	}
	return spacing
}

// original returns what an inline element stands for, wherever the file says it.
func (d *document) original(e element, content []string) string {
	if written := strings.Join(content, ""); written != "" {
		return written
	}
	reference := cmp.Or(e.attribute("dataRef"), e.attribute("dataRefStart"))
	return cmp.Or(d.originals["data "+reference], d.originals["tag "+e.attribute("id")],
		e.rawAttribute("equiv-text"), e.rawAttribute("equiv"), e.rawAttribute("disp"))
}

// originalBytes is how much of an original tells whether it parts words.
const originalBytes = 256

// readOriginal remembers the start of what a data or tag element defines.
func (d *document) readOriginal(definition element) error {
	var text []byte
	add := func(part []byte) { text = append(text, part...) }
	read := func() error { return d.walk(d.skip, add) }
	var err error
	if definition.name == "tag" {
		err = d.each(func(element) error { return read() }, "ph", "bpt", "st")
	} else {
		err = read()
	}
	d.originals[definition.name+" "+definition.attribute("id")] = string(text[:min(len(text), originalBytes)])
	return err
}
