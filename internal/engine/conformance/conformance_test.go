package conformance

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/tolk-mt/tolk/internal/engine/cpu"
	"github.com/tolk-mt/tolk/internal/engine/cpu/vec"
	"github.com/tolk-mt/tolk/internal/engine/kernel"
)

func eachProblem(t *testing.T, test func(t *testing.T, p *Problem)) {
	t.Helper()
	for _, c := range Cases() {
		t.Run(c.Name, func(t *testing.T) {
			p, err := c.Build()
			if err != nil {
				t.Fatal(err)
			}
			test(t, p)
		})
	}
}

func run(t *testing.T, p *Problem, device kernel.Device) [][]float32 {
	t.Helper()
	results, err := p.Run(device, false)
	if err = errors.Join(err, device.Close()); err != nil {
		t.Fatal(err)
	}
	for r, values := range results {
		for i, value := range values {
			if value != value {
				t.Fatalf("value %d of result %d is NaN", i, r)
			}
		}
	}
	return results
}

func TestInstructionSetsAgree(t *testing.T) {
	eachProblem(t, func(t *testing.T, p *Problem) {
		t.Helper()
		sets := vec.Available()
		want := run(t, p, cpu.NewWith(sets[0], cpu.Float32, 1))
		for _, set := range sets {
			if err := Compare(run(t, p, cpu.NewWith(set, cpu.Float32, 2)), want, 2e-5); err != nil {
				t.Errorf("%s: %v", set.Name, err)
			}
		}
	})
}

func TestThreadsChangeNoBit(t *testing.T) {
	eachProblem(t, func(t *testing.T, p *Problem) {
		t.Helper()
		want := run(t, p, cpu.New(1))
		for _, threads := range []int{2, 3, 16} {
			if err := Compare(run(t, p, cpu.New(threads)), want, 0); err != nil {
				t.Errorf("%d threads: %v", threads, err)
			}
		}
	})
}

func TestSharingTheArenaChangesNoBit(t *testing.T) {
	eachProblem(t, func(t *testing.T, p *Problem) {
		t.Helper()
		apart, err := p.Run(cpu.New(1), true)
		if err == nil {
			err = Compare(run(t, p, cpu.New(1)), apart, 0)
		}
		if err != nil {
			t.Error(err)
		}
	})
}

func TestPlanEqualsTapeMachine(t *testing.T) {
	eachProblem(t, func(t *testing.T, p *Problem) {
		t.Helper()
		if p.Stateful {
			return
		}
		want := run(t, p, cpu.New(1))
		for _, in := range p.Inputs {
			value := tensor.New(tensor.Of(in.Node.Dtype()), tensor.WithShape(in.Node.Shape()...))
			copy(value.Raw, kernel.Bytes(in.Floats))
			copy(value.Raw, kernel.Bytes(in.Ints))
			if err := gorgonia.Let(in.Node, value); err != nil {
				t.Fatal(err)
			}
		}
		values := make([]gorgonia.Value, len(want))
		for i, n := range p.Results() {
			gorgonia.Read(n, &values[i])
		}
		machine := gorgonia.NewTapeMachine(p.Expr())
		if err := errors.Join(machine.RunAll(), machine.Close()); err != nil {
			t.Fatal(err)
		}
		got := make([][]float32, len(want))
		for i, value := range values {
			got[i] = floatsOf(value)[:len(want[i])]
		}
		if err := Compare(got, want, 1e-5); err != nil {
			t.Error(err)
		}
	})
}

func floatsOf(value gorgonia.Value) (floats []float32) {
	dense, ok := value.(*tensor.Dense)
	if !ok {
		return []float32{value.Data().(float32)}
	}
	if dense.Dtype() == tensor.Float32 {
		return dense.Float32s()
	}
	for _, id := range dense.Int32s() {
		floats = append(floats, float32(id))
	}
	return floats
}

