package experiment_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/tolk-mt/tolk/experiment"
)

// This trains two variants for a few updates each, and compares them.
func Example() {
	const text = `
base:
  data:
    root: builtin:quickstart
    train: [{languages: [en, it], path: "train.{lang}", max_lines: 50}]
    dev: []
    test: [{languages: [en, it], path: "test.{lang}", max_lines: 5}]
  model: {layers: 1, width: 16, feed_forward: 16, heads: 2}
  train: {max_steps: 2}
  translate: {beam: 1}
variants:
  - {name: narrow}
  - {name: wide, set: {model.width: 32}}
`
	dir, err := os.MkdirTemp("", "widths")
	if err != nil {
		log.Fatal(err)
	}
	file := filepath.Join(dir, "widths.yaml")
	if err := os.WriteFile(file, []byte(text), 0o666); err != nil {
		log.Fatal(err)
	}

	options, err := experiment.Load(file, []string{"seeds=[1, 2]"}, filepath.Join(dir, "runs"))
	if err != nil {
		log.Fatal(err)
	}
	comparison, err := experiment.Run(context.Background(), options)
	if err != nil {
		log.Fatal(err)
	}
	for _, system := range comparison.Tests[0].Systems {
		fmt.Println(system.Name, system.Mean.Keys(), len(system.Mean.Of("chrf").BySeed), "seeds")
	}
	if err := os.RemoveAll(dir); err != nil {
		log.Fatal(err)
	}
	// Output:
	// narrow [bleu chrf] 2 seeds
	// wide [bleu chrf] 2 seeds
}
