//go:build gpu

package cuda

import (
	"errors"
	"fmt"
	"slices"
	"unsafe"

	"gorgonia.org/cu"

	"github.com/tolk-mt/tolk/internal/engine/cuda/kernels"
	"github.com/tolk-mt/tolk/internal/engine/kernel"
)

// Uploads gather in a parcel of pinned memory. A stream of its own copies the parcel to the device
// while earlier runs compute, and the first kernel of the next run unpacks it.
const (
	parcels     = 4 // and so the number of runs that the host may be ahead
	parcelBytes = 2 << 20
	headerBytes = int(unsafe.Sizeof(header{}))
)

// header and delivery are the Parcel and Delivery of transfer.cuh.
type header struct {
	count      int64
	deliveries [kernels.MaxDeliveries]delivery
}

type delivery struct {
	to                   pointer
	from, elements, kind int64
}

type uploads struct {
	stream cu.Stream
	host   []byte
	ring   pointer
	// cursor is current as the device counts it.
	cursor           pointer
	copied, unpacked [parcels]cu.Event
	current          int
	filled           int          // bytes of the current parcel; 0 until it is begun
	targets          [][2]pointer // what its deliveries write
}

func (d *Device) startUploads() (err error) {
	u := &d.uploads
	if u.stream, err = d.ownStream(); err != nil {
		return err
	}
	u.host, err = d.ownPinned(parcels * parcelBytes)
	err = errors.Join(err, d.own(&u.ring, parcels*parcelBytes), d.own(&u.cursor, 4))
	for i := range parcels {
		err = errors.Join(err, d.ownEvent(&u.copied[i]), d.ownEvent(&u.unpacked[i]))
	}
	// The other stream must not copy into the ring before this one has cleared it.
	return errors.Join(err, d.stream.Synchronize())
}

// Upload implements [kernel.Device].
func (d *Device) Upload(t *kernel.Tensor, host []byte) error {
	elements := len(host) / 4
	if elements > t.Size() {
		return fmt.Errorf("cannot upload %d values to a tensor of %v", elements, t.Layout)
	}
	return d.do(func() error {
		if t.Type != kernel.Activation {
			err := d.post(addressOf(t), kernels.DeliverWords, host, elements)
			if shadow := shadowOf(t); shadow != 0 && err == nil {
				err = d.post(shadow, kernels.DeliverReals, host, elements)
			}
			return err
		}
		err := d.post(addressOf(t), kernels.DeliverReals, host, elements)
		if t.Extent != kernel.Fixed && err == nil { // products read the padding rows too
			err = d.post(addressOf(t).plus(elements*d.SizeOf(t.Type)), kernels.DeliverZeros, nil, t.Size()-elements)
		}
		return err
	})
}

// post adds elements to the parcel, and sends it off whenever it can take no more.
func (d *Device) post(to pointer, kind int64, host []byte, elements int) error {
	u, size := &d.uploads, 4
	if kind != kernels.DeliverWords {
		size = d.SizeOf(kernel.Activation)
	}
	for elements > 0 {
		if err := d.beginParcel(); err != nil {
			return err
		}
		taken := elements
		if host != nil {
			taken = min(elements, (parcelBytes-u.filled)/4)
		}
		end := to.plus(taken * size)
		// Deliveries run at once, so two to one place need two parcels.
		overlaps := slices.ContainsFunc(u.targets, func(t [2]pointer) bool { return t[0] < end && to < t[1] })
		if taken == 0 || overlaps || len(u.targets) == kernels.MaxDeliveries {
			if err := d.flush(); err != nil {
				return err
			}
			continue
		}
		parcel := u.host[u.current*parcelBytes:][:parcelBytes]
		h := (*header)(unsafe.Pointer(&parcel[0]))
		h.deliveries[h.count] = delivery{to, int64(u.filled), int64(taken), kind}
		h.count++
		copied := copy(parcel[u.filled:], host)
		u.filled, u.targets = u.filled+copied, append(u.targets, [2]pointer{to, end})
		to, host, elements = end, host[copied:], elements-taken
	}
	return nil
}

// beginParcel waits, if the host is that far ahead, until the device is done with the parcel's last content.
func (d *Device) beginParcel() error {
	u := &d.uploads
	if d.failure != nil || u.filled > 0 {
		return d.failure
	}
	if err := u.unpacked[u.current].Synchronize(); err != nil {
		return err
	}
	(*header)(unsafe.Pointer(&u.host[u.current*parcelBytes])).count = 0
	u.filled = headerBytes
	return nil
}

// send copies the parcel and then calls start, whose launches must begin with [unpacking].
func (d *Device) send(start func() error) error {
	if err := d.beginParcel(); err != nil {
		return err
	}
	u := &d.uploads
	at := u.current * parcelBytes
	err := errors.Join(
		cu.MemcpyHtoDAsync(cu.DevicePtr(u.ring.plus(at)), unsafe.Pointer(&u.host[at]), int64(u.filled), u.stream),
		u.copied[u.current].Record(u.stream), d.stream.Wait(u.copied[u.current], 0))
	if err == nil {
		err = errors.Join(start(), u.unpacked[u.current].Record(d.stream))
	}
	u.current, u.filled, u.targets, d.failure = (u.current+1)%parcels, 0, u.targets[:0], err
	return err
}

// flush sends what has been posted, with no run behind it.
func (d *Device) flush() error {
	if len(d.uploads.targets) == 0 {
		return d.failure
	}
	return d.runDirectly(nil, [][]section{{unpacking{}}})
}

// unpacking is the section that begins every run.
type unpacking struct{}

func (unpacking) appendKey(key []byte, _ *kernel.Frame) []byte { return appendNumbers(key, 0) }

func (unpacking) lower(l *lowering) {
	u := &l.uploads
	l.call("deliver", blocks(16, 16), u.ring, parcelBytes, parcels, u.cursor, l.tickets)
}
