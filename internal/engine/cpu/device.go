// Package cpu runs kernels on the host's cores, in Go over the primitives of package vec.
//
// Results do not depend on the number of threads: work is divided so that each output element is
// computed by one task in one order, and where tasks must be summed, their bounds come from the
// shapes alone.
package cpu

import (
	"fmt"
	"runtime"

	"github.com/tolk-mt/tolk/internal/engine/cpu/vec"
	"github.com/tolk-mt/tolk/internal/engine/kernel"
)

// Device is the CPU as a [kernel.Device].
type Device struct {
	arithmetic
	pool *pool
}

// New returns a float32 device with the given number of threads, or with all cores if that is 0.
func New(threads int) *Device { return NewWith(vec.Best(), Float32, threads) }

// NewWith is [New] on a particular set of primitives, in a precision that it has.
func NewWith(primitives *vec.Set, precision Precision, threads int) *Device {
	if threads <= 0 {
		threads = runtime.GOMAXPROCS(0)
	}
	return &Device{arithmetic{primitives, precision}, newPool(threads)}
}

// Name implements [kernel.Device].
func (d *Device) Name() string {
	threads := fmt.Sprint(d.pool.size(), " threads")
	if d.pool.size() == 1 {
		threads = "1 thread"
	}
	return fmt.Sprintf("cpu (%s, %s, %s)", d.vec.Name, threads, d.precision)
}

// Precision implements [kernel.Device].
func (d *Device) Precision() string { return string(d.precision) }

// Limits implements [kernel.Device].
func (d *Device) Limits() kernel.Limits {
	return kernel.Limits{
		Memory:           availableMemory(),
		SharesHostMemory: true,
		WeightBytes:      3 * 4, // the weight, and its packed copy for each direction of a pass
		Lanes:            d.pool.size(),
		PassRows:         5120,
		SearchRows:       120,
	}
}

// SizeOf implements [kernel.Device].
func (d *Device) SizeOf(kernel.Type) int { return 4 }

// Upload implements [kernel.Device].
func (d *Device) Upload(t *kernel.Tensor, host []byte) error {
	if b := t.Buffer.(*buffer); b.onlyPacked {
		b.packed[keyOf(t, true)].packAll(host)
		return nil
	}
	copy(kernel.Bytes(elements(t))[:len(host)], host)
	touch(t)
	return nil
}

// Download implements [kernel.Device].
func (d *Device) Download(t *kernel.Tensor, host []byte) error {
	copy(host, kernel.Bytes(elements(t))[:len(host)])
	return nil
}

// Close implements [kernel.Device].
func (d *Device) Close() error {
	d.pool.close()
	return nil
}
