package weights_test

import (
	"fmt"

	"github.com/tolk-mt/tolk/model"
	"github.com/tolk-mt/tolk/model/weights"
)

func Example() {
	layout := weights.NewLayout([]model.Parameter{
		{Name: "bias", Rows: 1, Cols: 4, Role: model.Bias},
		{Name: "weight", Rows: 4, Cols: 8, Role: model.Projection, Stacked: 1},
	})
	for _, group := range layout.Groups {
		fmt.Println(group.Size, "weights from", group.Offset)
	}
	// Output:
	// 32 weights from 0
	// 4 weights from 64
}
