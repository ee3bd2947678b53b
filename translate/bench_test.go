package translate

import (
	"errors"
	"fmt"
	"os"
	"testing"

	"github.com/tolk-mt/tolk/internal/testenv"
	"github.com/tolk-mt/tolk/internal/textio"
)

// BenchmarkTranslate opens the English-source model that TOLK_MODEL names, which has a shortlist,
// and translates Multi30k's dev set.
func BenchmarkTranslate(b *testing.B) {
	dir := os.Getenv("TOLK_MODEL")
	if dir == "" {
		b.Skip("set TOLK_MODEL to a trained model")
	}
	lines, err := textio.ReadLines(testenv.Data(b, "multi30k/raw/val.en.gz"))
	check(b, err)
	for _, c := range []struct {
		precision string
		shortlist bool
	}{{"float32", false}, {"int8", false}, {"int8", true}} {
		for _, count := range []int{1, len(lines)} {
			b.Run(fmt.Sprintf("%s,shortlist=%t/%d", c.precision, c.shortlist, count), func(b *testing.B) {
				for b.Loop() {
					translator, err := Open(dir, WithPrecision(c.precision))
					check(b, err)
					_, err = translator.Translate(b.Context(), lines[:count], Options{Shortlist: c.shortlist})
					check(b, errors.Join(err, translator.Close()))
				}
				b.ReportMetric(float64(count*b.N)/b.Elapsed().Seconds(), "sentences/s")
			})
		}
	}
}
