package inspect_test

import (
	"fmt"
	"strings"

	"github.com/tolk-mt/tolk/data/inspect"
)

func ExampleLookAlikes() {
	romanian := func(name string, lines ...string) inspect.Sample {
		corpus := inspect.Corpus{Name: name, Role: "train"}
		return inspect.Sample{Corpus: corpus, Languages: []string{"ro"}, Lines: [][]string{lines}}
	}
	samples := []inspect.Sample{romanian("new", "un oraș"), romanian("old", "un oraş")}
	for _, warning := range inspect.LookAlikes(samples, []string{"ro"}) {
		fmt.Println(strings.ReplaceAll(warning.Message, "; ", "\n"))
	}
	// Output:
	// ro: ș (U+0219) in new (data.train) but ş (U+015F) in old (data.train)
	// to make them one, add text: {replace: [["ş", "ș"], ["Ş", "Ș"]]}
}
