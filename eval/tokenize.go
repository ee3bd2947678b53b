package eval

import (
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// tokenizers put spaces between BLEU's tokens. Each repeats its namesake in sacreBLEU rule by
// rule, oddities included, since published scores depend on them.
var tokenizers = map[string]func(*spacer, string) string{
	"13a":  tokenize13a,
	"intl": tokenizeInternational,
	"zh":   tokenizeChinese,
	"char": tokenizeCharacters,
	"none": func(_ *spacer, text string) string { return text },
}

// Tokenizers returns the names that [BLEUOptions] accepts.
func Tokenizers() []string { return slices.Sorted(maps.Keys(tokenizers)) }

// markup is undone one rule after another, so "&amp;lt;" ends as "<".
var markup = [][2]string{
	{"<skipped>", ""}, {"-\n", ""}, {"&quot;", `"`}, {"&amp;", "&"}, {"&lt;", "<"}, {"&gt;", ">"},
}

func tokenize13a(s *spacer, text string) string {
	for _, rule := range markup {
		text = strings.ReplaceAll(text, rule[0], rule[1])
	}
	s.load(" ", text, " ")
	s.splitASCIIPunctuation()
	return string(s.runes)
}

func tokenizeChinese(s *spacer, text string) string {
	s.load(strings.TrimLeftFunc(text, isSpace))
	s.around(func(r rune) bool { return unicode.Is(chineseCharacters, r) })
	s.splitASCIIPunctuation()
	return string(s.runes)
}

// chineseCharacters lacks the ideographs past U+FFFF. sacreBLEU means to list them, but what its
// escapes select is U+2001 to U+2A6D: quotation marks, dashes, arrows and other symbols.
var chineseCharacters = &unicode.RangeTable{R16: []unicode.Range16{
	{Lo: 0x2001, Hi: 0x2a6d, Stride: 1},
	{Lo: 0x2e80, Hi: 0x2fdf, Stride: 1}, // radicals
	{Lo: 0x2ff0, Hi: 0x303f, Stride: 1}, // description characters, punctuation
	{Lo: 0x3100, Hi: 0x312f, Stride: 1}, // Bopomofo
	{Lo: 0x31a0, Hi: 0x31ef, Stride: 1}, // more Bopomofo, strokes
	{Lo: 0x3200, Hi: 0x4db5, Stride: 1}, // enclosed and squared forms, extension A
	{Lo: 0x4e00, Hi: 0x9fbb, Stride: 1}, // unified ideographs
	{Lo: 0xf900, Hi: 0xfa2d, Stride: 1}, // compatibility ideographs, in three runs
	{Lo: 0xfa30, Hi: 0xfa6a, Stride: 1},
	{Lo: 0xfa70, Hi: 0xfad9, Stride: 1},
	{Lo: 0xfe10, Hi: 0xfe1f, Stride: 1}, // vertical forms
	{Lo: 0xfe30, Hi: 0xfe4f, Stride: 1}, // compatibility forms
	{Lo: 0xff00, Hi: 0xffef, Stride: 1}, // half- and full-width forms
}}

func tokenizeInternational(s *spacer, text string) string {
	notNumber := func(r rune) bool { return !unicode.IsNumber(r) }
	s.load(text)
	s.after(notNumber, unicode.IsPunct)
	s.before(unicode.IsPunct, notNumber)
	s.around(unicode.IsSymbol)
	return string(s.runes)
}

func tokenizeCharacters(s *spacer, text string) string {
	s.load(text)
	s.around(func(rune) bool { return true })
	return string(s.runes)
}

// spacer inserts spaces into a line, one rule at a time. As in a regular expression's
// substitution, a rule runs from left to right and its matches do not overlap.
type spacer struct{ runes, spare []rune }

func (s *spacer) load(parts ...string) {
	s.runes = s.runes[:0]
	for _, part := range parts {
		for _, r := range part {
			s.runes = append(s.runes, r)
		}
	}
}

// around rewrites each matching "a" as " a ".
func (s *spacer) around(matches func(rune) bool) {
	out := s.spare[:0]
	for _, r := range s.runes {
		if matches(r) {
			out = append(out, ' ', r, ' ')
		} else {
			out = append(out, r)
		}
	}
	s.runes, s.spare = out, s.runes
}

// after rewrites each matching "ab" as "a b ".
func (s *spacer) after(first, second func(rune) bool) {
	s.pairs(func(a, b rune) bool { return second(b) && first(a) }, 0)
}

// before rewrites each matching "ab" as " a b".
func (s *spacer) before(first, second func(rune) bool) {
	s.pairs(func(a, b rune) bool { return first(a) && second(b) }, 1)
}

// pairs rewrites each matching "ab" as "a b ", rotated to the right by shift.
func (s *spacer) pairs(matches func(a, b rune) bool, shift int) {
	in, out := s.runes, s.spare[:0]
	for i := 0; i < len(in); i++ {
		if i+1 < len(in) && matches(in[i], in[i+1]) {
			out = append(out, ' ', ' ', ' ', ' ')
			out[len(out)-4+shift], out[len(out)-2+shift] = in[i], in[i+1]
			i++
		} else {
			out = append(out, in[i])
		}
	}
	s.runes, s.spare = out, in
}

// splitASCIIPunctuation holds the rules of mteval-v13a: apostrophes stay in words, as do hyphens
// unless they follow a digit, and periods and commas stay between digits.
func (s *spacer) splitASCIIPunctuation() {
	isDigit := func(r rune) bool { return '0' <= r && r <= '9' }
	notDigit := func(r rune) bool { return !isDigit(r) }
	isSeparator := func(r rune) bool { return r == '.' || r == ',' }
	s.around(func(r rune) bool { return isASCIIPunctuation(r) && r != '\'' && r != '-' && !isSeparator(r) })
	s.after(notDigit, isSeparator)
	s.before(isSeparator, notDigit)
	s.after(isDigit, func(r rune) bool { return r == '-' })
}

func isASCIIPunctuation(r rune) bool {
	return r <= '~' && (r >= '{' || '[' <= r && r <= '`' || ':' <= r && r <= '@' || '!' <= r && r <= '/')
}

// isSpace is Python's idea of whitespace: Unicode's, and the four separators U+001C to U+001F.
func isSpace(r rune) bool {
	if r < utf8.RuneSelf {
		return r <= ' ' && (r >= 0x1c || '\t' <= r && r <= '\r')
	}
	return unicode.IsSpace(r)
}

func eachWord(text string, yield func(string)) {
	for word := range strings.FieldsFuncSeq(text, isSpace) {
		yield(word)
	}
}
