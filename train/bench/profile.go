//go:build gpu

package bench

import (
	"fmt"
	"io"
	"time"

	"github.com/tolk-mt/tolk/internal/engine"
	"github.com/tolk-mt/tolk/internal/engine/cuda"
)

// profile writes a table of a GPU's time by kernel in some work.
func profile(out io.Writer, device engine.Device, work func() error) error {
	gpu, ok := device.(*cuda.Device)
	if !ok {
		return errNoProfile
	}
	kernels, err := gpu.Profile(work)
	if err != nil {
		return err
	}
	all := cuda.KernelTime{Name: "all"}
	for _, k := range kernels {
		all.Calls, all.Time = all.Calls+k.Calls, all.Time+k.Time
	}
	fmt.Fprintf(out, "%-44s %6s %10s %6s\n", "kernel", "calls", "ms", "share")
	for _, k := range append(kernels, all) {
		milliseconds, share := float64(k.Time)/float64(time.Millisecond), float64(k.Time)/float64(max(1, all.Time))
		fmt.Fprintf(out, "%-44s %6d %10.3f %5.1f%%\n", k.Name, k.Calls, milliseconds, 100*share)
	}
	return nil
}
