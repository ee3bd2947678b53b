package convert_test

import (
	"fmt"
	"log"
	"os"

	"github.com/tolk-mt/tolk/model/convert"
	"github.com/tolk-mt/tolk/model/modeltest"
)

func Example() {
	m := modeltest.Sample()
	m.Text.Normalize = "nfc"
	dir, err := os.MkdirTemp("", "export")
	if err != nil {
		log.Fatal(err)
	}
	notes, err := convert.Write(m, convert.CTranslate2, dir)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(notes[0])
	_ = os.RemoveAll(dir)
	// Output: normalise each source to NFC before SentencePiece splits it
}
