package run_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/tolk-mt/tolk/run"
)

func Example() {
	dir, err := os.MkdirTemp("", "run")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()

	// A recipe or a YAML file, and overrides as --set takes them. These make the run a matter of seconds.
	r, err := run.Load("quickstart", "train.max_steps=3", "model.width=16", "model.layers=1", "data.dev=[]",
		"translate.beam=1", "translate.max_length_ratio=0.1")
	if err != nil {
		panic(err)
	}
	r.Folder, r.Device = dir, "cpu"
	r.ReportTo(os.Stderr)
	results, err := r.Train(context.Background())
	if err != nil {
		panic(err)
	}
	fmt.Println(results.Train.Steps, "updates; scored by", results.Tests.Metrics())
	// Output: 3 updates; scored by [bleu chrf]
}
