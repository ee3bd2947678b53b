package report

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/tolk-mt/tolk/data/clean"
	"github.com/tolk-mt/tolk/run/backtranslate"
	"github.com/tolk-mt/tolk/run/report/layout"
)

// reasonMeanings say why pairs are left out of training.
var reasonMeanings = map[string]string{
	string(clean.InvalidUTF8):   "a side is not valid UTF-8",
	string(clean.Malformed):     "the row or unit could not be read as a pair",
	string(clean.Empty):         "a side is blank",
	string(clean.HeldOut):       "the pair was taken for a dev or test set",
	string(clean.Overlap):       "a side is also in a dev or test set, whose score training on it would inflate",
	string(clean.TooLong):       "a side has more subwords than data.max_length",
	string(clean.Duplicate):     "the pair repeats an earlier one of its corpus, which was kept",
	string(clean.Untranslated):  "the target is a copy of the source",
	string(clean.WrongLanguage): "a side is in another language",
	string(clean.LengthRatio):   "one side is too long to be a translation of the other, by data.max_ratio",
	string(clean.LowAlignment):  "the words of the two sides predict each other less than data.min_alignment",
}

// faultMeanings say why a back-translation makes no pair.
var faultMeanings = map[string]string{
	string(backtranslate.Empty):         "the translation has no words",
	string(backtranslate.Looping):       "the translation says the same over and over",
	string(backtranslate.Copied):        "the translation copies its source",
	string(backtranslate.WrongLanguage): "the translation is in another language than was asked for",
}

// droppedColumn lists the reasons that a table has named, so that its notes can explain them.
type droppedColumn []string

// describeDropped returns a cell of the column, such as "3 duplicate, 2 overlap".
func describeDropped[Reason ~string](column *droppedColumn, dropped map[Reason]int) string {
	var parts []string
	for _, reason := range slices.Sorted(maps.Keys(dropped)) {
		if dropped[reason] > 0 {
			parts = append(parts, layout.Count(dropped[reason])+" "+inWords(string(reason)))
			*column = append(*column, string(reason))
		}
	}
	return cmp.Or(strings.Join(parts, ", "), "none")
}

func (c droppedColumn) notes(meanings map[string]string) []string {
	var notes []string
	for _, reason := range slices.Sorted(maps.Keys(meanings)) {
		if slices.Contains(c, reason) {
			notes = append(notes, "Dropped as “"+inWords(reason)+"”: "+meanings[reason]+".")
		}
	}
	return notes
}

func inWords(reason string) string { return strings.ReplaceAll(reason, "_", " ") }