// TestGradientsMatchFiniteDifferences nudges single elements of each variable: the first, the last
// and some at random.
func TestGradientsMatchFiniteDifferences(t *testing.T) {
	eachProblem(t, func(t *testing.T, p *Problem) {
		t.Helper()
		if p.Gradients == nil {
			return
		}
		gradients, random := run(t, p, cpu.New(1))[len(p.Outputs):], rand.New(rand.NewPCG(3, 4))
		for v, variable := range p.Variables {
			n := len(variable.Floats)
			for _, i := range []int{0, n - 1, random.IntN(n), random.IntN(n)} {
				// A kink of ReLU may lie within a step, but hardly on both sides of a short one.
				analytic, numeric := float64(gradients[v][i]), 0.0
				agrees := func(below, above float32) bool {
					numeric = slope(t, p, &variable.Floats[i], below, above)
					return math.Abs(numeric-analytic) <= 5e-4+3e-3*math.Abs(analytic)
				}
				if !agrees(1e-2, 1e-2) && !agrees(2e-3, 2e-3) && !agrees(0, 1e-3) && !agrees(1e-3, 0) {
					t.Errorf("variable %d, element %d: the gradient is %g, and the slope %g", v, i, analytic, numeric)
				}
			}
		}
	})
}

func slope(t *testing.T, p *Problem, x *float32, below, above float32) float64 {
	t.Helper()
	original := *x
	defer func() { *x = original }()
	objective := func(at float32) (total float64) {
		*x = at
		results := run(t, p, cpu.New(1))
		if p.Seeds == nil {
			return float64(results[0][0])
		}
		for r, seed := range p.Seeds {
			for i, weight := range seed.Floats {
				total += float64(weight) * float64(results[r][i])
			}
		}
		return total
	}
	return (objective(original+above) - objective(original-below)) / float64((original+above)-(original-below))
}

func TestCompareRefusesNaN(t *testing.T) {
	if Compare([][]float32{{float32(math.NaN())}}, [][]float32{{1}}, math.MaxFloat32) == nil {
		t.Error("a NaN passed for 1")
	}
}

// The results alone are compared: the gradient of a ReLU jumps where rounding changes a sign.
func TestInt8IsNearFloat32AndAlikeEverywhere(t *testing.T) {
	for _, c := range Cases() {
		if !strings.HasPrefix(c.Name, "linear relu") && !strings.HasPrefix(c.Name, "listed") {
			continue
		}
		p, err := c.Build()
		if err != nil {
			t.Fatal(err)
		}
		p.Gradients = nil
		exact, want := run(t, p, cpu.New(1)), run(t, p, cpu.NewWith(vec.Available()[0], cpu.Int8, 1))
		oneColumn := strings.Contains(c.Name, "[1 1") // which int8 holds exactly
		unquantized := !oneColumn && slices.Equal(want[0], exact[0])
		if err := Compare(want[:1], exact[:1], 0.02); err != nil || unquantized {
			t.Errorf("%s is far from float32, or equal to it: %v", c.Name, err)
		}
		for _, set := range vec.Available() {
			got := run(t, p, cpu.NewWith(set, cpu.Int8, 1))
			if err := errors.Join(Compare(got, want, 2e-6),
				Compare(run(t, p, cpu.NewWith(set, cpu.Int8, 3)), got, 0)); err != nil {
				t.Errorf("%s in %s: %v", c.Name, set.Name, err)
			}
		}
	}
}

func TestBF16IsNearFloat32AndThreadsChangeNoBit(t *testing.T) {
	set := vec.Best()
	if set.Halves == nil {
		t.Skip("this processor has no bfloat16 products")
	}
	for _, c := range Cases() {
		p, err := c.Build()
		device := cpu.NewWith(set, cpu.BF16, 1)
		if err = errors.Join(err, c.Check(device, "bf16")); err != nil {
			t.Fatalf("%s: %v", c.Name, err)
		}
		if err := Compare(run(t, p, cpu.NewWith(set, cpu.BF16, 3)), run(t, p, device), 0); err != nil {
			t.Errorf("%s: %v", c.Name, err)
		}
	}
}
