// Package doctor says what hardware tolk finds, and runs the conformance table on it.
package doctor

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/tolk-mt/tolk/internal/engine"
	"github.com/tolk-mt/tolk/internal/engine/conformance"
)

// Options narrow the examination. Auto as the device means the CPU and the first GPU, and auto as
// the precision means all that each has.
type Options struct {
	engine.Options
	// Case, if set, is the only one to run. After a fault a GPU fails all else in the process.
	Case string
	// Large runs the cases of [conformance.Large] in place of the others.
	Large bool
}

func (o Options) cases() []conformance.Case {
	switch {
	case o.Case != "":
		all := slices.Concat(conformance.Cases(), conformance.Large())
		return slices.DeleteFunc(all, func(c conformance.Case) bool { return c.Name != o.Case })
	case o.Large:
		return conformance.Large()
	}
	return conformance.Cases()
}

// examination goes on after a failure, so that one run shows them all.
type examination struct {
	Options
	out      io.Writer
	cases    []conformance.Case
	failures int
}

// Run writes its findings to out, and returns an error if any of them is a failure.
func Run(out io.Writer, o Options) error {
	o.Unchecked, o.Device = true, cmp.Or(o.Device, "auto")
	e := &examination{Options: o, out: out, cases: o.cases()}
	if len(e.cases) == 0 {
		return fmt.Errorf("there is no case %q; give a name as a line that starts with FAIL has it", o.Case)
	}
	var err error
	switch o.Device {
	case "cpu":
		err = e.checkEach(o.Options, engine.CPUPrecisions())
	case "auto":
		err = e.checkEach(engine.Options{Device: "cpu", Threads: o.Threads}, engine.CPUPrecisions())
		if e.Device = "cuda"; err == nil {
			err = e.checkGPU()
		}
		if errors.Is(err, engine.ErrNoGPU) {
			fmt.Fprintln(out, "gpu:", errors.Unwrap(err)) // without the advice to choose the CPU
			err = nil
		}
	default:
		err = e.checkGPU()
	}
	if err == nil && e.failures > 0 {
		err = fmt.Errorf("%d cases failed; do not train on that device and precision, and please report this output",
			e.failures)
	}
	return err
}

func (e *examination) checkGPU() error {
	device, err := engine.Open(e.Options.Options)
	if err != nil {
		return err
	}
	gpu := device.(engine.GPU)
	fmt.Fprintln(e.out, "gpu:", gpu.Software())
	precisions := gpu.Precisions()
	return errors.Join(gpu.Close(), e.checkEach(e.Options.Options, precisions))
}

// checkEach examines a device in the precision that o names, or else in all that it has.
func (e *examination) checkEach(o engine.Options, precisions []string) (err error) {
	if o.Precision != "" && o.Precision != "auto" {
		precisions = []string{o.Precision}
	}
	for _, o.Precision = range precisions {
		err = errors.Join(err, e.check(o))
	}
	return err
}

func (e *examination) check(o engine.Options) error {
	device, err := engine.Open(o)
	if err != nil {
		return err
	}
	passed := 0
	for _, c := range e.cases {
		if err := c.Check(device, o.Precision); err != nil {
			fmt.Fprintf(e.out, "FAIL %s %q: %v\n", o.Precision, c.Name, err)
			e.failures++
		} else {
			passed++
		}
	}
	fmt.Fprintf(e.out, "%s: %d of %d cases are right; %.1f GiB free\n",
		device.Name(), passed, len(e.cases), float64(device.Limits().Memory)/(1<<30))
	return device.Close()
}
