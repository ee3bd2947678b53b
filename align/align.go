// Package align finds which words of parallel sentences translate each other, with the statistical
// models of Brown et al. (1993), Dyer et al. (2013) and Vogel et al. (1996).
//
// Each model generates the words of one side from those of the other, or from a NULL word, and is
// trained in both directions at once by expectation maximisation. The corpus is kept in a temporary
// file, so memory grows only with the number of distinct word pairs. Expected counts are summed as
// integers, so that no result depends on the number of threads.
package align

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"runtime"
	"slices"

	"github.com/tolk-mt/tolk/internal/parallel"
	"github.com/tolk-mt/tolk/internal/progress"
)

// Model names a way to weigh the positions that a word may come from.
type Model string

// The models. Each starts from the lexicon of the one before.
const (
	Model1 Model = "1"   // all positions alike
	Model2 Model = "2"   // near the diagonal
	HMM    Model = "hmm" // near where the word before came from
)

var models = []Model{Model1, Model2, HMM}

// MaxWords is the longest side that is aligned. A longer pair gets no links.
const MaxWords = 1000

// Options says how to train. The zero value suits most corpora.
type Options struct {
	// Model defaults to HMM.
	Model Model
	// Iterations is the number of passes of each model up to that one; by default 5.
	Iterations int
	// Symmetry defaults to GrowDiagFinalAnd.
	Symmetry Symmetry
	// Threads defaults to all cores.
	Threads  int
	Progress *progress.Reporter
}

func (o *Options) complete() error {
	o.Model = cmp.Or(o.Model, HMM)
	o.Symmetry = cmp.Or(o.Symmetry, GrowDiagFinalAnd)
	o.Iterations = cmp.Or(o.Iterations, 5)
	o.Threads = cmp.Or(o.Threads, runtime.GOMAXPROCS(0))
	switch {
	case !slices.Contains(models, o.Model):
		return fmt.Errorf("unknown model %q; choose %s, %s or %s", o.Model, Model1, Model2, HMM)
	case !slices.Contains(symmetries, o.Symmetry):
		return fmt.Errorf("unknown symmetrisation %q; choose one of %v", o.Symmetry, symmetries)
	case o.Iterations < 1 || o.Iterations > 1000:
		return errors.New("choose from 1 to 1000 iterations")
	}
	return parallel.CheckThreads(o.Threads)
}

// Pair is the words of a sentence and of its translation.
type Pair struct{ Source, Target []string }

// Link joins a source word and a target word, each counted from 0.
type Link struct{ Source, Target int }

// Alignment is what is found for one pair.
type Alignment struct {
	// Links are in the order of the source, then of the target.
	Links []Link
	// Score says how much better each side predicts the other than word frequencies alone do, in
	// nats per word. It is near 0 or below for unrelated sentences, and -Inf for a pair that has an
	// empty side or is longer than MaxWords.
	Score float64
}

// Aligner is a model trained on a corpus.
type Aligner struct {
	// Likelihoods holds the log-likelihood of the targets given the sources, and of the sources given
	// the targets, before each iteration's update.
	Likelihoods [][2]float64

	options   Options
	corpus    *corpus
	lexicon   *lexicon
	positions [2]positionModel
	workers   []*worker
}

// Train reads the pairs once and learns from them. It keeps no reference to a pair.
func Train(ctx context.Context, pairs iter.Seq2[Pair, error], o Options) (*Aligner, error) {
	if err := o.complete(); err != nil {
		return nil, err
	}
	c, err := newCorpus()
	if err != nil {
		return nil, err
	}
	a := &Aligner{options: o, corpus: c, lexicon: newLexicon()}
	if err := a.train(ctx, pairs); err != nil {
		return nil, errors.Join(err, a.Close())
	}
	return a, nil
}

func (a *Aligner) train(ctx context.Context, pairs iter.Seq2[Pair, error]) error {
	o := a.options
	if err := a.corpus.read(ctx, pairs, a.lexicon); err != nil {
		return err
	}
	if a.corpus.tooLong > 0 {
		o.Progress.Printf("%d pairs have a side of more than %d words, and get no links; split them into sentences",
			a.corpus.tooLong, MaxWords)
	}
	a.lexicon.start()
	for range o.Threads {
		a.workers = append(a.workers, &worker{lexicon: a.lexicon})
	}
	stages := models[:slices.Index(models, o.Model)+1]
	bar := o.Progress.Start("aligning", int64(len(stages)*o.Iterations))
	defer bar.Finish()
	for _, stage := range stages {
		a.positions = [2]positionModel{newPositionModel(stage), newPositionModel(stage)}
		for range o.Iterations {
			if err := a.iterate(ctx, stage != Model1); err != nil {
				return err
			}
			bar.Set(int64(len(a.Likelihoods)), "model "+string(stage))
		}
	}
	return nil
}

// iterate gathers expected counts over the corpus and then re-estimates the models from them.
func (a *Aligner) iterate(ctx context.Context, sparse bool) error {
	var total [2]statistics
	clear(a.lexicon.counts)
	err := sweep(ctx, a, func(w *worker, pairs iter.Seq[encodedPair]) (sums [2]statistics) {
		for pair := range pairs {
			w.expect(pair, a.positions, &sums)
		}
		return sums
	}, func(sums [2]statistics) error {
		total[forward].add(&sums[forward])
		total[reverse].add(&sums[reverse])
		return nil
	})
	if err != nil {
		return err
	}
	for _, w := range a.workers {
		w.flush()
	}
	a.lexicon.estimate(sparse)
	for direction, model := range a.positions {
		model.estimate(&total[direction])
	}
	a.Likelihoods = append(a.Likelihoods, [2]float64{total[forward].likelihood, total[reverse].likelihood})
	return nil
}

// Each passes on the alignment of every pair of the corpus, in order.
func (a *Aligner) Each(ctx context.Context, use func(Alignment) error) error {
	return sweep(ctx, a, func(w *worker, pairs iter.Seq[encodedPair]) (found []Alignment) {
		for pair := range pairs {
			found = append(found, w.align(pair, a.positions, a.options.Symmetry))
		}
		return found
	}, func(found []Alignment) error {
		for _, alignment := range found {
			if err := use(alignment); err != nil {
				return err
			}
		}
		return nil
	})
}

// Close removes the temporary file.
func (a *Aligner) Close() error { return a.corpus.close() }
