package engine

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/tolk-mt/tolk/internal/engine/cpu"
	"github.com/tolk-mt/tolk/internal/engine/cpu/vec"
)

// Int8 is the precision in which a CPU rounds both sides of each product with weights to 8 bits.
const Int8 = string(cpu.Int8)

// CPUPrecisions lists the values of [Options.Precision] in which this processor trains.
func CPUPrecisions() []string {
	if vec.Best().Halves == nil {
		return []string{string(cpu.Float32)}
	}
	return []string{string(cpu.Float32), string(cpu.BF16)}
}

// openCPU translates in float32 unless told otherwise, so that a model's output is the same on other machines
// and engines.
func openCPU(o Options) (Device, error) {
	primitives, usual := vec.Best(), cpu.Float32
	if !o.Inference && primitives.Halves != nil && primitives.Halves.Fast {
		usual = cpu.BF16
	}
	if o.Precision != "" && o.Precision != Int8 && !slices.Contains(CPUPrecisions(), o.Precision) {
		return nil, fmt.Errorf("this CPU has no instructions for %s; leave --precision out", o.Precision)
	}
	return cpu.NewWith(primitives, cmp.Or(cpu.Precision(o.Precision), usual), o.Threads), nil
}

func openInt8(o Options) (Device, error) {
	switch {
	case !o.Inference:
		return nil, errors.New("int8 is only for translating; leave --precision out")
	case !slices.Contains([]string{"", "auto", "cpu"}, o.Device):
		return nil, fmt.Errorf("int8 runs only on the CPU, not on %q; choose --device cpu, or leave --precision out",
			o.Device)
	}
	return openCPU(o)
}
