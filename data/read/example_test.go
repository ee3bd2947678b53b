package read_test

import (
	"context"
	"fmt"
	"log"

	"github.com/tolk-mt/tolk/data/read"
)

// The file is a spreadsheet's, with the header No;English;German.
func ExampleFindParallel() {
	options := read.FileOptions{Languages: []string{"de", "en"}}
	files, err := read.FindParallel(context.Background(), []string{"testdata/pets.csv"}, options)
	if err != nil {
		log.Fatal(err)
	}
	for pair, err := range files.Pairs() {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(pair[0], "=", pair[1])
	}
	// Output:
	// Ein Hund = A dog
	// Eine Katze = A cat
}

func ExampleLocator() {
	locator, err := read.NewLocator(read.LocatorOptions{Root: "testdata"})
	if err != nil {
		log.Fatal(err)
	}
	source := &read.Source{Path: "*.csv", Languages: []string{"en", "de"}}
	corpus := read.Corpus{{Language: "en", Source: source, Side: 0}, {Language: "de", Source: source, Side: 1}}
	if err := locator.Locate(context.Background(), corpus); err != nil {
		log.Fatal(err)
	}
	text, err := corpus.ReadAll(nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s: %q\n", source.Files[0].Given, text)
	// Output:
	// pets.csv: [["A dog" "A cat"] ["Ein Hund" "Eine Katze"]]
}
