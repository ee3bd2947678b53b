package formats

import (
	"slices"
	"strings"
)

// languageLists are the places of two lists in an entry, one of languages and one of their texts.
// Hugging Face calls that TranslationVariableLanguages.
type languageLists struct{ languages, texts int }

// findLists looks among the dotted paths of lists. Columns that all name single texts come first.
func (r Request) findLists(lists, singles []string) (languageLists, bool) {
	isElsewhere := func(name string) bool {
		return !slices.ContainsFunc(singles, func(path string) bool { return strings.EqualFold(path, name) })
	}
	takesSingles := len(r.Columns) > 0 && !slices.ContainsFunc(r.Columns, isElsewhere)
	if takesSingles || r.isVersion1() {
		return languageLists{}, false
	}
	for languages, path := range lists {
		parent, found := strings.CutSuffix(path, "language")
		texts := slices.Index(lists, parent+"translation")
		if found && texts >= 0 {
			return languageLists{languages, texts}, true
		}
	}
	return languageLists{}, false
}

// addLists passes on an entry of such lists. Of several translations into one language it takes the first.
func (u *units) addLists(line int, languages, texts []string) error {
	if len(languages) != len(texts) {
		return u.flawed(line, strings.Join(texts, " "), "the lists of languages and translations differ in length")
	}
	var fields []field
	for i, code := range languages {
		if code != "" {
			fields = appendField(fields, field{label: code, isLanguage: true, text: texts[i]})
		}
	}
	return u.add(line, fields)
}
