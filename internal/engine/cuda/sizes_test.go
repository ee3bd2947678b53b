//go:build gpu

package cuda

import (
	"slices"
	"testing"

	"github.com/tolk-mt/tolk/internal/engine/conformance"
)

// The stand-in has two processors, among which no sum is cut into many parts. This gives it an H100's.
func TestSumsOverRowsOnAWideCard(t *testing.T) {
	d := OpenForTest(t, Options{})
	d.processors = 132
	large := conformance.Large()
	for _, name := range []string{"linear [4300 8 16]", "linear relu [4300 8 21]", "residual and norm [4300 16]"} {
		c := large[slices.IndexFunc(large, func(c conformance.Case) bool { return c.Name == name })]
		if err := c.Check(d, d.Precision()); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestConsistencyLossInSeveralBlocks(t *testing.T) {
	d := OpenForTest(t, Options{})
	d.logitLimit = 1
	checkCases(t, d, "cross-entropy of twins [140")
}
