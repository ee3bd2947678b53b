package formats

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/text/language"
	"golang.org/x/text/language/display"

	"github.com/tolk-mt/tolk/lang"
)

// How closely a label, such as a header or an xml:lang, names what is wanted.
const (
	unrelated = iota
	variant   // EN-GB or "English (UK)" for en
	synonym   // eng, English or text_en for en
	same
)

// maxLabel is the most bytes of a text that may name a language.
const maxLabel = 64

// textWords may follow a role in a label, and fillers may stand beside a language.
var (
	textWords = strings.Fields("text sentence sentences segment")
	fillers   = slices.Concat(textWords, strings.Fields("translation source target src tgt trg original content"))
)

// roles are the labels of a source and a target, the likeliest first.
var roles = [][]string{
	{"source", "target"}, {"src", "tgt"}, {"src", "trg"}, {"src", "ref"}, {"source", "reference"}, {"input", "output"},
	{"original", "translation"}, {"text", "translation"}, {"sentence", "translation"},
	{"source", "translation"}, {"sentence1", "sentence2"},
}

// loneRoles label the text of a file in one language.
var loneRoles = [][]string{{"text"}, {"sentence"}}

// otherHeaders label the columns that hold no sentence.
var otherHeaders = strings.Fields("id index nr number note notes comment comments " +
	"attribution license licence url domain score")

func fold(label string) string {
	return strings.ReplaceAll(strings.ToLower(strings.Join(strings.Fields(label), " ")), "_", "-")
}

func words(label string) []string {
	separates := func(r rune) bool { return strings.ContainsRune("-_.:", r) || unicode.IsSpace(r) }
	return strings.FieldsFunc(strings.ToLower(label), separates)
}

// roleOf is "source" for "Source text".
func roleOf(label string) string {
	if len(label) > maxLabel || strings.HasSuffix(label, ".") {
		return ""
	}
	parts := words(label)
	if len(parts) == 2 && slices.Contains(textWords, parts[1]) {
		parts = parts[:1]
	}
	return strings.Join(parts, "")
}

// findRoles returns the places of the labels that name that many sides by their roles, or nil.
func findRoles(labels []string, sides int) []int {
	found := make([]string, len(labels))
	for i, label := range labels {
		found[i] = roleOf(label)
	}
	for _, names := range slices.Concat(roles, loneRoles) {
		var places []int
		for _, name := range names {
			places = append(places, slices.Index(found, name))
		}
		if (sides == 0 || sides == len(names)) && !slices.Contains(places, -1) {
			return places
		}
	}
	return nil
}

// knownLanguages holds the common languages by their names, in English and in themselves, and by their codes.
var knownLanguages = sync.OnceValue(func() map[string]language.Base {
	known := map[string]language.Base{}
	for _, base := range display.Supported.BaseLanguages() {
		inEnglish := display.English.Languages().Name(base)
		for _, name := range []string{inEnglish, display.Self.Name(base), base.String(), base.ISO3()} {
			known[fold(name)] = base
		}
	}
	delete(known, "")
	return known
})

// core returns a label without fillers, and apart from it any remark in brackets.
func core(label string) (name, remark string) {
	if len(label) > maxLabel || strings.HasSuffix(label, ".") { // a sentence
		return "", ""
	}
	name, remark, _ = strings.Cut(label, "(")
	isFiller := func(word string) bool { return slices.Contains(fillers, word) }
	name, remark = strings.Join(slices.DeleteFunc(words(name), isFiller), " "), strings.TrimRight(remark, ") ")
	if name == "" && remark != "" { // "Source (English)"
		return strings.Join(words(remark), " "), ""
	}
	return name, remark
}

// namesLanguage reports whether a label is the name or code of a common language.
func namesLanguage(label string) bool {
	name, _ := core(label)
	if code, _, qualified := strings.Cut(name, " "); qualified && strings.ContainsAny(label, "-_") {
		if _, err := language.Parse(strings.ReplaceAll(name, " ", "-")); err == nil {
			name = code
		}
	}
	_, known := knownLanguages()[name]
	return known && name != "id" // which is far more often a number than Indonesian
}

// closeness compares a label with one of the wanted names. A language may be named in any of the others.
func (r Request) closeness(label, wanted string, all []string) int {
	if len(label) > maxLabel+len(wanted) || label == "" {
		return unrelated
	}
	if fold(label) == fold(wanted) {
		return same
	}
	if slices.ContainsFunc(all, func(other string) bool { return fold(label) == fold(other) }) {
		return unrelated
	}
	if prefix, anyVariant := strings.CutSuffix(fold(wanted), "-*"); anyVariant {
		if r.closeness(label, prefix, nil) != unrelated || r.isInOtherScript(label, prefix) {
			return synonym
		}
		return unrelated
	}
	name, remark := core(label)
	if name == strings.Join(words(wanted), " ") && remark == "" {
		return synonym
	}
	tag, err := language.Parse(wanted)
	if err != nil || name == "" {
		return unrelated
	}
	matches := lang.Match
	if r.isVersion1() {
		matches = version1Match
	}
	code := strings.ReplaceAll(name, " ", "-")
	isCode := matches(code, wanted)
	switch {
	case !isCode && !slices.Contains(namesOf(tag, all), name):
		return unrelated
	case remark != "":
		return r.closenessOfRemark(remark, tag)
	case isCode && language.Make(code) != tag:
		return variant
	}
	return synonym
}

