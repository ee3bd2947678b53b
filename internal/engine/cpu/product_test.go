package cpu

import (
	"fmt"
	"slices"
	"testing"

	"github.com/tolk-mt/tolk/internal/engine/cpu/vec"
	"github.com/tolk-mt/tolk/internal/engine/kernel"
)

// BenchmarkProduct times the three products of a linear layer, by rows, inputs and outputs.
func BenchmarkProduct(b *testing.B) {
	for _, precision := range []Precision{Float32, BF16, Int8} {
		if set := vec.Best(); precision != BF16 || set.Halves != nil {
			b.Run(string(precision), func(b *testing.B) { benchmarkProduct(b, NewWith(set, precision, 0)) })
		}
	}
}

func benchmarkProduct(b *testing.B, device *Device) {
	b.Helper()
	b.Cleanup(func() { _ = device.Close() })
	filled := func(rows, cols int, t kernel.Type) *kernel.Tensor {
		tensor, _ := kernel.NewTensor(device, kernel.Layout{Rows: rows, Cols: cols, Type: t})
		copy(elements(tensor), slices.Repeat([]float32{0.3, -0.7, 0.11, 0.23, -0.05}, tensor.Size()))
		return tensor
	}
	for _, size := range [][3]int{{2000, 128, 128}, {2000, 128, 384}, {288, 128, 8000}, {2000, 512, 512},
		{2000, 512, 2048}, {2000, 2048, 512}, {100, 256, 768}} {
		rows, in, out := size[0], size[1], size[2]
		x, y := filled(rows, in, kernel.Activation), filled(rows, out, kernel.Activation)
		w, dw := filled(out, in, kernel.Weight), filled(out, in, kernel.Float)
		dw.Accumulate = true
		for _, product := range []struct {
			name string
			*kernel.Product
		}{
			{"forward", &kernel.Product{A: x, B: w, TransposeB: true, C: filled(rows, out, kernel.Activation)}},
			{"input", &kernel.Product{A: y, B: w, C: filled(rows, in, kernel.Activation)}},
			{"weight", &kernel.Product{A: y, TransposeA: true, B: x, C: dw}},
		} {
			b.Run(fmt.Sprint(size, product.name), func(b *testing.B) {
				program, err := device.Compile([]kernel.Kernel{product.Product})
				for frame := new(kernel.Frame); err == nil && b.Loop(); {
					err = device.Run(frame, program)
				}
				if err != nil {
					b.Fatal(err)
				}
				b.ReportMetric(2e-9*float64(rows*in*out*b.N)/b.Elapsed().Seconds(), "GFLOP/s")
			})
		}
	}
}
