package config_test

import (
	"errors"
	"fmt"
	"log"

	"github.com/tolk-mt/tolk/data"
	"github.com/tolk-mt/tolk/run/config"
)

// This resolves a recipe for a corpus of a known size. A run measures its own with [data.Measure].
func Example() {
	c, err := config.Load("multi30k-en-de", []string{"model.preset=auto", "train.max_epochs=40"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("open:", c.IsOpen())

	c, err = c.Choose(data.Size{Directions: 1, Pairs: 29_000, Tokens: 400_000, Text: 800_000})
	if err != nil {
		log.Fatal(err)
	}
	options, err := c.Options()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(options.Chosen["model.preset"], "for", options.Training.Budget.Epochs, "epochs")
	// Output:
	// open: true
	// transformer-mini for 40 epochs
}

func ExampleError() {
	_, err := config.Load("quickstart", []string{"model.dropout=2"})
	if mistake, ok := errors.AsType[*config.Error](err); ok {
		fmt.Println(mistake.Key, "at", mistake.Place)
	}
	// Output: model.dropout at --set model.dropout
}
