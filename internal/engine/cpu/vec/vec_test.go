package vec

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	_ "github.com/tolk-mt/tolk/internal/seeded"

	"github.com/tolk-mt/tolk/internal/engine/kernel"
)

func eachSet(t *testing.T, test func(t *testing.T, set *Set)) {
	for _, set := range Available() {
		t.Run(set.Name, func(t *testing.T) { test(t, set) })
	}
}

// Small integers make every sum exact, whatever its order.
func integers(t *rapid.T, n int) []float32 {
	seed, values := rapid.Uint32().Draw(t, "seed"), make([]float32, n)
	for i := range values {
		values[i] = float32(kernel.Mix(seed+uint32(i))>>29) - 4
	}
	return values
}

func TestMultiplyIsExactAndStaysInBounds(t *testing.T) {
	eachSet(t, func(t *testing.T, set *Set) {
		rapid.Check(t, func(t *rapid.T) {
			m, n, k := rapid.IntRange(1, 20).Draw(t, "m"), rapid.IntRange(1, 50).Draw(t, "n"), rapid.IntRange(1, 11).Draw(t, "k")
			a, b, c, packed := integers(t, m*k), integers(t, k*n), integers(t, m*(n+9)), make([]float32, k*(n+Lanes))
			set.Pack(packed, k*Lanes, b, n, k, n)
			p := Product{M: m, N: n, K: k, A: a, ARow: k, AStep: 1, B: packed, BPanel: k * Lanes, BStep: Lanes,
				Init: c, InitRow: n + 9, C: c, CRow: n + 9, ReLU: rapid.Bool().Draw(t, "relu")}
			want := slices.Clone(c)
			for i := range m {
				for j := range n {
					sum := &want[i*p.CRow+j]
					for l := range k {
						*sum += a[i*k+l] * b[l*n+j]
					}
					if p.ReLU {
						*sum = max(0, *sum)
					}
				}
			}
			if set.Multiply(&p); !slices.Equal(c, want) {
				t.Fatalf("got %v, want %v", c, want)
			}
		})
	})
}

func TestFunctionsAreAccurateOverTheirRange(t *testing.T) {
	x, y := make([]float32, 20_001), make([]float32, 20_001)
	for i := range x {
		x[i] = float32(i-10_000) / 100
	}
	eachSet(t, func(t *testing.T, set *Set) {
		for name, f := range map[string]struct {
			run  func()
			want func(float64) float64
		}{
			"exp":     {func() { set.Exp(y, x, 100) }, func(x float64) float64 { return math.Exp(x - 100) }},
			"tanh":    {func() { set.Tanh(y, x) }, math.Tanh},
			"sigmoid": {func() { set.Sigmoid(y, x) }, func(x float64) float64 { return 1 / (1 + math.Exp(-x)) }},
		} {
			f.run()
			for i := range x {
				if want := f.want(float64(x[i])); !(math.Abs(float64(y[i])-want) < 4e-7) {
					t.Fatalf("%s(%g) is %g, not %g", name, x[i], y[i], want)
				}
			}
		}
	})
}

func TestDropoutMasksHaveTheirRateAndAreIndependent(t *testing.T) {
	const rows, cols = 2000, 101
	eachSet(t, func(t *testing.T, set *Set) {
		ones, threshold := slices.Repeat([]float32{1}, cols), kernel.Dropout{Rate: 0.3}.Threshold()
		mask := func(key int32, site uint32) []float32 {
			kept := make([]float32, cols)
			set.Dropout(kept, ones, kernel.RowSeed(key, site), threshold, 1)
			return kept
		}
		var alone, nextColumn, nextRow, nextSite float32
		for key := range int32(rows) {
			kept := mask(key, 1)
			alone, nextColumn = alone+dotGo(kept, ones)/cols, nextColumn+dotGo(kept[1:], kept)/(cols-1)
			nextRow, nextSite = nextRow+dotGo(kept, mask(key+1, 1))/cols, nextSite+dotGo(kept, mask(key, 2))/cols
		}
		for i, both := range []float32{0.7 * alone, nextColumn, nextRow, nextSite} {
			if !(math.Abs(float64(both/rows)-0.49) < 0.005) {
				t.Errorf("measure %d is %g, not 0.49", i, both/rows)
			}
		}
	})
}

