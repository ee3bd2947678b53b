//go:build gpu

// Package cuda runs kernels on an NVIDIA GPU. It needs the build tag gpu; see scripts/install-gpu.
//
// A run's row counts are rounded up to buckets, and the launches for each combination of buckets are
// captured once as a CUDA graph. All else that varies, the real counts included, travels in a parcel
// with the uploads since the last run. So a run without loops is one copy and one graph launch, and
// does not wait.
//
// Runs go through one stream, in order. No float is added atomically and a bucket follows from the
// frame alone, so runs repeat bit for bit on one kind of card with one version of cuBLASLt.
package cuda

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"unsafe"

	"gorgonia.org/cu"

	"github.com/tolk-mt/tolk/internal/engine/cuda/kernels"
	"github.com/tolk-mt/tolk/internal/engine/cuda/nvidia"
	"github.com/tolk-mt/tolk/internal/engine/kernel"
)

// Options choose a card and how it computes.
type Options struct {
	Ordinal int
	// Precision is bf16 by default, and fp16 on cards before Ampere.
	Precision kernels.Precision
	// Direct launches each kernel by itself, not as part of a graph.
	Direct bool
}

// Device is a GPU as a [kernel.Device].
type Device struct {
	Options
	precision  kernels.Precision // as chosen, or else the card's default
	name       string
	capability int // as 90 for 9.0
	processors int

	driver *nvidia.Driver
	blas   *nvidia.BLAS

	mu      sync.Mutex // guards all below
	context cu.CUContext
	closed  bool
	// failure is the first error in handing work over, after which the device's state is unknown.
	failure error
	// cleanups undo, in reverse, what Open did.
	cleanups []func() error

	// stream and multiplier are those of the main branch.
	stream     cu.Stream
	multiplier *nvidia.Multiplier
	branches   [branchCount]branch
	events     []*cu.Event // that order the branches in a capture
	functions  map[functionKey]cu.Function
	uploads    uploads
	receivers  []*receiver // that no caller is using
	graphs     graphCache
	signed     int // sections so far
	logitLimit int // bytes
	frame      pointer
	profile    *profile // nil unless launches are being timed
}

// undisturbed keeps apart a capture and the calls that may wait for the whole context, which all
// devices on one card share.
var undisturbed sync.Mutex

// Open returns a card. Its error wraps [nvidia.ErrAbsent] if the machine has none.
func Open(o Options) (*Device, error) {
	d := &Device{Options: o, precision: o.Precision, functions: map[functionKey]cu.Function{}, logitLimit: logitBytes}
	err := d.identify()
	if err != nil {
		return nil, err
	}
	if d.blas, err = nvidia.OpenBLAS(d.driver.Version, d.capability); err != nil {
		return nil, err
	}
	// The context and its modules last as long as the process, so that opening a card again is quick.
	if d.context, err = cu.Device(o.Ordinal).RetainPrimaryCtx(); err != nil {
		return nil, fmt.Errorf("cannot use cuda:%d (%w); see whether nvidia-smi shows another program on it", o.Ordinal, err)
	}
	if err := d.do(d.start); err != nil {
		return nil, errors.Join(err, d.Close())
	}
	return d, nil
}

// Count returns the number of cards, which is 0 if the driver does not work. [Open] then says why.
func Count() int {
	if _, err := nvidia.OpenDriver(); err != nil {
		return 0
	}
	count, _ := cu.NumDevices()
	return count
}

func (d *Device) identify() (err error) {
	if d.driver, err = nvidia.OpenDriver(); err != nil {
		return err
	}
	if count, err := cu.NumDevices(); err != nil {
		return fmt.Errorf("cannot count the GPUs: %w", err)
	} else if d.Ordinal >= count {
		return fmt.Errorf("there is no cuda:%d; the last GPU here is cuda:%d", d.Ordinal, count-1)
	}
	card := cu.Device(d.Ordinal)
	attributes, err := card.Attributes(cu.ComputeCapabilityMajor, cu.ComputeCapabilityMinor, cu.MultiprocessorCount)
	if err == nil {
		d.capability, d.processors = 10*attributes[0]+attributes[1], attributes[2]
		d.name, err = card.Name()
	}
	switch {
	case err != nil:
		return fmt.Errorf("cannot query cuda:%d: %w", d.Ordinal, err)
	case !d.supports(kernels.FP16):
		return fmt.Errorf("%s is too old: it has compute capability %.1f, and tolk needs 7.0",
			d.name, float64(d.capability)/10)
	case d.precision == "" && d.supports(kernels.BF16):
		d.precision = kernels.BF16
	case d.precision == "":
		d.precision = kernels.FP16
	case !d.supports(d.precision):
		return fmt.Errorf("%s cannot compute in %s; choose --precision fp16 or float32", d.name, d.precision)
	}
	return nil
}

