package shortlist_test

import (
	"context"
	"fmt"
	"log"
	"slices"

	"github.com/tolk-mt/tolk/model/modeltest"
	"github.com/tolk-mt/tolk/model/shortlist"
)

func Example() {
	m := modeltest.Sample()
	pairs := []shortlist.Pair{{Direction: m.Directions[0], Source: "cat", Target: "gatto"}}
	list, err := shortlist.Learn(context.Background(), m, slices.Values(pairs), shortlist.Options{Best: 10})
	if err != nil {
		log.Fatal(err)
	}
	pieces := list.Into("it").Pieces(m.Tokenizer.Encode("cat"), nil)
	for _, word := range []string{"gatto", "libro"} {
		fmt.Println(word, slices.Contains(pieces, m.Tokenizer.Encode(word)[0]))
	}
	// Output:
	// gatto true
	// libro false
}
