//go:build gpu

package engine

import (
	"errors"
	"fmt"
	"sync"

	"github.com/tolk-mt/tolk/internal/engine/conformance"
	"github.com/tolk-mt/tolk/internal/engine/cuda"
	"github.com/tolk-mt/tolk/internal/engine/cuda/kernels"
	"github.com/tolk-mt/tolk/internal/engine/cuda/nvidia"
	"github.com/tolk-mt/tolk/internal/engine/kernel"
)

// ErrNoGPU is wrapped by the errors that mean that there is no GPU to use, as opposed to a faulty one.
var ErrNoGPU = nvidia.ErrAbsent

var (
	_ GPU           = (*cuda.Device)(nil)
	_ kernel.Linker = (*cuda.Device)(nil)
)

var countGPUs = cuda.Count

// trusted holds the cuda.Options of the devices that have agreed with the CPU in this process.
var trusted sync.Map

func openGPU(ordinal int, o Options) (Device, error) {
	device, err := cuda.Open(cuda.Options{Ordinal: ordinal, Precision: kernels.Precision(o.Precision)})
	if err != nil {
		return nil, err
	}
	chosen := cuda.Options{Ordinal: ordinal, Precision: kernels.Precision(device.Precision())}
	if _, known := trusted.Load(chosen); known || o.Unchecked {
		return device, nil
	}
	for _, c := range conformance.Quick() {
		if err := c.Check(device, device.Precision()); err != nil {
			err = fmt.Errorf("%s failed its self-check, %q (%w); run tolk doctor for all that fails",
				device.Name(), c.Name, err)
			return nil, errors.Join(device.Close(), err)
		}
	}
	trusted.Store(chosen, true)
	return device, nil
}
