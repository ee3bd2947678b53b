package synthetic_test

import (
	"fmt"

	"github.com/tolk-mt/tolk/data/synthetic"
)

func ExampleGenerate() {
	sentence := synthetic.Generate().Test[0]
	for _, language := range synthetic.Languages {
		fmt.Println(sentence.Text(language))
	}
	// Output:
	// The tall boys play near the school.
	// I ragazzi alti giocano vicino alla scuola.
	// Băieții înalți se joacă lângă școală.
}
