package data

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tolk-mt/tolk/data/clean"
	"github.com/tolk-mt/tolk/data/inspect"
	_ "github.com/tolk-mt/tolk/internal/seeded"
	"github.com/tolk-mt/tolk/internal/testenv"
	"github.com/tolk-mt/tolk/internal/textio"
	"github.com/tolk-mt/tolk/lang"
)

func TestDuplicatesAndCopies(t *testing.T) {
	f := newFixture(t, 0)
	f.writeTraining(0, [2]string{"you", "du"}, [2]string{"you", "Sie"}, [2]string{"you ", "du"}, [2]string{"yo", "udu"},
		[2]string{"Hotel", "hotel"}, [2]string{"10.0", "10.0"})
	f.write("more.de", "du", "ihr", "ihr")
	f.Monolingual, f.AllDirections = []Monolingual{{Language: "de", Path: "more.de"}}, true
	dropped := func() (all []map[clean.Reason]int) {
		for _, s := range f.prepare().Report.Corpora {
			all = append(all, s.Dropped)
		}
		return all
	}
	equal(t, "by default", dropped(), slices.Repeat([]map[clean.Reason]int{{clean.Duplicate: 1}}, 3))

	path := filepath.Join(t.TempDir(), DroppedFile)
	must(t, f.prepare().WriteDropped(path))
	written, err := os.ReadFile(path)
	must(t, err)
	contains(t, string(written), `{"reason":"duplicate","corpus":"train","file":`,
		`train.en","line":3,"from":"en","to":"de","source":"you","target":"du"}`)

	f.Filter = Filter{KeepDuplicates: true, DropCopies: true}
	equal(t, "as asked", dropped(), []map[clean.Reason]int{{clean.Untranslated: 1}, {clean.Untranslated: 1}, {}})
}

func TestOneSentenceIsNotTooUneven(t *testing.T) {
	f := newFixture(t, 0)
	f.writeTraining(0, [2]string{"aaaaaaaaaaaaaaaa", "Zwölf Boxkämpfer"})
	f.BPE.Merges = 4
	equal(t, "kept", f.prepare().Report.Corpora[0].Kept, 1)
}

// captions returns the first lines of Multi30k in some languages.
func captions(t *testing.T, lines int, languages ...string) map[string][]string {
	t.Helper()
	text := map[string][]string{}
	for _, language := range languages {
		all, err := textio.ReadLines(testenv.Data(t, "multi30k/lowres/train5k."+language+".gz"))
		must(t, err)
		text[language] = all[:lines]
	}
	return text
}

func TestOptionalFiltersFindSpoiledPairs(t *testing.T) {
	const lines, every = 1500, 25
	f, text := newFixture(t, 0), captions(t, lines, "en", "de", "fr")
	spoiled := []clean.Reason{clean.WrongLanguage, clean.WrongLanguage, clean.LowAlignment}
	for line := 0; line < lines; line += every {
		text["de"][line] = []string{text["fr"][line], text["en"][line+1], text["de"][line+7]}[line/every%3]
	}
	f.write("train.en", text["en"]...)
	f.write("train.de", text["de"]...)
	f.BPE, f.Filter = BPEOptions{Size: 2000}, Filter{DropWrongLanguage: true, MinAlignment: new(0.0)}
	found, lost := 0, 0
	for d := range f.prepare().Dropped() {
		if line := d.Line - 1; line%every != 0 {
			lost++
		} else if d.Reason == spoiled[line/every%3] {
			found++
		}
	}
	if found < lines/every*8/10 || lost > lines/100 {
		t.Errorf("found %d of %d spoiled pairs, and lost %d good ones", found, lines/every, lost)
	}
}

func (f *fixture) inspect() Inspection {
	f.t.Helper()
	inspection, err := f.prepare().Inspect(f.t.Context())
	must(f.t, err)
	return inspection
}