// Precisions lists those that the card computes in.
func (d *Device) Precisions() (names []string) {
	for _, p := range kernels.Precisions {
		if d.supports(p) {
			names = append(names, string(p))
		}
	}
	return names
}

func (d *Device) supports(p kernels.Precision) bool {
	return d.capability >= kernels.Module{Precision: p}.Capability()
}

func (d *Device) start() (err error) {
	undisturbed.Lock()
	defer undisturbed.Unlock()
	available, _, err := cu.MemInfo()
	if err != nil {
		return err
	}
	d.graphs = newGraphCache(d.driver.Version, available)
	if err := d.startBranches(); err != nil {
		return err
	}
	d.cleanups = append(d.cleanups, func() error { return d.dropGraphs(nil) })
	if err := errors.Join(d.own(&d.frame, frameBytes), d.startUploads()); err != nil {
		return err
	}
	return d.multiplyOnce()
}

// multiplyOnce multiplies some of the frame's zeros, so that whatever cuBLASLt does on first use is not
// done during a capture.
func (d *Device) multiplyOnce() error {
	zeros := matrix{start: d.frame, rows: rowGrain, cols: rowGrain, stride: rowGrain, size: d.SizeOf(kernel.Activation)}
	result := zeros.rowRange(rowGrain, 2*rowGrain)
	p := d.lower(nil).describe(zeros, zeros, result, false)
	if err := d.multiplier.Prepare(p); err != nil {
		return err
	}
	return d.multiplier.Start(p)
}

func (d *Device) ownStream() (cu.Stream, error) {
	stream, err := cu.MakeStream(cu.NonBlocking)
	if err == nil {
		d.cleanups = append(d.cleanups, stream.Destroy)
	}
	return stream, err
}

func (d *Device) ownEvent(event *cu.Event) (err error) {
	if *event, err = cu.MakeEvent(cu.DisableTiming); err == nil {
		d.cleanups = append(d.cleanups, func() error { return cu.DestroyEvent(event) })
	}
	return err
}

func handleOf(s cu.Stream) nvidia.Handle { return nvidia.Handle(unsafe.Pointer(s.C())) }

var errClosed = errors.New("the device is closed")

// do calls the driver, with the device locked.
func (d *Device) do(work func() error) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.closed {
		return errClosed
	}
	return d.inContext(work)
}

// inContext calls the driver without the lock.
func (d *Device) inContext(work func() error) error {
	if err := d.onThread(work); err != nil {
		return fmt.Errorf("cuda:%d: %w", d.Ordinal, err)
	}
	return nil
}

// onThread binds the context to the caller's own thread, which costs far less than a hand-over to another.
func (d *Device) onThread(work func() error) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := cu.SetCurrentContext(d.context); err != nil {
		return err
	}
	return work()
}

// Name implements [kernel.Device].
func (d *Device) Name() string {
	return fmt.Sprintf("cuda:%d (%s, %s)", d.Ordinal, d.name, d.precision)
}

// Precision implements [kernel.Device].
func (d *Device) Precision() string { return string(d.precision) }

// Software describes the card's generation, the driver and cuBLASLt.
func (d *Device) Software() string {
	return fmt.Sprintf("compute capability %.1f, driver for CUDA %s, cuBLASLt %s from %s",
		float64(d.capability)/10, nvidia.Release(d.driver.Version), d.blas.Version(), d.blas.Path)
}

// Limits implements [kernel.Device].
func (d *Device) Limits() kernel.Limits {
	// What plans do not count: scratch, and the kernels that are yet to be loaded.
	const reserve = 768 << 20
	var available, forGraphs int64
	// A device that cannot say has no memory to offer, and its next call reports why.
	_ = d.do(func() (err error) {
		available, _, err = cu.MemInfo()
		forGraphs = d.graphs.bytesToCome()
		return err
	})
	limits := kernel.Limits{
		Memory: max(available/2, available-reserve-forGraphs), WeightBytes: 4 + d.shadowSize(),
		Lanes:    2, // one batch's search runs on the host while the other's step runs here
		PassRows: 32768, SearchRows: 2560, Overlaps: true,
	}
	// A few coarse levels, so that batches do not change with every byte that another program takes.
	for need := int64(32 << 30); available < need && limits.SearchRows > 40; need /= 4 {
		limits.SearchRows /= 4
	}
	return limits
}

// Close implements [kernel.Device].
func (d *Device) Close() error {
	err := d.do(func() error {
		undisturbed.Lock()
		defer undisturbed.Unlock()
		d.closed = true
		err := cu.Synchronize()
		for _, cleanup := range slices.Backward(d.cleanups) {
			if failed := cleanup(); err == nil {
				err = failed
			}
		}
		return err
	})
	if errors.Is(err, errClosed) {
		return nil
	}
	return err
}
