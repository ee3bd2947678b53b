package data

import (
	"slices"
	"testing"

	"github.com/tolk-mt/tolk/lang"
)

func directionsOf(sets []Set) []lang.Direction {
	var all []lang.Direction
	for _, set := range sets {
		all = append(all, set.Direction)
	}
	return all
}

func TestAnUntrainedDirectionIsScoredAndNeverTrained(t *testing.T) {
	f, three := newFixture(t, 1), []string{"en", "de", "fr"}
	f.writeCorpus("train", 60, three...)
	f.writeCorpus("test", 5, three...)
	f.Train, f.Test = []Corpus{{Languages: three, Path: "train.{lang}"}}, []Corpus{{Languages: three, Path: "test.{lang}"}}
	f.Directions, f.Dev = directions(t, "en>de de>en en>fr fr>en"), nil
	p, untrained := f.prepare(), directions(t, "de>fr fr>de")
	equal(t, "dev", directionsOf(p.Dev), f.Directions)
	equal(t, "untrained dev", directionsOf(p.UntrainedDev), untrained)
	equal(t, "test", directionsOf(p.Test), slices.Concat(f.Directions, untrained))
	for pair := range p.Pairs() {
		if pair.From != "en" && pair.To != "en" || slices.Contains(p.UntrainedDev[0].Sources, pair.Source) {
			t.Fatalf("trains on %v", pair)
		}
	}
	equal(t, "language", p.LearnIdentifier().Identify("fr"), "fr")

	f.Dev = []Corpus{{Languages: three[1:], Path: "test.{lang}"}}
	p = f.prepare()
	equal(t, "dev beside an untrained one", directionsOf(p.Dev), f.Directions)
	equal(t, "the given one", directionsOf(p.UntrainedDev), untrained)
}

func TestMaxLines(t *testing.T) {
	f := newFixture(t, 30)
	f.writeCorpus("test", 5, enDe...)
	f.Test = []Corpus{pathCorpus("test")}
	whole := f.prepare()
	f.Train[0].MaxLines, f.Test[0].MaxLines = 10, 100
	cut := f.prepare()
	equal(t, "pairs", slices.Collect(cut.Pairs()), slices.Collect(whole.Pairs())[:10])
	equal(t, "test", cut.Test, whole.Test)
	f.Test[0].MaxLines = 2
	equal(t, "cut test", f.prepare().Test[0].Sources, whole.Test[0].Sources[:2])
}

func TestEntriesMayShareANameOnlyAcrossDirections(t *testing.T) {
	german := Corpus{Name: "a", Languages: enDe, Path: "{lang}"}
	french := Corpus{Name: "a", Languages: []string{"en", "fr"}, Path: "{lang}"}
	_, err := checkAndName(roleTest, []Corpus{german, french})
	must(t, err)
	for role, corpora := range map[string][]Corpus{roleTest: {german, french, german}, roleTrain: {german, french}} {
		if _, err := checkAndName(role, corpora); err == nil {
			t.Errorf("%s: no error", role)
		}
	}
}
