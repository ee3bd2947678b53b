package langid_test

import (
	"fmt"
	"slices"

	"github.com/tolk-mt/tolk/langid"
)

func Example() {
	id := langid.Learn([]langid.Sample{
		{Language: "en", Sentences: slices.Values([]string{"The cat sees the dog.", "The girls read a book."})},
		{Language: "it", Sentences: slices.Values([]string{"Il gatto vede il cane.", "Le ragazze leggono un libro."})},
	})
	fmt.Println(id.Identify("the dogs read"), id.Identify("la gatta legge"))
	// Output: en it
}
