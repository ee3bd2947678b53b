package train

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/tolk-mt/tolk/eval"
	"github.com/tolk-mt/tolk/lang"
	"github.com/tolk-mt/tolk/model"
	"github.com/tolk-mt/tolk/translate"
)

const (
	// leastGain is in standard errors. Chance passes it about once in forty.
	leastGain = 2
	// With this fidelity a model plainly translates, as one may from a close relative of a language that it knows.
	plainFidelity = 25
)

// readingTest finds out whether a model reads a source language that its base does not. The base already
// writes the target language, so that tells nothing.
type readingTest struct {
	direction           lang.Direction
	sources, references []string
	ofBase              []float64 // its fidelities, once they are known
}

// readingTests returns one for each added direction from a new language into an old one that can be tried.
func (c *Corpus) readingTests(base *model.Model, added []lang.Direction) (tests []*readingTest) {
	known := base.Directions
	for _, d := range added {
		if slices.Contains(known.Sources(), d.From) || !slices.Contains(known.Targets(), d.To) {
			continue
		}
		if test := c.newReadingTest(d); len(test.sources) >= leastProbes {
			tests = append(tests, test)
		}
	}
	return tests
}

// newReadingTest takes dev pairs, and training pairs where those are too few.
func (c *Corpus) newReadingTest(d lang.Direction) *readingTest {
	test := &readingTest{direction: d}
	add := func(direction lang.Direction, source, reference string) {
		if direction == d && len(test.sources) < mostProbes {
			test.sources, test.references = append(test.sources, source), append(test.references, reference)
		}
	}
	for _, set := range c.Dev {
		for i, source := range set.Sources {
			add(set.Direction, source, set.References[i])
		}
	}
	for pair := range c.Pairs() {
		if len(test.sources) == mostProbes {
			break
		}
		add(lang.Direction{From: pair.From, To: pair.To}, pair.Source, pair.Target)
	}
	return test
}

// fidelities says of each translation how much more chrF it has against its own reference than against
// another. Fluent text that disregards its source has none.
func (r *readingTest) fidelities(ctx context.Context, t Translator) ([]float64, error) {
	lines, err := t.Translate(ctx, r.sources, translate.Options{To: r.direction.To, ZeroShot: true, Beam: 1})
	if err != nil {
		return nil, err
	}
	half := len(lines) / 2
	own, err := chrFOfLines(lines, r.references)
	if err != nil {
		return nil, err
	}
	others, err := chrFOfLines(lines, slices.Concat(r.references[half:], r.references[:half]))
	return differences(own, others), err
}

func chrFOfLines(lines, references []string) (scores []float64, err error) {
	chrF, err := eval.NewChrF([][]string{references}, eval.ChrFOptions{})
	if err != nil {
		return nil, err
	}
	counts, err := chrF.Lines(lines)
	for _, line := range counts {
		scores = append(scores, chrF.Value(line))
	}
	return scores, err
}

func differences(a, b []float64) []float64 {
	each := make([]float64, len(b))
	for i := range each {
		each[i] = a[i] - b[i]
	}
	return each
}

// isPassed reports whether fidelities are high, or clearly higher than the base's.
func (r *readingTest) isPassed(fidelities []float64) bool {
	gain, deviation := stat.MeanStdDev(differences(fidelities, r.ofBase), nil)
	clearGain := gain > leastGain*deviation/math.Sqrt(float64(len(fidelities)))
	return clearGain || stat.Mean(fidelities, nil) >= plainFidelity
}

// unread returns the directions in which a model does not yet follow its source.
func (c *Claims) unread(ctx context.Context, m *model.Model) (directions []lang.Direction, err error) {
	if len(c.readingTests) == 0 {
		return nil, nil
	}
	if err := c.testBase(ctx); err != nil {
		return nil, err
	}
	translator, err := c.tuned.of(m)
	if err != nil {
		return nil, err
	}
	for _, test := range c.readingTests {
		fidelities, err := test.fidelities(ctx, translator)
		if err != nil {
			return nil, err
		}
		if !test.isPassed(fidelities) {
			directions = append(directions, test.direction)
		}
	}
	return directions, nil
}

// testBase finds the base's fidelities, once.
func (c *Claims) testBase(ctx context.Context) error {
	if c.readingTests[len(c.readingTests)-1].ofBase != nil {
		return nil
	}
	defer c.original.close()
	translator, err := c.original.of(c.base)
	if err != nil {
		return err
	}
	for _, test := range c.readingTests {
		fidelities, err := test.fidelities(ctx, translator)
		if err != nil {
			return err
		}
		test.ofBase = fidelities
	}
	return nil
}
