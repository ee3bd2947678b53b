package neural_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/tolk-mt/tolk/model/modeltest"
	"github.com/tolk-mt/tolk/translate/neural"
	"github.com/tolk-mt/tolk/translate/system"
)

func Example() {
	m := modeltest.Sample() // which is not trained
	s, err := neural.New(m, system.Settings{Device: "cpu", Threads: 1})
	if err != nil {
		log.Fatal(err)
	}
	request := system.Request{Direction: m.Directions[0], Hypotheses: 3}
	lists, err := s.Translate(context.Background(), []system.Segment{{Text: "The cat"}}, request)
	if err := errors.Join(err, s.Close()); err != nil {
		log.Fatal(err)
	}
	fmt.Println(len(lists[0]), "hypotheses, the best first:", lists[0][0].Score >= lists[0][1].Score)
	// Output: 3 hypotheses, the best first: true
}
