package train

import (
	"context"
	"slices"
	"strings"

	"github.com/tolk-mt/tolk/lang"
	"github.com/tolk-mt/tolk/langid"
	"github.com/tolk-mt/tolk/model"
	"github.com/tolk-mt/tolk/translate"
)

const (
	// A direction is tried on this many sentences. Fewer than the least say nothing of a language.
	mostProbes, leastProbes = 100, 5
	// wrongLanguageMargin is the share of lines that may be in another language, beyond those that the
	// identifier mistakes in sound text.
	wrongLanguageMargin = 0.25
)

// Claims decides which directions a fine-tuned model may name. Such a model writes fluent text from its
// first update, so one that answers in another language, or disregards its source, would pass for a
// translator. Nil allows them all.
type Claims struct {
	// tuned translates with the models of the training, and original with the base.
	tuned, original warmTranslator
	base            *model.Model
	// added are the trained directions that the base lacks, and inherited those of the base that are not trained.
	added, inherited []lang.Direction
	sentences        map[string][]string // by language
	identifier       *langid.Identifier
	readingTests     []*readingTest
}

// NewClaims returns nil if the corpus has just the base's directions. Otherwise it asks for an identifier
// of their languages.
func NewClaims(base *model.Model, corpus *Corpus, identifier func() *langid.Identifier, machine Machine) *Claims {
	added := lang.Directions(corpus.Directions).Without(base.Directions)
	if len(added) == 0 && len(corpus.Inherited) == 0 {
		return nil
	}
	return &Claims{
		tuned: warmTranslator{machine: machine}, original: warmTranslator{machine: machine},
		base: base, added: added, inherited: corpus.Inherited,
		sentences: corpus.probes(), identifier: identifier(), readingTests: corpus.readingTests(base, added),
	}
}

// Judged is a model with only the directions that it translates.
type Judged struct {
	Model *model.Model
	// Unlearned and Forgotten are the new and the old directions that it does not translate.
	Unlearned, Forgotten []lang.Direction
}

// Judge tries the model that a training kept in each direction that is in doubt.
func (c *Claims) Judge(ctx context.Context, o Outcome) (Judged, error) {
	defer c.close()
	unlearned, err := c.unlearned(ctx, o.Model, o.Summary.BestStep)
	if err != nil {
		return Judged{}, err
	}
	forgotten, err := c.forgotten(ctx, o.Model)
	if err != nil {
		return Judged{}, err
	}
	m := c.withdraw(o.Model, slices.Concat(unlearned, forgotten))
	forgotten = lang.Directions(forgotten).Without(m.Directions) // the base, if that is what is left, has them
	return Judged{m, unlearned, forgotten}, nil
}

func (c *Claims) close() {
	if c != nil {
		c.tuned.close()
		c.original.close()
	}
}

// probes returns some sentences of each trained language: dev text, and training text where that is too little.
func (c *Corpus) probes() map[string][]string {
	sentences := map[string][]string{}
	add := func(language, sentence string) {
		if len(sentences[language]) < mostProbes && strings.TrimSpace(sentence) != "" {
			sentences[language] = append(sentences[language], sentence)
		}
	}
	lacking := func(d lang.Direction) bool { return min(len(sentences[d.From]), len(sentences[d.To])) < mostProbes }
	for _, set := range c.Dev {
		for i, source := range set.Sources {
			add(set.Direction.From, source)
			add(set.Direction.To, set.References[i])
		}
	}
	for pair := range c.Pairs() {
		if !slices.ContainsFunc(c.Directions, lacking) {
			break
		}
		add(pair.From, pair.Source)
		add(pair.To, pair.Target)
	}
	return sentences
}

// unlearned returns the added directions in which the model of a step does not yet write the target
// language, or read the source.
func (c *Claims) unlearned(ctx context.Context, m *model.Model, step int) ([]lang.Direction, error) {
	if c == nil {
		return nil, nil
	}
	if step == 0 {
		return c.added, nil
	}
	wrong, err := c.wrongRates(ctx, &c.tuned, m, c.added)
	if err != nil {
		return nil, err
	}
	unread, err := c.unread(ctx, m)
	return slices.DeleteFunc(slices.Clone(c.added), func(d lang.Direction) bool {
		written := wrong[d] <= c.identifier.WrongRate(c.sentences[d.To], d.To)+wrongLanguageMargin
		return written && !slices.Contains(unread, d)
	}), err
}

// forgotten returns the inherited directions in which a model no longer writes the target language.
func (c *Claims) forgotten(ctx context.Context, m *model.Model) ([]lang.Direction, error) {
	if c == nil {
		return nil, nil
	}
	wrong, err := c.wrongRates(ctx, &c.tuned, m, c.inherited)
	if err != nil {
		return nil, err
	}
	suspects := slices.DeleteFunc(slices.Clone(c.inherited), func(d lang.Direction) bool {
		return wrong[d] <= wrongLanguageMargin
	})
	before, err := c.wrongRates(ctx, &c.original, c.base, suspects)
	return slices.DeleteFunc(suspects, func(d lang.Direction) bool {
		return wrong[d] <= before[d]+wrongLanguageMargin
	}), err
}

// wrongRates returns the share of lines in another language, for each of the directions that can be tried.
func (c *Claims) wrongRates(ctx context.Context, warm *warmTranslator, m *model.Model, directions []lang.Direction) (
	rates map[lang.Direction]float64, err error,
) {
	directions = slices.DeleteFunc(slices.Clone(directions), func(d lang.Direction) bool {
		return len(c.sentences[d.From]) < leastProbes || !c.identifier.Knows(d.To)
	})
	if len(directions) == 0 {
		return nil, nil
	}
	translator, err := warm.of(m)
	if err != nil {
		return nil, err
	}
	rates = map[lang.Direction]float64{}
	for _, d := range directions {
		lines, err := translator.Translate(ctx, c.sentences[d.From], translate.Options{From: d.From, To: d.To, Beam: 1})
		if err != nil {
			return nil, err
		}
		rates[d] = c.identifier.WrongRate(lines, d.To)
	}
	return rates, nil
}

// withdraw returns the model without some directions, or the base if that would leave it none.
func (c *Claims) withdraw(m *model.Model, directions []lang.Direction) *model.Model {
	if len(directions) == 0 {
		return m
	}
	limited := m.With(m.Weights)
	limited.Directions = m.Directions.Without(directions)
	if len(limited.Directions) == 0 {
		return c.base.WithSearch(m.Search)
	}
	return limited
}