// isInOtherScript reports whether a label is a language's code with any script, as hin_Latn is for hi.
func (r Request) isInOtherScript(label, code string) bool {
	tag, err := language.Parse(label)
	if err != nil || r.isVersion1() {
		return false
	}
	base, script, _ := tag.Raw()
	return script != language.Script{} && lang.SameVariety(base.String(), code)
}

// closenessOfRemark judges a label that names the wanted language and goes on, as "English (UK)" does.
func (r Request) closenessOfRemark(remark string, wanted language.Tag) int {
	code := qualified(wanted, remark)
	if code == "" || r.isVersion1() || lang.Match(code, wanted.String()) {
		return variant
	}
	return unrelated
}

// isWanted reports whether a label names one of the languages.
func (r Request) isWanted(label string) bool {
	names := func(code string) bool { return r.closeness(label, code, r.Languages) != unrelated }
	return slices.ContainsFunc(r.Languages, names)
}

// NamesSide reports whether a word in a file's name may only say which side of a corpus it holds.
func NamesSide(word string, languages []string) bool {
	inCode := func(code string) bool { return slices.Contains(words(code), strings.ToLower(word)) }
	return isRole(word) || slices.ContainsFunc(languages, inCode) || Request{Languages: languages}.isWanted(word)
}

func isRole(label string) bool {
	return slices.ContainsFunc(roles, func(pair []string) bool { return slices.Contains(pair, roleOf(label)) })
}

// otherNames are usual names that the Unicode tables lack.
var otherNames = map[string][]string{
	"no": {"Norwegian", "norsk"}, "nb": {"Norwegian", "norsk"}, "bn": {"Bengali"}, "fa": {"Farsi"},
	"fil": {"Tagalog"}, "zh": {"Mandarin"}, "id": {"Bahasa Indonesia"},
}

// namesOf returns what a language is called in English, in itself and in some others.
func namesOf(tag language.Tag, others []string) []string {
	base, _, _ := tag.Raw()
	english := display.English.Languages()
	names := []string{english.Name(base), english.Name(tag), display.Self.Name(base)}
	names = append(names, otherNames[base.String()]...)
	for _, other := range others {
		if namer := display.Languages(language.Make(other)); namer != nil {
			names = append(names, namer.Name(base))
		}
	}
	for i, name := range names {
		names[i] = strings.Join(words(name), " ")
	}
	return names
}

// isCounter recognises the labels of a row's number that are also the codes of Indonesian, Norwegian
// and Southern Ndebele.
func isCounter(label string) bool {
	return len(label) == 2 && slices.Contains([]string{"id", "no", "nr"}, strings.ToLower(label))
}

// withoutCounters blanks such a label where another names its language, or roles name the sides.
func (r Request) withoutCounters(labels []string) []string {
	if len(r.Columns) > 0 {
		return labels
	}
	kept := slices.Clone(labels)
	for i, label := range labels {
		if !isCounter(label) {
			continue
		}
		for _, code := range r.Languages {
			names := func(label string) bool { return r.closeness(label, code, r.Languages) != unrelated }
			namesBetter := func(other string) bool { return !isCounter(other) && names(other) }
			if names(label) && (slices.ContainsFunc(labels, namesBetter) || findRoles(labels, len(r.Languages)) != nil) {
				kept[i] = ""
			}
		}
	}
	return kept
}

// match is the label that is closest to a wanted name, or -1.
type match struct{ place, closeness int }

// findLabels looks for each wanted name. Two different labels that are equally close are an error;
// of equal ones the first is taken.
func (r Request) findLabels(labels, wanted []string) ([]match, error) {
	matches := make([]match, len(wanted))
	for side, name := range wanted {
		best, rival := match{-1, unrelated}, -1
		takesAnyVariant := strings.HasSuffix(name, "*")
		for place, label := range labels {
			c := r.closeness(label, name, wanted)
			ties := c == best.closeness && c != unrelated && fold(label) != fold(labels[best.place])
			if c > best.closeness {
				best, rival = match{place, c}, -1
			} else if ties && !takesAnyVariant {
				rival = place
			}
		}
		if rival >= 0 {
			return nil, ambiguous(name, labels[best.place], labels[rival])
		}
		other := slices.IndexFunc(matches[:side], func(m match) bool { return m.place == best.place })
		if other >= 0 && best.place >= 0 {
			return nil, ambiguous(labels[best.place], wanted[other], name)
		}
		matches[side] = best
	}
	return matches, nil
}

func ambiguous(name, one, other string) error {
	return fmt.Errorf("%s is ambiguous: it may be %q or %q", name, one, other)
}

func placesOf(matches []match) []int {
	places := make([]int, len(matches))
	for i, m := range matches {
		places[i] = m.place
	}
	return places
}