// Rows whose greatest magnitude is 127 times a power of two are quantized exactly, and those of ±127 alone
// would overflow a careless sum of two products.
func TestByteProductsAreExactAndStayInBounds(t *testing.T) {
	eachSet(t, func(t *testing.T, set *Set) {
		rapid.Check(t, func(t *rapid.T) {
			m, n, k := rapid.IntRange(1, 14).Draw(t, "m"), rapid.IntRange(1, 120).Draw(t, "n"),
				rapid.IntRange(1, 90).Draw(t, "k")
			words, spread := QuantizedWords(k), rapid.SampledFrom([]float32{1, 31, 200}).Draw(t, "spread")
			quantized := func(rows int, flip uint32) (x, dst []float32) {
				x, dst = integers(t, rows*k), slices.Repeat([]float32{-1}, rows*words+1)
				for i := range x {
					if x[i] = max(-ByteLimit, min(ByteLimit, spread*x[i])); i%k == i/k%k {
						x[i] = -ByteLimit
					}
					x[i] /= float32(1 + i/k%2)
				}
				if set.Quantize(dst, x, rows, k, flip); dst[rows*words] != -1 {
					t.Fatal("Quantize wrote past its rows")
				}
				return x, dst
			}
			a, left := quantized(m, set.LeftFlip)
			b, right := quantized(n, 0)
			c, panels := integers(t, m*(n+9)), make([]float32, words*(n+Lanes))
			for j := 0; j < n; j += Lanes {
				set.Transpose(panels[j*words:], Lanes, right[j*words:], words, min(Lanes, n-j), words)
			}
			p := Product{M: m, N: n, K: words, A: left, ARow: words, AStep: 1, B: panels, BPanel: words * Lanes, BStep: Lanes,
				Init: c, InitRow: n + 9, C: c, CRow: n + 9, ReLU: rapid.Bool().Draw(t, "relu")}
			want := slices.Clone(c)
			for i := range m {
				for j := range n {
					sum := &want[i*p.CRow+j]
					if *sum += dotGo(a[i*k:][:k], b[j*k:]); p.ReLU {
						*sum = max(0, *sum)
					}
				}
			}
			if set.MultiplyBytes(&p); !slices.Equal(c, want) {
				t.Fatalf("got %v, want %v", c, want)
			}
		})
	})
}

func TestHalfProductsAreExactAndStayInBounds(t *testing.T) {
	halves := Best().Halves
	if halves == nil {
		t.Skip("this processor has no bfloat16 products")
	}
	rapid.Check(t, func(t *rapid.T) {
		m, n, k := rapid.IntRange(1, 14).Draw(t, "m"), rapid.IntRange(1, 120).Draw(t, "n"), rapid.IntRange(1, 90).Draw(t, "k")
		a, b, words := integers(t, m*k), integers(t, k*n), (k+1)/2
		left, right := slices.Repeat([]float32{-1}, m*words+1), make([]float32, words*(n+Lanes))
		if halves.Halve(left, a, k, m, k); left[m*words] != -1 {
			t.Fatal("Halve wrote past its rows")
		}
		halves.Pack(right, words*Lanes, b, n, k, n)
		got, want := make([]float32, m*n), make([]float32, m*n)
		halves.Multiply(&Product{
			M: m, N: n, K: words, A: left, ARow: words, AStep: 1, B: right, BPanel: words * Lanes, BStep: Lanes, C: got, CRow: n,
		})
		if multiplyGo(&Product{M: m, N: n, K: k, A: a, ARow: k, AStep: 1, B: b, BPanel: Lanes,
			BStep: n, C: want, CRow: n}); !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func sameBits(a, b float32) bool { return math.Float32bits(a) == math.Float32bits(b) }

// Each length puts some element in an unrolled block, a single one or the partial one.
func TestElementsAreTreatedAlikeAndNaNSurvives(t *testing.T) {
	nan := float32(math.NaN())
	eachSet(t, func(t *testing.T, set *Set) {
		for name, f := range map[string]func(dst, x []float32){
			"Affine":  func(dst, x []float32) { set.Affine(dst, x, 0.3, 0.7) },
			"Sigmoid": set.Sigmoid,
			"Tanh":    set.Tanh,
			"Exp":     func(dst, x []float32) { set.Exp(dst, x, 1) },
			"Adagrad": func(dst, x []float32) { set.Adagrad(dst, make([]float32, len(x)), x, 0.7, 0.1, 0.9, 0.2) },
			"ReLU": func(dst, x []float32) {
				set.Multiply(&Product{M: 1, N: len(x), K: 1, A: []float32{0.3}, B: x, BPanel: Lanes, Init: x, C: dst, ReLU: true})
			},
		} {
			for _, value := range []float32{0.61, -0.37, -60, float32(math.Inf(-1)), nan} {
				var alone [1]float32
				if f(alone[:], []float32{value}); sameBits(value, nan) && !math.IsNaN(float64(alone[0])) {
					t.Errorf("%s turns NaN into %g", name, alone[0])
				}
				for n := 2; n < 100; n += 7 {
					got := make([]float32, n)
					if f(got, slices.Repeat([]float32{value}, n)); !slices.EqualFunc(got, slices.Repeat(alone[:], n), sameBits) {
						t.Fatalf("%s(%g) is %g alone, and %v in a row", name, value, alone[0], got)
					}
				}
			}
		}
	})
}
