package train_test

import (
	"context"
	"fmt"
	"os"

	"github.com/tolk-mt/tolk/data"
	"github.com/tolk-mt/tolk/model"
	"github.com/tolk-mt/tolk/train"
)

// printer is a recorder that keeps nothing.
type printer struct{}

func (printer) Rewind(int) (int, error)               { return 0, nil }
func (printer) SaveModel(*model.Model) error          { return nil }
func (printer) SaveCheckpoint(train.Checkpoint) error { return nil }

func (printer) AppendRow(row train.Row) error {
	fmt.Printf("%T at update %d\n", row, row.Updates())
	return nil
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func Example() {
	ctx := context.Background()
	cache, err := os.MkdirTemp("", "train")
	check(err)
	defer func() { check(os.RemoveAll(cache)) }()
	languages := []string{"en", "it"}
	prepared, err := data.Prepare(ctx, data.Options{
		Root:     data.QuickstartRoot,
		Train:    []data.Corpus{{Languages: languages, Path: "train.{lang}", MaxLines: 200}},
		Dev:      []data.Corpus{{Languages: languages, Path: "dev.{lang}", MaxLines: 5}},
		CacheDir: cache,
	})
	check(err)
	defer func() { check(prepared.Close()) }()

	o := train.Options{
		Budget:    data.Budget{Steps: 4, BatchTokens: 64},
		Optimizer: train.Optimizer{Name: "adagrad", LearningRate: 0.03},
		Schedule:  train.Schedule{Kind: train.Constant},
		Select:    train.Select{Metric: train.Loss},
		LogEvery:  2,
	}
	job := train.Job{Machine: train.Machine{Device: "cpu"}}
	job.Corpus, err = train.NewCorpus(prepared, o)
	check(err)
	architecture, err := model.Preset("transformer-tiny")
	check(err)
	job.Model, err = model.New(model.Description{
		Architecture: architecture, Directions: prepared.Directions, Search: model.DefaultSearch(),
		LongestSource: prepared.LongestSource, LongestTarget: prepared.LongestTarget,
	}, prepared.BPE)
	check(err)
	job.Device, err = job.Machine.OpenDevice()
	check(err)
	defer func() { check(job.Device.Close()) }()

	trainer, err := train.New(job, o)
	check(err)
	defer trainer.Close()
	outcome, err := trainer.Run(ctx, printer{}, train.Pause{})
	check(err)
	fmt.Println("kept update", outcome.Summary.BestStep)
	// Output:
	// train.TrainingRow at update 2
	// train.TrainingRow at update 4
	// train.ValidationRow at update 4
	// kept update 4
}
