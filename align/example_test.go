package align_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/tolk-mt/tolk/align"
)

func Example() {
	corpus := [][2]string{{"the house", "das Haus"}, {"the book", "das Buch"}, {"a book", "ein Buch"}}
	pairs := func(yield func(align.Pair, error) bool) {
		for _, sides := range corpus {
			if !yield(align.Pair{Source: align.Words(sides[0]), Target: align.Words(sides[1])}, nil) {
				return
			}
		}
	}
	ctx := context.Background()
	aligner, err := align.Train(ctx, pairs, align.Options{})
	if err != nil {
		log.Fatal(err)
	}
	err = aligner.Each(ctx, func(found align.Alignment) error {
		fmt.Printf("%s\n", align.AppendLinks(nil, found.Links))
		return nil
	})
	if err := errors.Join(err, aligner.Close()); err != nil {
		log.Fatal(err)
	}
	// Output:
	// 0-0 1-1
	// 0-0 1-1
	// 0-0 1-1
}
