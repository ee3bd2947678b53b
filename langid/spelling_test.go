package langid

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/tolk-mt/tolk/internal/testenv"
	"github.com/tolk-mt/tolk/internal/textio"
)

func TestALanguageThatWasNeverSeenIsUnknown(t *testing.T) {
	id := small()
	for sentence, want := range map[string]string{
		"The teacher reads with a girl.": "en", "La maestra vede il gatto.": "it",
		"Nous voudrions deux cafés, s'il vous plaît.": "", "Wanafunzi wanasoma vitabu shuleni.": "",
		"مرحبا بالعالم": "", "12 345": "", "ねこがいぬをみています。猫": "",
	} {
		got := ""
		if ranked := id.Rank(sentence, []string{"en", "it", "zh"}); ranked != nil && ranked[0].Sure() {
			got = ranked[0].Language
		}
		if got != want {
			t.Errorf("%q is taken for %q, want %q", sentence, got, want)
		}
	}
}

func TestLikenessIsAProbability(t *testing.T) {
	odd := profile{"odd", 9, map[string]int{"": 1, "\x00a": 2, "a\x00b": 1, " ": 1, "abcd": 9, "abcde": 1}}
	id := Merge(small(), newIdentifier([]profile{odd, {Language: "empty"}}))
	rapid.Check(t, func(t *rapid.T) {
		sentence := rapid.OneOf(rapid.String(), rapid.StringMatching(`(the|abcd|il| ){0,400}`)).Draw(t, "sentence")
		for _, language := range []string{"en", "odd", "empty", "absent"} {
			if p := id.Likeness(sentence, language); !(p >= 0 && p <= 1) {
				t.Fatalf("%s has %g", language, p)
			}
		}
	})
}

func TestUnknownLanguagesOnRealText(t *testing.T) {
	read := func(name string) []string {
		lines, err := textio.ReadLines(testenv.Data(t, name+".gz"))
		if err != nil {
			t.Fatal(err)
		}
		return lines
	}
	id := Learn([]Sample{
		{"en", slices.Values(read("multi30k/raw/train.en"))}, {"de", slices.Values(read("multi30k/raw/train.de"))},
	})
	for _, c := range []struct {
		name        string
		least, most float64
	}{
		{"multi30k/raw/val.en", 0.99, 1}, {"news/newstest2017.en", 0.85, 1}, {"news/newstest2017.de", 0.85, 1},
		{"mining/tatoeba.fra-eng.eng", 0.7, 1},
		{"multi30k/raw/val.fr", 0, 0.05}, {"mining/tatoeba.fra-eng.fra", 0, 0.05}, {"multi30k/raw/val.cs", 0, 0.01},
		{"bible/dev.it", 0, 0.01},
	} {
		const lines = 1000
		sure := 0.0
		for _, line := range read(c.name)[:lines] {
			if ranked := id.Rank(line, []string{"en", "de"}); ranked != nil && ranked[0].Sure() {
				sure++
			}
		}
		t.Logf("%s: sure of %.0f of %d", c.name, sure, lines)
		if sure < c.least*lines || sure > c.most*lines {
			t.Fail()
		}
	}
}
