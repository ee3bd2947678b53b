package system_test

import (
	"context"
	"fmt"
	"strings"

	"github.com/tolk-mt/tolk/lang"
	"github.com/tolk-mt/tolk/translate/system"
)

// capitals is the least that a system can be.
type capitals struct{}

func (capitals) Describe() system.Description {
	return system.Description{Directions: lang.Directions{{From: "quiet", To: "loud"}}}
}

func (capitals) Translate(
	_ context.Context, segments []system.Segment, _ system.Request,
) (lists [][]system.Hypothesis, _ error) {
	for _, s := range segments {
		lists = append(lists, []system.Hypothesis{{Text: strings.ToUpper(s.Text)}})
	}
	return lists, nil
}

func ExampleSystem() {
	var s system.System = capitals{}
	request := system.Request{Direction: s.Describe().Directions[0], Hypotheses: 1}
	lists, err := s.Translate(context.Background(), []system.Segment{{Text: "a dog"}}, request)
	fmt.Println(lists[0][0].Text, s.Describe().Can(system.Sample), err)
	// Output: A DOG false <nil>
}
