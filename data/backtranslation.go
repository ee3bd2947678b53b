package data

import (
	"cmp"
	"slices"

	"github.com/tolk-mt/tolk/bpe"
	"github.com/tolk-mt/tolk/data/internal/lists"
	"github.com/tolk-mt/tolk/data/read"
	"github.com/tolk-mt/tolk/lang"
)

// Backtranslation says that a run will make pairs from its monolingual text, and holds those of one round.
type Backtranslation struct {
	// Directions get such pairs. By default they are those whose target has monolingual text, and
	// that are listed in [Options.Directions], are trained, or are in a dev or test set.
	// AllDirections adds the other untrained ones.
	Directions    []lang.Direction
	AllDirections bool

	// Corpora is nil outside a round.
	Corpora []Synthetic
	// Ratio is how many real pairs are drawn for each synthetic one.
	Ratio float64
	// Tagged marks synthetic sources, in the directions that also have real ones.
	Tagged bool
	// Noised applies [Options.Noise] to synthetic sources.
	Noised bool
}

// Synthetic is two files of plain text: a model's output, and the human text that it translated.
type Synthetic struct {
	Name           string
	Direction      lang.Direction
	Source, Target string
}

// Base describes the model that training starts from.
type Base struct {
	Subwords   *bpe.Model
	Directions []lang.Direction
	Tagged     bool
}

// addSynthetic adds a round's corpora, and so perhaps directions that no real corpus serves.
func (l *layout) addSynthetic(corpora []Synthetic) {
	for _, s := range corpora {
		d := s.Direction
		l.directions = lists.AppendNew(l.directions, d)
		c := Corpus{Name: s.Name, Languages: []string{d.From, d.To}, Paths: []string{s.Source, s.Target}}
		c.Format = read.PlainText
		l.add(l.newCorpus(roleSynthetic, c, []lang.Direction{d}))
	}
}

// chooseBacktranslated runs once the layout is otherwise complete.
func (l *layout) chooseBacktranslated(o Options) error {
	possible := slices.DeleteFunc(slices.Concat(l.directions, l.untrained), func(d lang.Direction) bool {
		return !slices.Contains(l.monolingualLanguages(), d.To)
	})
	if len(possible) == 0 {
		return optionErrorf("backtranslation.rounds", "back-translation needs text in a target language of %v; "+
			"add it under data.monolingual, like {language: %s, path: news.%[2]s}", l.directions, l.directions[0].To)
	}
	unserved := lists.Without(o.Directions, l.directions)
	checkPossible := func(key string, asked []lang.Direction) error {
		impossible := lists.Without(asked, possible)
		if len(impossible) == 0 {
			return nil
		}
		return optionErrorf(key, "back-translation cannot make pairs for %s, as it needs monolingual text in the "+
			"target language and both languages in trained directions; it can for %v", impossible[0], possible)
	}
	err := cmp.Or(
		checkPossible("directions", unserved),
		checkPossible("backtranslation.directions", o.Backtranslation.Directions))
	if err != nil {
		return err
	}
	wanted := slices.Concat(unserved, o.Backtranslation.Directions)
	if len(o.Backtranslation.Directions) == 0 {
		wanted = append(wanted, l.directions...)
		for _, c := range l.scored {
			wanted = append(wanted, c.directions...)
		}
	}
	l.backtranslated = lists.Intersect(possible, wanted)
	if o.Backtranslation.AllDirections {
		l.backtranslated = possible
	}
	return nil
}

// ForRound returns the options that train on a round's corpora beside the real ones.
func (o Options) ForRound(b Backtranslation, corpora []Synthetic) Options {
	b.Corpora = append([]Synthetic{}, corpora...) // never nil
	o.Backtranslation = &b
	if o.Denoising == 0 {
		o.Monolingual = nil
	}
	return o
}

// Reversed returns the options of a model that translates the given directions, which are o's
// trained ones, the other way. It holds out the same lines.
func (o Options) Reversed(trained []lang.Direction) Options {
	reversed := func(corpora []Corpus) []Corpus {
		corpora = slices.Clone(corpora)
		for i := range corpora {
			corpora[i].Directions = lang.Reversed(corpora[i].Directions)
		}
		return corpora
	}
	o.Directions, o.AllDirections = lang.Reversed(trained), false
	o.Train, o.Dev, o.Test = reversed(o.Train), reversed(o.Dev), reversed(o.Test)
	o.Backtranslation = nil
	return o
}