func TestShiftsAreFound(t *testing.T) {
	f, text := newFixture(t, 0), captions(t, 1201, "en", "de")
	f.BPE = BPEOptions{Size: 1500}
	f.write("train.en", text["en"][:1200]...)
	reversed := slices.Clone(text["de"][600:1200])
	slices.Reverse(reversed)
	shiftedAWhile := slices.Concat(text["de"][:300], []string{"eins", "zwei"}, text["de"][300:800], text["de"][802:1200])
	isNear := func(w inspect.Warning, line int) bool { return w.Place != nil && max(w.Line-line, line-w.Line) <= 8 }
	for name, c := range map[string]struct {
		target []string
		lines  []int
	}{
		"aligned":        {text["de"][:1200], nil},
		"a missing line": {slices.Concat(text["de"][:600], text["de"][601:]), []int{600}},
		"from the start": {text["de"][1:], []int{1}},
		"for a while":    {shiftedAWhile, []int{300, 800}},
		"other text":     {slices.Concat(text["de"][:600], reversed), []int{600}},
	} {
		f.write("train.de", c.target...)
		warnings := f.inspect().Warnings
		if !slices.EqualFunc(warnings, c.lines, isNear) {
			t.Errorf("%s: got %v, want shifts near %v", name, warnings, c.lines)
		}
	}
	f.write("train.de", slices.Concat(text["de"][:650], text["de"][651:1200])...)
	f.refuses("has 1200 lines", "has 1199", "out of step near sentence 6")
}

func TestEachLanguageIsFollowedOnce(t *testing.T) {
	four := Corpus{Languages: []string{"en", "de", "fr", "cs"}, Path: "a.{lang}"}
	p, err := newLayout(Options{Train: []Corpus{four, pathCorpus("b")}})
	must(t, err)
	var followed []lang.Direction
	for _, s := range spanning(p.streams) {
		followed = append(followed, s.direction)
	}
	equal(t, "directions", followed, directions(t, "en>de en>fr en>cs en>de"))
}

func TestSwappedLanguagesAreNamed(t *testing.T) {
	f, text := newFixture(t, 0), captions(t, 300, "en", "de")
	f.write("train.en", text["de"]...)
	f.write("train.de", text["en"]...)
	f.prepare()
	contains(t, f.messages.String(), "warning: train (data.train): the languages seem swapped: its en text looks like de")

	// Languages that nothing knows are compared between corpora.
	f.write("dev.en", text["en"][:50]...)
	f.write("dev.de", text["de"][:50]...)
	unknown, paths := []string{"one", "two"}, func(name string) []string { return []string{name + ".en", name + ".de"} }
	f.Train = []Corpus{{Languages: unknown, Paths: paths("train")}}
	f.Dev = []Corpus{{Languages: unknown, Paths: paths("dev")}}
	contains(t, f.inspect().String(),
		"dev.en (data.dev): the languages seem swapped: its one text looks like the two of train.en")
}

func TestLookAlikesAreNamed(t *testing.T) {
	f := newFixture(t, 0)
	for name, word := range map[string]string{"old": "oraş", "new": "Oraș", "mac": "ma\u0306r"} {
		f.write(name+".tsv", "a town\tun "+word, "the apple and the town\tmărul "+strings.ToUpper(word))
	}
	f.Train = nil
	for _, name := range []string{"old", "new", "mac"} {
		f.Train = append(f.Train, Corpus{Languages: []string{"en", "ro"}, Path: name + ".tsv"})
	}
	contains(t, f.inspect().String(), `ro: ș (U+0219) in new (data.train) but ş (U+015F) in old (data.train)`,
		`[["ş", "ș"], ["Ş", "Ș"]]`,
		"combining accents in mac (data.train); to make them one, add text: {normalize: nfc}")
	f.Text.Normalize, f.Text.Replace = "nfc", [][2]string{{"ş", "ș"}, {"Ş", "Ș"}}
	equal(t, "warnings after the remedy", f.inspect().Warnings, []inspect.Warning{})
}

func TestDefaultsKeepChineseAgainstEnglish(t *testing.T) {
	f := newFixture(t, 0)
	f.write("a.tsv", "Congratulations!\t恭喜！",
		"It takes a long time to grow a tree, and far longer to bring up a person.\t十年树木，百年树人。",
		"the People's Republic of China\t中国", "Where is the nearest railway station?\t最近的火车站在哪里？", "OK\t好的，没有问题。")
	f.Train, f.BPE, f.AllDirections = []Corpus{{Languages: []string{"en", "zh"}, Path: "a.tsv"}}, BPEOptions{}, true
	for _, s := range f.prepare().Report.Corpora {
		equal(t, "kept", s.Kept, 5)
	}
}
