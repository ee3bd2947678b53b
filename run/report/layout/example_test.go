package layout_test

import (
	"fmt"

	"github.com/tolk-mt/tolk/run/report/layout"
)

func ExampleTable_Markdown() {
	t := layout.Table{Header: []string{"corpus", "pairs"}, Rows: [][]string{{"news|web", layout.Count(29000)}}}
	fmt.Print(t.Markdown())
	// Output:
	// | corpus | pairs |
	// | --- | ---: |
	// | news\|web | 29,000 |
}
