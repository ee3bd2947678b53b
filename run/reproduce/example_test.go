package reproduce_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/tolk-mt/tolk/run"
	"github.com/tolk-mt/tolk/run/config"
	"github.com/tolk-mt/tolk/run/reproduce"
)

func ExampleRun() {
	check := func(err error) {
		if err != nil {
			panic(err)
		}
	}
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "reproduce")
	check(err)
	defer func() { check(os.RemoveAll(dir)) }()
	original, err := run.Load("quickstart",
		"train.max_steps=2", "model.width=16", "model.layers=1", "data.dev=[]", "data.test=[]")
	check(err)
	original.Folder, original.Device = filepath.Join(dir, "original"), "cpu"
	_, err = original.Train(ctx)
	check(err)

	stored, err := config.LoadRun(original.Folder, nil)
	check(err)
	verdict, err := reproduce.Run(ctx, original.Folder, run.Run{Config: stored})
	check(err)
	fmt.Println(filepath.Base(verdict.Folder), verdict.Identical())
	// Output: original-reproduced true
}
