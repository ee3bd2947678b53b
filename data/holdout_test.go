package data

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tolk-mt/tolk/data/clean"
)

func TestARepeatedPairHasOneChanceToBeHeldOut(t *testing.T) {
	for name, set := range map[string]func(*fixture){
		"the default dev set": func(f *fixture) { f.Dev = nil },
		"a test set, with duplicates kept": func(f *fixture) {
			f.Test, f.Filter.KeepDuplicates = []Corpus{{Holdout: 55}}, true
		},
	} {
		f := newFixture(t, 0)
		var labels [][2]string
		for i := range 100 * 50 {
			labels = append(labels, [2]string{fmt.Sprint("Button ", i%100), fmt.Sprint("Knopf ", i%100)})
		}
		f.writeTraining(1000, labels...)
		set(f)
		p := f.prepare()
		sources := slices.Concat(p.Dev, p.Test)[0].Sources
		if drawn := strings.Count(strings.Join(sources, " "), "Button"); len(sources) != 55 || drawn > 12 {
			t.Errorf("%s has %d labels in %d lines; they are one distinct pair in 11", name, drawn, len(sources))
		}
	}
}

func TestNoSettingOfTrainingMovesAHeldOutTestSet(t *testing.T) {
	f := newFixture(t, 300)
	f.Dev, f.Test = nil, []Corpus{{Holdout: 20}}
	first := f.prepare()
	f.Seed++
	equal(t, "dev under another seed", f.prepare().Dev, first.Dev)
	for i, change := range []func(){
		func() { f.Filter = Filter{MaxLength: 5, KeepDuplicates: true} },
		func() { f.Text.Replace = [][2]string{{"1", "2"}} },
		func() { f.Dev = []Corpus{{Holdout: 30}} },
		func() { f.AllDirections, f.BPE.Merges = true, 100 },
	} {
		change()
		equal(t, fmt.Sprint("test after change ", i), f.prepare().Test[0], first.Test[0])
	}
}

func TestPinnedSetsTakeThePlaceOfADraw(t *testing.T) {
	f := newFixture(t, 300)
	f.Dev, f.Test = nil, []Corpus{{Holdout: 20}}
	drawn := f.prepare()
	f.Pinned = drawn.Pinned
	equal(t, "with its own sets", outcomeOf(f.prepare()), outcomeOf(drawn))
	equal(t, "corpora built", len(f.cached("corpora/*/index.json")), 1)
	f.CacheDir = t.TempDir()
	equal(t, "without the cache", outcomeOf(f.prepare()), outcomeOf(drawn))

	f.Pinned, f.Train[0].MaxLines = Pinned{}, 150
	if slices.Equal(f.prepare().Test[0].Sources, drawn.Test[0].Sources) {
		t.Fatal("half the corpus gives the same draw")
	}
	f.Pinned.HeldOut = drawn.Pinned.HeldOut[:1]
	half := f.prepare()
	equal(t, "test of half the corpus", half.Test, drawn.Test)
	for pair := range half.Pairs() {
		equal(t, "trained on "+pair.Source, slices.Contains(drawn.Test[0].Sources, pair.Source), false)
	}

	must(t, os.Remove(filepath.Join(f.Root, "train.en")))
	sets, err := TestSets(t.Context(), f.Options)
	must(t, err)
	equal(t, "without the training files", sets, drawn.Test)

	f.Pinned = Pinned{Version: Version + 1}
	f.refuses("upgrade tolk")
	f.Pinned = Pinned{HeldOut: []HeldOutSet{{Role: roleTest, Name: "train", Languages: enDe}}}
	f.refuses("the same number of sentences")
}

func TestEveryTrainedDirectionGetsDevData(t *testing.T) {
	f := newFixture(t, 100)
	f.writeCorpus("dev", 5, enDe...)
	f.writeCorpus("french", 100, "en", "fr")
	f.Train = append(f.Train, Corpus{Languages: []string{"en", "fr"}, Path: "french.{lang}"})
	f.Directions, f.Dev = directions(t, "en>de en>fr"), []Corpus{pathCorpus("dev")}
	p := f.prepare()
	equal(t, "directions", directionsOf(p.Dev), f.Directions)
	equal(t, "dropped", p.Report.Corpora[0].Dropped, map[clean.Reason]int{})
	contains(t, f.messages.String(), "data.dev has no set for [en>fr], so 5 of the lines of french are held out")

	f.Directions = directions(t, "en>de de>en")
	f.Dev = []Corpus{{Corpus: "train", Holdout: 7, Directions: f.Directions[:1]}}
	p = f.prepare()
	equal(t, "the reverse", []any{directionsOf(p.Dev), p.Dev[1].Name}, []any{f.Directions, "train-2"})

	f.Pinned.Version = firstVersion
	equal(t, "under the first rules", directionsOf(f.prepare().Dev), f.Directions[:1])
	f.Pinned.Version, f.Dev = 0, []Corpus{}
	equal(t, "with none asked for", f.prepare().Dev, nil)
}

func TestOverlapDisregardsCaseAndSpacing(t *testing.T) {
	f := newFixture(t, 0)
	f.write("test.en", "A dog runs on the beach.", "", "The café is open.")
	f.write("test.de", "Ein Hund läuft auf der Straße.", "Leer", "Οδός Işık")
	f.Test = []Corpus{pathCorpus("test")}
	f.writeTraining(100,
		[2]string{"a dog runs on the beach.", "eins"}, [2]string{"A dog  runs on the beach.", "zwei"},
		[2]string{"three", "EIN HUND LÄUFT AUF DER STRASSE ."}, [2]string{"The\u00a0cafe\u0301 is o\u00adpen.", "vier"},
		[2]string{"five", "ΟΔΌΣ IŞIK"},
		[2]string{"A dog runs on the beach!", "sechs"}, [2]string{"The cafe is open.", "sieben"})
	equal(t, "dropped", f.prepare().Report.Corpora[0].Dropped, map[clean.Reason]int{clean.Overlap: 5})
	f.Pinned.Version = firstVersion
	equal(t, "under the first rules", f.prepare().Report.Corpora[0].Dropped[clean.Overlap], 0)
}

func TestAReplacedFileIsRefused(t *testing.T) {
	f := newFixture(t, 50)
	f.write("more.de", "eins", "zwei", "drei")
	f.Monolingual = []Monolingual{{Language: "de", Path: "more.de"}}
	p := f.prepare()
	f.Pinned = p.Pinned

	f.write("more.de", "eins", "vier", "drei")
	var lines []string
	for line, err := range p.Monolingual[0].From(0) {
		lines = append(lines, fmt.Sprint(line, err))
	}
	equal(t, "lines", len(lines), 2)
	contains(t, lines[1], "more.de has changed since the run began")
	f.refuses("data.monolingual", "more.de has changed")

	f.write("more.de", "eins", "zwei", "drei")
	f.prepare()
	f.write("train.de", numbered("other", "de", 50)...)
	f.refuses("data.train", "train.de has changed", "put back")
}
