package subword_test

import (
	"context"
	"fmt"
	"log"

	"github.com/tolk-mt/tolk/bpe"
	"github.com/tolk-mt/tolk/lang"
	"github.com/tolk-mt/tolk/subword"
)

func Example() {
	words := bpe.NewCounter()
	words.Add("the cat", 2)
	tokenizer, err := bpe.Learn(context.Background(), words, bpe.LearnOptions{Merges: 6, Languages: []string{"de"}})
	if err != nil {
		log.Fatal(err)
	}
	template := subword.NewTemplate(tokenizer, true)
	frame := template.Source(lang.Direction{From: "en", To: "de"})
	for _, id := range frame.Wrap(tokenizer.Encode("the cat")) {
		fmt.Println(tokenizer.Piece(id))
	}
	// Output:
	// <2de>
	// ▁the
	// ▁cat
	// </s>
}
