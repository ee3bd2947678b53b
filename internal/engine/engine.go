// Package engine chooses the device that graphs run on.
//
// A model is a graph of the operations in package op. Package plan compiles it into the kernels
// of package kernel, and a device runs those. Nothing here knows about translation.
package engine

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tolk-mt/tolk/internal/engine/kernel"
	"github.com/tolk-mt/tolk/internal/parallel"
)

// Device runs kernels.
type Device = kernel.Device

// Options chooses a device.
type Options struct {
	// Device is "auto" (or empty), "cpu" or "cuda[:N]".
	Device string
	// Threads is for the CPU; 0 means all cores.
	Threads int
	// Precision is that of matrix products: "float32", "bf16", "fp16" or [Int8]. Auto (or empty) is the
	// device's fastest but int8, and float32 for inference on a CPU.
	Precision string
	// Inference promises that no weights will be trained on the device.
	Inference bool
	// Notice, if set, hears what the user should know about the choice.
	Notice func(string)
	// Unchecked leaves out the comparison of a GPU with the CPU, for a caller that makes a fuller one.
	Unchecked bool
}

// Open returns a device. Auto is the first GPU, and the CPU where there is none or where this build
// cannot use one, which it then says. A GPU that is there but does not work is an error.
func Open(o Options) (Device, error) {
	if err := parallel.CheckThreads(o.Threads); err != nil {
		return nil, err
	}
	if o.Precision == "auto" {
		o.Precision = ""
	}
	if o.Precision == Int8 {
		return openInt8(o)
	}
	if !slices.Contains([]string{"", "float32", "bf16", "fp16"}, o.Precision) {
		return nil, fmt.Errorf("unknown precision %q; choose auto, float32, int8, bf16 or fp16", o.Precision)
	}
	number, numbered := strings.CutPrefix(o.Device, "cuda:")
	ordinal, err := strconv.ParseUint(number, 10, 16)
	switch auto := o.Device == "" || o.Device == "auto"; {
	case auto || o.Device == "cuda" || numbered && err == nil:
		switch device, err := openGPU(int(ordinal), o); {
		case err == nil:
			return device, nil
		case !auto || !errors.Is(err, ErrNoGPU):
			return nil, fmt.Errorf("%w; or choose --device cpu", err)
		case o.Notice != nil && hasGPU(system):
			o.Notice(fmt.Sprintf("this machine has an NVIDIA GPU, but tolk is using the CPU: %v", err))
		}
	case len(Cards(o.Device)) > 1:
		return nil, fmt.Errorf("%s is several GPUs, which only training can use; choose one", o.Device)
	case o.Device != "cpu":
		return nil, fmt.Errorf("unknown device %q; choose auto, cpu, cuda or cuda:N", o.Device)
	}
	return openCPU(o)
}

// GPU is what a graphics card offers beyond a [Device].
type GPU interface {
	Device
	// Software describes the driver and the libraries.
	Software() string
	// Precisions lists the values of [Options.Precision] that the card takes.
	Precisions() []string
}
