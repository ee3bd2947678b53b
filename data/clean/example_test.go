package clean_test

import (
	"context"
	"fmt"
	"log"

	"github.com/tolk-mt/tolk/data/clean"
)

type lines []string

func (l lines) Len() int           { return len(l) }
func (l lines) At(line int) string { return l[line] }

func Example() {
	english := lines{"A dog", "A cat", "A dog", "A fox", "a  HORSE"}
	german := lines{"Ein Hund", "Eine Katze", "Ein Hund", "", "Ein Ross"}
	columns := []clean.Column{{Language: "en", Lines: english}, {Language: "de", Lines: german}}
	cleaner, err := clean.New(columns, []clean.Stream{{Source: 0, Target: 1}}, clean.Options{})
	if err != nil {
		log.Fatal(err)
	}
	cleaner.Reserve([][]string{{"A horse"}, {"Ein Pferd"}}) // a test set
	if err := cleaner.Screen(context.Background()); err != nil {
		log.Fatal(err)
	}
	for line, text := range english {
		if verdict := cleaner.Verdict(0, line); verdict != clean.Keep {
			fmt.Printf("%q: %s\n", text, verdict.Reason())
		}
	}
	// Output:
	// "A dog": duplicate
	// "A fox": empty
	// "a  HORSE": overlap
}
