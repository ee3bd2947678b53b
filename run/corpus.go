package run

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/tolk-mt/tolk/data"
	"github.com/tolk-mt/tolk/data/batch"
	"github.com/tolk-mt/tolk/lang"
	"github.com/tolk-mt/tolk/model"
)

// Prepare does all of a run's work on the data, and touches no run folder. The caller closes the result.
func Prepare(ctx context.Context, o Options) (*data.Prepared, error) {
	o, err := o.tailored(ctx, nil)
	if err != nil {
		return nil, err
	}
	d := o.DataWithBase()
	d.Budget, d.Threads, d.Progress = o.Budget, o.Threads, o.Progress
	return data.Prepare(ctx, d)
}

// runCorpus is the data of a run, ready to train on.
type runCorpus struct {
	*data.Prepared

	sampler *batch.Sampler
	budget  int // in updates
}

func openCorpus(ctx context.Context, o Options) (*runCorpus, error) {
	prepared, err := Prepare(ctx, o)
	if err != nil {
		return nil, err
	}
	if err := prepared.CheckKept(); err != nil {
		return nil, errors.Join(err, prepared.Close())
	}
	sampler, err := prepared.NewSampler(data.SamplerOptions{
		Seed: o.Seed, BatchTokens: o.Budget.BatchTokens, BatchSentences: o.Budget.BatchSentences, BPEDropout: o.BPEDropout,
	})
	if err != nil {
		return nil, errors.Join(err, prepared.Close())
	}
	return &runCorpus{prepared, sampler, budgetSteps(o.Budget, sampler.Steps)}, nil
}

// DataWithBase returns [Options.Data] with the base, which adds directions and brings the subwords.
func (o Options) DataWithBase() data.Options {
	o.Data.Base = baseOf(o.Base)
	return o.Data
}

func baseOf(m *model.Model) *data.Base {
	if m == nil {
		return nil
	}
	return &data.Base{Subwords: m.BPE, Directions: m.Directions, Tagged: m.Tagged}
}

// lengthHeadroom is how many times its usual length a translation may have.
const lengthHeadroom = 2

// newModel returns the model that training starts from. It has weights only if they are the base's.
func (c *runCorpus) newModel(o Options) (*model.Model, error) {
	d := model.Description{
		Architecture: o.Architecture, Directions: c.modelDirections(), Tagged: c.Tagged,
		LongestSource: c.LongestSource, LongestTarget: c.LongestTarget, Text: o.Data.Text, Search: o.Search,
	}
	var weights model.Weights
	lengthRatio := model.DefaultSearch().MaxLengthRatio
	if base := o.Base; base != nil {
		d.Architecture, weights, lengthRatio = base.Architecture, base.Weights, base.Search.MaxLengthRatio
		d.LongestSource, d.LongestTarget = max(d.LongestSource, base.LongestSource), max(d.LongestTarget, base.LongestTarget)
	}
	if o.BothWays > 0 {
		if len(c.Directions) > 1 || c.Tagged || o.Data.Denoising > 0 {
			return nil, errors.New("train.both_ways is for a model of one direction, without denoising; leave it out, and list both ways under directions")
		}
		d.LongestSource = max(d.LongestSource, d.LongestTarget)
		d.LongestTarget = d.LongestSource
	}
	if d.Search.MaxLengthRatio == 0 { // a script that the subwords lack is spelled in bytes, many times as long as its source
		d.Search.MaxLengthRatio = max(lengthRatio, min(math.Ceil(lengthHeadroom*c.UsualLengthRatio()), model.WidestLengthRatio))
	}
	m, err := model.New(d, c.BPE)
	if err != nil {
		return nil, err
	}
	return m.With(weights), nil
}

func (c *runCorpus) modelDirections() []lang.Direction {
	return slices.Concat(c.Directions, c.Inherited)
}

// epochs returns the budget in passes over the data.
func (c *runCorpus) epochs() float64 { return float64(c.budget) / c.sampler.StepsPerEpoch() }

// batchTokens returns the target tokens of a typical batch.
func (c *runCorpus) batchTokens(b data.Budget) int {
	if b.BatchTokens > 0 {
		return b.BatchTokens
	}
	start := c.sampler.State()
	tokens := c.sampler.Next().TargetTokens()
	_ = c.sampler.Restore(start) // its own state is valid
	return tokens
}
