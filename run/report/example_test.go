package report_test

import (
	"fmt"
	"log"

	"github.com/tolk-mt/tolk/run/report"
)

func ExampleRead() {
	r, err := report.Read("../testdata/formats/transformer-model1-checkpoint1-run1")
	if err != nil {
		log.Fatal(err)
	}
	page := r.Page() // whose HTML method gives report.html
	fmt.Println(r.State(), "|", page.Sections[0].Title, "|", page.Sections[0].Tables[0].Caption)
	// Output: finished | Scores | Test sets
}
