package folder_test

import (
	"fmt"
	"log"

	"github.com/tolk-mt/tolk/run/folder"
)

func ExampleRead() {
	record, err := folder.Read("../testdata/formats/transformer-model1-checkpoint1-run1")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(record.Finished(), record.Manifest.Budget, record.Results.Tests[0].Direction)
	// Output: true 400 en>it
}
