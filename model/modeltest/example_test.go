package modeltest_test

import (
	"fmt"

	"github.com/tolk-mt/tolk/model/modeltest"
)

func Example() {
	m := modeltest.Sample()
	sources, targets := modeltest.Batch(m, 1, 3)
	fmt.Println(m.Directions, len(sources), len(targets))
	// Output: [en>it] 3 3
}
