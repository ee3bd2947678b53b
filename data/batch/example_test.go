package batch_test

import (
	"context"
	"fmt"
	"log"

	"github.com/tolk-mt/tolk/bpe"
	"github.com/tolk-mt/tolk/data/batch"
	"github.com/tolk-mt/tolk/lang"
	"github.com/tolk-mt/tolk/subword"
)

func ExampleMixture() {
	mixture := batch.Mixture{Real: []batch.Part{{Pairs: 9000}, {Pairs: 1000}}}
	fmt.Printf("%.2f\n", mixture.Shares())
	mixture.Sampling.Temperature = 2
	fmt.Printf("%.2f\n", mixture.Shares())
	// Output:
	// [0.90 0.10]
	// [0.75 0.25]
}

type sentences [][]int32

func (s sentences) At(line int) []int32 { return s[line] }

func ExampleSampler() {
	words := bpe.NewCounter()
	words.Add("one two eins zwei", 2)
	subwords, err := bpe.Learn(context.Background(), words, bpe.LearnOptions{Merges: 5})
	if err != nil {
		log.Fatal(err)
	}
	template, direction := subword.NewTemplate(subwords, false), lang.Direction{From: "en", To: "de"}
	stream := batch.Stream{
		Sources:     sentences{subwords.Encode("one"), subwords.Encode("two")},
		Targets:     sentences{subwords.Encode("eins"), subwords.Encode("zwei")},
		Lines:       []uint32{0, 1},
		Share:       1,
		SourceFrame: template.Source(direction),
		TargetFrame: template.Target(direction),
	}
	corpus := batch.Corpus{Streams: []batch.Stream{stream}, Subwords: subwords}
	sampler, err := batch.NewSampler(corpus, batch.Options{Seed: 1, BatchSentences: 1})
	if err != nil {
		log.Fatal(err)
	}
	for sampler.Epochs() < 1 {
		b := sampler.Next()
		fmt.Println(subwords.Decode(b.Source[0]), "=", subwords.Decode(b.Target[0]))
	}
	// Unordered output:
	// one = eins
	// two = zwei
}
