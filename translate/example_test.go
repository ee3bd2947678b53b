package translate_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/tolk-mt/tolk/lang"
	"github.com/tolk-mt/tolk/translate"
	"github.com/tolk-mt/tolk/translate/system"
)

func ExampleOpen() {
	translator, err := translate.Open("runs/quickstart", translate.WithThreads(2))
	if err != nil {
		log.Fatal(err)
	}
	defer translator.Close() //nolint:errcheck // nothing was written
	o := translate.Options{From: "en", To: "it"}
	italian, err := translator.Translate(context.Background(), []string{"The cat sees a dog."}, o)
	fmt.Println(italian, err)
}

// dictionary translates word by word, in each direction that it has words for.
type dictionary map[lang.Direction]*strings.Replacer

func (d dictionary) Describe() (description system.Description) {
	for direction := range d {
		description.Directions = append(description.Directions, direction)
	}
	return description
}

func (d dictionary) Translate(
	_ context.Context, segments []system.Segment, r system.Request,
) (lists [][]system.Hypothesis, _ error) {
	for _, s := range segments {
		lists = append(lists, []system.Hypothesis{{Text: d[r.Direction].Replace(s.Text)}})
	}
	return lists, nil
}

// Any system gets language codes, pivots and streams from its translator.
func ExampleFromSystem() {
	translator := translate.FromSystem(dictionary{
		{From: "de", To: "en"}: strings.NewReplacer("Hund", "dog", "Katze", "cat"),
		{From: "en", To: "it"}: strings.NewReplacer("dog", "cane", "cat", "gatto"),
	})
	o := translate.StreamOptions{
		Options: translate.Options{From: "de-AT", To: "ita"},
		Notice:  func(text string) { fmt.Println(text) },
	}
	if err := translator.Stream(context.Background(), os.Stdout, strings.NewReader("Hund\n\nKatze"), o); err != nil {
		log.Fatal(err)
	}
	// Output:
	// de>it was not trained; taking the pivot through en, as no dev set compared the routes
	// cane
	//
	// gatto
}
