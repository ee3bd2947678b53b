package lang_test

import (
	"fmt"
	"log"

	"github.com/tolk-mt/tolk/lang"
)

func Example() {
	asked, err := lang.ParseDirection("deu>fr")
	if err != nil {
		log.Fatal(err)
	}
	trained := lang.Directions{{From: "de", To: "en"}, {From: "en", To: "fr"}}
	own := trained.Spell(asked)
	fmt.Println(own, "through", lang.PivotFor(trained, own))
	// Output: de>fr through en
}
