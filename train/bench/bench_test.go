package bench

import (
	"testing"
	"time"

	"github.com/tolk-mt/tolk/internal/engine"
	"github.com/tolk-mt/tolk/internal/testenv"
)

func BenchmarkTrain(b *testing.B) {
	multi30k := [2]string{"multi30k/raw/train.en.gz", "multi30k/raw/train.de.gz"}
	bible := [2]string{"bible/train.en.gz", "bible/train.it.gz"}
	for _, workload := range []struct {
		name    string
		files   [2]string
		options Options
	}{
		{"tiny", multi30k, Options{Preset: "transformer-tiny", Vocabulary: 8000, Tokens: 4000, Optimizer: "adamw"}},
		{"muon", multi30k, Options{Preset: "transformer-tiny", Vocabulary: 8000, Tokens: 2048, Optimizer: "muon"}},
		{"gru-small", multi30k, Options{Preset: "gru-small", Vocabulary: 8000, Tokens: 4000, Optimizer: "adamw"}},
		{"gru", bible, Options{Preset: "gru", Vocabulary: 16000, Tokens: 4000, Optimizer: "adamw"}},
		{"base", bible, Options{Preset: "transformer-base", Vocabulary: 16000, Tokens: 4000, Optimizer: "adamw"}},
	} {
		for _, precision := range engine.CPUPrecisions() {
			b.Run(workload.name+"/"+precision, func(b *testing.B) {
				o := workload.options
				device, err := engine.Open(engine.Options{Device: "cpu", Precision: precision})
				if err != nil {
					b.Fatal(err)
				}
				b.Cleanup(func() { _ = device.Close() })
				o.Files = []string{testenv.Data(b, workload.files[0]), testenv.Data(b, workload.files[1])}
				o.Duration = 5 * time.Second
				for b.Loop() {
					result, err := Train(b.Context(), device, o)
					if err != nil {
						b.Fatal(err)
					}
					b.ReportMetric(float64(result.TokensPerSecond), "tokens/s")
					b.ReportMetric(float64(result.GFLOPS), "GFLOP/s")
				}
			})
		}
	}
}
