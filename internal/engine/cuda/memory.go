//go:build gpu

package cuda

import (
	"errors"
	"fmt"
	"unsafe"

	"gorgonia.org/cu"

	"github.com/tolk-mt/tolk/internal/engine/cuda/kernels"
	"github.com/tolk-mt/tolk/internal/engine/kernel"
)

// pointer is an address on the device; 0 for none.
type pointer uint64

func (p pointer) plus(bytes int) pointer { return p + pointer(bytes) }

// buffer is device memory. That of weights has a shadow in the working precision, which products read.
type buffer struct {
	device       *Device
	data, shadow pointer
}

// SizeOf implements [kernel.Device].
func (d *Device) SizeOf(t kernel.Type) int {
	if t == kernel.Activation && d.precision != kernels.Float32 {
		return 2
	}
	return 4
}

// shadowSize returns the bytes of a weight's shadow, which it has only in half precision.
func (d *Device) shadowSize() int { return d.SizeOf(kernel.Activation) % 4 }

// Alloc implements [kernel.Device].
func (d *Device) Alloc(bytes int, weights bool) (kernel.Buffer, error) {
	b := &buffer{device: d}
	err := d.do(func() (err error) {
		undisturbed.Lock()
		defer undisturbed.Unlock()
		if b.data, err = d.allocate(bytes); err == nil && weights && d.shadowSize() > 0 {
			b.shadow, err = d.allocate(bytes / 2)
		}
		return err
	})
	if err != nil {
		b.Free()
		return nil, err
	}
	return b, nil
}

func (d *Device) allocate(bytes int) (pointer, error) {
	bytes = max(bytes, 1)
	address, err := cu.MemAlloc(int64(bytes))
	if errors.Is(err, cu.OutOfMemory) {
		return 0, fmt.Errorf("%s has no room for %d MiB more; "+
			"stop the other programs that nvidia-smi shows, or choose a smaller model or batch", d.name, bytes>>20)
	} else if err != nil {
		return 0, err
	}
	return pointer(address), cu.MemsetD8Async(address, 0, int64(bytes), d.stream)
}

// own allocates memory that lasts as long as the device.
func (d *Device) own(p *pointer, bytes int) (err error) {
	*p, err = d.allocate(bytes)
	address := *p
	d.cleanups = append(d.cleanups, func() error { return free(address) })
	return err
}

// ownPinned allocates host memory that the device can copy to and from while the host goes on.
func (d *Device) ownPinned(bytes int) ([]byte, error) {
	var memory unsafe.Pointer
	if err := d.driver.Check(d.driver.AllocPinned(&memory, uint64(bytes))); err != nil {
		return nil, fmt.Errorf("cannot pin %d MiB of host memory: %w", bytes>>20, err)
	}
	d.cleanups = append(d.cleanups, func() error { return cu.MemFreeHost(memory) })
	return unsafe.Slice((*byte)(memory), bytes), nil
}

func free(p pointer) error {
	if p == 0 {
		return nil
	}
	return cu.MemFree(cu.DevicePtr(p))
}

// Free waits for the work that may use the buffer. A fault in that work shows at the device's next call.
func (b *buffer) Free() {
	_ = b.device.do(func() error {
		err := errors.Join(b.device.flush(), b.device.stream.Synchronize())
		undisturbed.Lock()
		defer undisturbed.Unlock()
		err = errors.Join(err, free(b.data), free(b.shadow))
		b.data, b.shadow = 0, 0
		return err
	})
}

// addressOf returns where a tensor starts.
func addressOf(t *kernel.Tensor) pointer {
	if t == nil {
		return 0
	}
	return t.Buffer.(*buffer).data.plus(t.Offset)
}

// shadowOf returns where a tensor's shadow starts, if it has one.
func shadowOf(t *kernel.Tensor) pointer {
	if shadow := t.Buffer.(*buffer).shadow; shadow != 0 {
		return shadow.plus(t.Offset / 2)
	}
	return 0
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

func roundUp(a, b int) int { return ceilDiv(a, b) * b }

// number is 1 for true and 0 for false.
func number(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
