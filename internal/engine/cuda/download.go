//go:build gpu

package cuda

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"unsafe"

	"gorgonia.org/cu"

	"github.com/tolk-mt/tolk/internal/engine/cuda/kernels"
	"github.com/tolk-mt/tolk/internal/engine/kernel"
)

// receiver is pinned memory that copies arrive in. Each waiting caller has one, so that other callers
// can start work meanwhile, and wait for their own.
type receiver struct {
	host    []byte
	arrived cu.Event
}

const receiverBytes = 4 << 20

// receive calls start, which begins copies into pinned memory, and gives use that memory once they have arrived.
func (d *Device) receive(start func(pinned []byte) error, use func(pinned []byte)) error {
	var r *receiver
	err := d.do(func() (err error) {
		if r, err = d.takeReceiver(); err != nil {
			return err
		}
		if err := start(r.host); err != nil {
			return err
		}
		return r.arrived.Record(d.stream)
	})
	if err == nil {
		err = d.inContext(r.arrived.Synchronize)
	}
	if err != nil {
		return err
	}
	use(r.host)
	d.mu.Lock()
	defer d.mu.Unlock()
	d.receivers = append(d.receivers, r)
	return nil
}

func (d *Device) takeReceiver() (r *receiver, err error) {
	if spare := len(d.receivers); spare > 0 {
		r, d.receivers = d.receivers[spare-1], d.receivers[:spare-1]
		return r, nil
	}
	undisturbed.Lock()
	defer undisturbed.Unlock()
	r = &receiver{}
	r.host, err = d.ownPinned(receiverBytes)
	return r, errors.Join(err, d.ownEvent(&r.arrived))
}

func (d *Device) startCopy(pinned []byte, from pointer) error {
	return cu.MemcpyDtoHAsync(unsafe.Pointer(&pinned[0]), cu.DevicePtr(from), int64(len(pinned)), d.stream)
}

// Download implements [kernel.Device].
func (d *Device) Download(t *kernel.Tensor, host []byte) error {
	if len(host) > 4*t.Size() {
		return fmt.Errorf("cannot download %d values from a tensor of %v", len(host)/4, t.Layout)
	}
	size := d.SizeOf(t.Type)
	for from := addressOf(t); len(host) > 0; {
		bytes := min(receiverBytes, len(host)/4*size)
		start := func(pinned []byte) error {
			if err := d.flush(); err != nil {
				return err
			}
			return d.startCopy(pinned[:bytes], from)
		}
		if err := d.receive(start, func(pinned []byte) { d.unpack(host, pinned[:bytes], size) }); err != nil {
			return fmt.Errorf("%w; tolk doctor checks the GPU", err)
		}
		from, host = from.plus(bytes), host[bytes/size*4:]
	}
	return nil
}

// unpack copies elements of the given size into the host's, which have four bytes.
func (d *Device) unpack(host, pinned []byte, size int) {
	if size == 4 {
		copy(host, pinned)
		return
	}
	for i := range len(pinned) / 2 {
		binary.NativeEndian.PutUint32(host[4*i:], widen(binary.NativeEndian.Uint16(pinned[2*i:]), d.precision))
	}
}

// RunAndFetch implements [kernel.Fetcher]. The outputs of a plan are neighbours, so one copy takes them all.
func (d *Device) RunAndFetch(frame *kernel.Frame, programs []kernel.Program, results []kernel.Result) error {
	from, bytes := coveringRange(results)
	if bytes == 0 || bytes > receiverBytes {
		return kernel.RunAndDownload(d, frame, programs, results)
	}
	start := func(pinned []byte) error {
		if err := d.run(frame, programs); err != nil {
			return err
		}
		return d.startCopy(pinned[:bytes], from)
	}
	return d.receive(start, func(pinned []byte) {
		for _, r := range results {
			copy(r.Host, pinned[addressOf(r.Tensor)-from:])
		}
	})
}

// coveringRange returns the least memory that holds all results; none if they lie in several buffers.
func coveringRange(results []kernel.Result) (from pointer, bytes int) {
	from, to := pointer(math.MaxUint64), pointer(0)
	for _, r := range results {
		if r.Tensor.Buffer != results[0].Tensor.Buffer {
			return 0, 0
		}
		from, to = min(from, addressOf(r.Tensor)), max(to, addressOf(r.Tensor).plus(len(r.Host)))
	}
	return from, int(max(from, to) - from)
}

// widen returns the float32 bits of a half-precision number.
func widen(half uint16, p kernels.Precision) uint32 {
	if p == kernels.BF16 {
		return uint32(half) << 16
	}
	sign, magnitude := uint32(half&0x8000)<<16, uint32(half&0x7fff)<<13
	if half&0x7c00 == 0x7c00 { // infinite or NaN
		return sign | magnitude | 0x7f800000
	}
	return sign | math.Float32bits(math.Float32frombits(magnitude)*0x1p112) // the exponents' biases differ by 112
}
