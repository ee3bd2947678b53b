//go:build gpu

package cuda

import (
	"errors"
	"testing"
	"unsafe"

	"github.com/ebitengine/purego"
	"gorgonia.org/cu"

	"github.com/tolk-mt/tolk/internal/engine/cuda/kernels"
	"github.com/tolk-mt/tolk/internal/engine/cuda/nvidia"
	"github.com/tolk-mt/tolk/internal/engine/kernel"
)

// The tests run on whichever driver the loader finds: a real one, or the stand-in.

// OpenForTest fails where there is no GPU, and skips a precision that the card lacks.
func OpenForTest(t *testing.T, o Options) *Device {
	t.Helper()
	probe := Must(Open(Options{}))(t)
	Check(t, probe.Close())
	if !probe.supports(o.Precision) {
		t.Skip("the card lacks", o.Precision)
	}
	d := Must(Open(o))(t)
	t.Cleanup(func() { Check(t, d.Close()) })
	return d
}

func Check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func Must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		Check(t, err)
		return value
	}
}

// StandIn is what the stand-in offers beyond a driver.
type StandIn struct {
	Count   func(name string) float64
	Recover func()
}

// NeedStandIn skips the test on a real card.
func NeedStandIn(t *testing.T) (s StandIn) {
	t.Helper()
	library := Must(purego.Dlopen("libcuda.so.1", purego.RTLD_NOW))(t)
	if _, err := purego.Dlsym(library, "standin_count"); err != nil {
		t.Skip("only the stand-in can show this")
	}
	purego.RegisterLibFunc(&s.Count, library, "standin_count")
	purego.RegisterLibFunc(&s.Recover, library, "standin_recover")
	return s
}

// PoisonScratch fills the scratch memory with NaN.
func (d *Device) PoisonScratch() error {
	return d.do(func() error {
		var err error
		for _, b := range d.branches {
			if b.scratchBytes > 0 {
				err = errors.Join(err, cu.MemsetD8Async(cu.DevicePtr(b.scratch), 0xff, int64(b.scratchBytes), d.stream))
			}
		}
		return err
	})
}

// LoopRows returns the rows that each product of a loop covers, over all of these steps.
func LoopRows(steps []int) (rows int) {
	for _, w := range windowsOf(steps) {
		rows += w.steps * w.rows
	}
	return rows
}

func (d *Device) Graphs() int { return len(d.graphs.byKey) }

func (d *Device) LimitGraphs(launches int) { d.graphs.limit = launches }

func TestStandInRefusesWhatACardWould(t *testing.T) {
	standIn := NeedStandIn(t)
	clearing := func(d *Device, at pointer, elements int) error {
		l := &lowering{Device: d}
		l.callIn(d.general(), "sum", blocks(1, 1), rows{padded: 1}, elements, true, pointer(0), pointer(0), at)
		return errors.Join(d.prepare(l.launches), d.launchInOrder(l.launches), d.stream.Synchronize())
	}
	product := func(d *Device, at pointer, change func(p *nvidia.Product)) error {
		p := nvidia.Product{
			Shape: nvidia.Shape{M: 2, N: 2, K: 2, Count: 1, StrideA: 2, StrideB: 2, StrideC: 2},
			A:     nvidia.Handle(at), B: nvidia.Handle(at), C: nvidia.Handle(at + 64), Alpha: 1,
		}
		change(&p)
		if err := d.multiplier.Prepare(p); err != nil {
			return err
		}
		return errors.Join(d.multiplier.Start(p), d.stream.Synchronize())
	}
	for name, mistake := range map[string]func(d *Device, at pointer) error{
		"an overrun":   func(d *Device, at pointer) error { return clearing(d, at, 40) },
		"misalignment": func(d *Device, at pointer) error { return clearing(d, at+4, 8) },
		"the legacy stream": func(_ *Device, at pointer) error {
			return cu.MemsetD8Async(cu.DevicePtr(at), 0, 4, cu.NoStream)
		},
		"a wait in a capture": func(d *Device, _ pointer) error {
			var graph nvidia.Handle
			d.driver.BeginCapture(handleOf(d.stream), nvidia.CaptureRelaxed)
			_ = d.stream.Synchronize() // it is the capture that has to fail
			return d.driver.Check(d.driver.EndCapture(handleOf(d.stream), &graph))
		},
		"a branch that is not joined": func(d *Device, at pointer) error {
			l := d.lower(nil)
			forked := l.record()
			l.enter(1)
			l.await(forked)
			l.callIn(d.general(), "sum", blocks(1, 1), rows{padded: 1}, 8, true, pointer(0), pointer(0), at)
			Check(t, d.prepare(l.launches))
			_, err := d.capture(l.launches)
			return err
		},
		"a choice of algorithm in a capture": func(d *Device, _ pointer) error {
			var graph nvidia.Handle
			d.driver.BeginCapture(handleOf(d.stream), nvidia.CaptureRelaxed)
			err := d.multiplier.Prepare(nvidia.Product{
				Shape: nvidia.Shape{M: 1, N: 1, K: 1, Count: 1, StrideA: 1, StrideB: 1, StrideC: 1},
			})
			d.driver.EndCapture(handleOf(d.stream), &graph)
			d.driver.DestroyGraph(graph)
			return err
		},
		"pinned memory reused": func(d *Device, at pointer) error {
			pinned := Must(d.ownPinned(4))(t)
			Check(t, cu.MemcpyHtoDAsync(cu.DevicePtr(at), unsafe.Pointer(&pinned[0]), 4, d.stream))
			pinned[0]++
			return d.stream.Synchronize()
		},
		"a narrower result": func(d *Device, at pointer) error {
			return product(d, at, func(p *nvidia.Product) { p.Output = nvidia.BFloat16 })
		},
		"a short stride": func(d *Device, at pointer) error {
			return product(d, at, func(p *nvidia.Product) { p.StrideA = 1 })
		},
		"a product in place": func(d *Device, at pointer) error {
			return product(d, at, func(p *nvidia.Product) { p.C = p.A })
		},
		"a misaligned bias": func(d *Device, at pointer) error {
			return product(d, at, func(p *nvidia.Product) { p.Epilogue, p.Bias = nvidia.Bias, p.A+4 })
		},
	} {
		t.Run(name, func(t *testing.T) {
			d := OpenForTest(t, Options{Precision: kernels.Float32})
			defer standIn.Recover()
			tensor := Must(kernel.NewTensor(d, kernel.Layout{Rows: 1, Cols: 32}))(t)
			defer tensor.Buffer.Free()
			at := addressOf(tensor)
			Check(t, d.do(func() error { return errors.Join(clearing(d, at, 32), product(d, at, func(*nvidia.Product) {})) }))
			if d.do(func() error { return mistake(d, at) }) == nil {
				t.Error("it passed")
			}
		})
	}
}
