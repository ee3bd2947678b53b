package config

import (
	"cmp"
	"context"

	"github.com/tolk-mt/tolk/data"
	"github.com/tolk-mt/tolk/run"
	"github.com/tolk-mt/tolk/train"
)

// TrainOptions returns the run that c describes. Its folder is runs/NAME if folder is empty.
func (c *Config) TrainOptions(folder string) (run.Options, error) {
	own, err := c.Options()
	t := own.Training
	o := run.Options{
		Folder: cmp.Or(folder, c.DefaultFolder()), Seed: t.Seed, Data: own.Data, BPEDropout: t.BPEDropout,
		Architecture: own.Architecture, Search: own.Search, Budget: t.Budget, Optimizer: t.Optimizer,
		Regularization: t.Regularization, BothWays: t.BothWays, Schedule: t.Schedule, ValidateEvery: t.ValidateEvery,
		Select: t.Select, Patience: t.Patience, BLEU: t.BLEU, CheckpointEvery: t.CheckpointEvery, LogEvery: t.LogEvery,
		Config: own.YAML, Settings: own.Settings, Defaults: own.Defaults, Chosen: own.Chosen,
		Base: own.Base, BaseIdentifier: own.BaseIdentifier, Backtranslation: own.Backtranslation,
	}
	if c.IsOpen() {
		o.Tailor = c.tailor(own.DataWithBase())
	}
	o.Restore = func(began map[string]string) run.Options {
		restored, err := c.restoreDefaults(began).TrainOptions("")
		if err != nil {
			return o
		}
		return restored
	}
	return o, err
}

func (c *Config) tailor(corpora data.Options) func(context.Context, train.Machine, map[string]string) (run.Options, error) {
	return func(ctx context.Context, m train.Machine, began map[string]string) (run.Options, error) {
		open, corpora := *c, corpora
		open.began, corpora.Progress = began, m.Progress
		var suited map[string]string
		for _, path := range open.openKeys() {
			if suited == nil && !open.beganWith(path) {
				size, err := data.Measure(ctx, corpora)
				if err != nil {
					return run.Options{}, err
				}
				suited = c.sized(size)
			}
		}
		settled, err := open.withChoices(suited)
		if err != nil {
			return run.Options{}, err
		}
		return settled.TrainOptions("")
	}
}

// EvaluateOptions returns c's test sets and how to score them.
func (c *Config) EvaluateOptions() (run.EvaluateOptions, error) {
	e, err := c.Evaluation()
	return run.EvaluateOptions{Data: e.Data, Base: e.Base, BLEU: e.BLEU, Search: e.Search}, err
}
