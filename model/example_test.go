package model_test

import (
	"context"
	"fmt"
	"log"

	"github.com/tolk-mt/tolk/bpe"
	"github.com/tolk-mt/tolk/lang"
	"github.com/tolk-mt/tolk/model"
)

func Example() {
	words := bpe.NewCounter()
	words.Add("the cat die Katze", 2)
	subwords, err := bpe.Learn(context.Background(), words, bpe.LearnOptions{Merges: 20})
	if err != nil {
		log.Fatal(err)
	}
	architecture, err := model.Preset("transformer-tiny")
	if err != nil {
		log.Fatal(err)
	}
	d := lang.Direction{From: "en", To: "de"}
	m, err := model.New(model.Description{
		Architecture: architecture, Directions: lang.Directions{d},
		LongestSource: 50, LongestTarget: 50, Search: model.DefaultSearch(),
	}, subwords)
	if err != nil {
		log.Fatal(err)
	}
	for _, id := range m.Template().Source(d).Wrap(m.Tokenizer.Encode("the cat")) {
		fmt.Println(m.Tokenizer.Piece(id))
	}
	fmt.Println("width", m.Initialized(1).Embedding("source").Cols)
	// Output:
	// ▁the
	// ▁cat
	// </s>
	// width 128
}
