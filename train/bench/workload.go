// Package bench times training and translation, and checks that what it times is right, for `tolk bench`.
package bench

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/tolk-mt/tolk/data"
	"github.com/tolk-mt/tolk/data/batch"
	"github.com/tolk-mt/tolk/internal/engine"
	"github.com/tolk-mt/tolk/model"
	"github.com/tolk-mt/tolk/train/learn"
)

// Options describes a workload.
type Options struct {
	Preset string
	// Files are a source and a target file. Without them, the quickstart corpus is used.
	Files              []string
	Vocabulary, Tokens int
	Optimizer          string
	// Duration is the least time that is measured.
	Duration time.Duration
	// Kernels, unless nil, gets a table of a GPU's time by kernel in training.
	Kernels io.Writer
	// Sentences is how many are translated. Export, if set, is a folder for that model in Hugging Face's format.
	Sentences int
	Export    string
}

// Subject says what was measured.
type Subject struct {
	Model      string `json:"model"`
	Device     string `json:"device"`
	Parameters int    `json:"parameters"`
	Vocabulary int    `json:"vocabulary"`
}

// workload is a corpus, and a model for it with random weights.
type workload struct {
	Options
	corpus  *data.Prepared
	sampler *batch.Sampler
	model   *model.Model
}

// validate keeps to the ranges of a configuration's batch_tokens and bpe.size.
func (o Options) validate() error {
	const mostTokens, mostSubwords = 1 << 24, 1_000_000
	if o.Tokens < 1 || o.Tokens > mostTokens {
		return fmt.Errorf("cannot take %d tokens in an update; choose from 1 to %d", o.Tokens, mostTokens)
	}
	if o.Vocabulary < 1 || o.Vocabulary > mostSubwords {
		return fmt.Errorf("cannot learn %d subwords; choose from 1 to %d", o.Vocabulary, mostSubwords)
	}
	return nil
}

func open(ctx context.Context, o Options) (*workload, error) {
	if err := o.validate(); err != nil {
		return nil, err
	}
	architecture, err := model.Preset(o.Preset)
	if err != nil {
		return nil, err
	}
	corpus, err := prepare(ctx, o)
	if err != nil {
		return nil, err
	}
	m, modelErr := model.New(model.Description{
		Architecture: architecture, Directions: corpus.Directions, Search: model.DefaultSearch(),
		LongestSource: corpus.LongestSource, LongestTarget: corpus.LongestTarget,
	}, corpus.BPE)
	sampler, err := corpus.NewSampler(data.SamplerOptions{Seed: 1, BatchTokens: o.Tokens})
	if err = errors.Join(modelErr, err); err != nil {
		return nil, errors.Join(err, corpus.Close())
	}
	return &workload{o, corpus, sampler, m.Initialized(1)}, nil
}

func prepare(ctx context.Context, o Options) (*data.Prepared, error) {
	options := data.Options{
		Train: []data.Corpus{{Languages: []string{"source", "target"}, Paths: o.Files}},
		Dev:   []data.Corpus{}, BPE: data.BPEOptions{Size: o.Vocabulary},
	}
	if len(o.Files) == 0 {
		options.Root, options.Train[0].Paths = data.QuickstartRoot, []string{"train.en", "train.it"}
	}
	return data.Prepare(ctx, options)
}

// measure runs a job on the workload that o describes.
func measure[R any](ctx context.Context, o Options, job func(*workload) (R, error)) (result R, err error) {
	w, err := open(ctx, o)
	if err != nil {
		return result, err
	}
	result, err = job(w)
	return result, errors.Join(err, w.corpus.Close())
}

func (w *workload) subject(device string) Subject {
	return Subject{w.Preset, device, w.model.Parameters(), w.model.Vocabulary}
}

const muonRate = 1e-3

var betas = [2]float64{0.9, 0.98}

func (w *workload) newLearner(device engine.Device) (*learn.Learner, error) {
	return learn.New(device, w.model, learn.Options{
		Seed: 1, Regularization: model.Regularization{Dropout: 0.1, LabelSmoothing: 0.1},
		Optimizer: learn.Optimizer{
			Name: w.Optimizer, LearningRate: 1e-4, MuonLearningRate: muonRate, Betas: betas, WeightDecay: 0.01, ClipNorm: 1,
		},
	}, w.Tokens)
}

var errSkipped = errors.New("an update was skipped, because its loss or its gradient was not finite")

// skipped returns the number of updates that were skipped to lower the scale of fp16. Any other is an error.
func skipped(l *learn.Learner) (int, error) {
	tally, err := l.Tally()
	if err == nil && tally.LongestSkipRun > 0 {
		err = errSkipped
	}
	return tally.Skipped, err
}
