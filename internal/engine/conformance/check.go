package conformance

import (
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"

	"github.com/tolk-mt/tolk/internal/engine/cpu"
	"github.com/tolk-mt/tolk/internal/engine/cpu/vec"
	"github.com/tolk-mt/tolk/internal/engine/kernel"
	"github.com/tolk-mt/tolk/internal/engine/op"
)

// tolerances are shares of a row's greatest magnitude; see [CompareRows]. In half precision they are ten roundings.
var tolerances = map[string]float64{"float32": 1e-4, "fp16": 10.0 / (1 << 11), "bf16": 10.0 / (1 << 8)}

// Check compares a device, which computes in the named precision, with the CPU in float32.
// Each tensor has an allocation of its own.
func (c Case) Check(device kernel.Device, precision string) error {
	p, err := c.Build()
	if err != nil {
		return err
	}
	p.truncateInputs()
	reference := c.reference()
	want, err := p.Run(reference, true)
	if err = errors.Join(err, reference.Close()); err != nil {
		return err
	}
	got, err := p.Run(device, true)
	if err != nil {
		return err
	}
	for r, result := range p.Results() {
		if err := CompareRows(got[r], want[r], p.Layout(result).Cols, p.tolerance(result, precision)); err != nil {
			return fmt.Errorf("in result %d, %w", r, err)
		}
	}
	return nil
}

// reference runs portable code, or for a large case the CPU's fastest, which the other cases check.
func (c Case) reference() kernel.Device {
	if c.Large {
		return cpu.NewWith(vec.Best(), cpu.Float32, runtime.GOMAXPROCS(0))
	}
	return cpu.NewWith(vec.Available()[0], cpu.Float32, 1)
}

// truncateInputs leaves inputs that every precision holds exactly, so that rounding cannot send a ReLU the other way.
func (p *Problem) truncateInputs() {
	for _, in := range p.Inputs {
		for i, value := range in.Floats {
			in.Floats[i] = math.Float32frombits(math.Float32bits(value) &^ 0xffff)
			if math.Abs(float64(value)) < 0x1p-14 {
				in.Floats[i] = 0
			}
		}
	}
}

func (p *Problem) tolerance(result *op.Node, precision string) float64 {
	switch {
	case p.Layout(result).Type == kernel.Int:
		return 0
	case slices.Contains(p.unrounded, result):
		return tolerances["float32"]
	}
	return tolerances[precision]
}
