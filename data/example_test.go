package data_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/tolk-mt/tolk/data"
)

func Example() {
	cache, err := os.MkdirTemp("", "tolk")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(cache) //nolint:errcheck // it is temporary

	corpus, err := data.Prepare(context.Background(), data.Options{
		Root:     data.QuickstartRoot,
		Train:    []data.Corpus{{Languages: []string{"en", "it"}, Path: "train.{lang}", MaxLines: 1000}},
		BPE:      data.BPEOptions{Merges: 100},
		CacheDir: cache,
	})
	if err != nil {
		fmt.Println(err)
		return
	}
	defer corpus.Close() //nolint:errcheck // it is only read
	fmt.Println(corpus.Report)

	sampler, err := corpus.NewSampler(data.SamplerOptions{Seed: 1, BatchSentences: 50})
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(sampler.Steps(1), "batches of", len(sampler.Next().Target), "pairs")
	// Output:
	// corpus  direction  read  kept  share   passes  dropped
	// train   en>it      1000  950   100.0%  1.00    50 held_out
	// 19 batches of 50 pairs
}
