package langid_test

import (
	"slices"
	"testing"

	"github.com/tolk-mt/tolk/langid"
)

func TestMergedIdentifiersRankTheLanguagesAskedFor(t *testing.T) {
	sample := func(language, text string) langid.Sample {
		return langid.Sample{Language: language, Sentences: slices.Values([]string{text})}
	}
	en := sample("en", "the cat sees the dog")
	it := sample("it", "il gatto vede il cane")
	de := sample("de", "die Katze sieht den Hund")
	id := langid.Merge(langid.Learn([]langid.Sample{en, it}), nil, langid.Learn([]langid.Sample{de, en}))
	all := id.Rank("die Katze", []string{"en", "it", "de", "fr"})
	if len(all) != 3 || all[0].Language != "de" || all[0].Probability+all[1].Probability+all[2].Probability > 1 {
		t.Errorf("among all: %v", all)
	}
	if some := id.Rank("die Katze sieht the dog", []string{"it", "en"}); len(some) != 2 || some[0].Language != "en" {
		t.Errorf("among two: %v", some)
	}
	if none := id.Rank("123", []string{"en", "it"}); none != nil || id.Knows("fr") {
		t.Errorf("without letters: %v", none)
	}
}
