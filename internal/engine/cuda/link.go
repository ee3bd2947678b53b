//go:build gpu

package cuda

import (
	"errors"
	"fmt"
	"sync"
	"time"

	"gorgonia.org/cu"

	"github.com/tolk-mt/tolk/internal/engine/cuda/nvidia"
	"github.com/tolk-mt/tolk/internal/engine/kernel"
)

// link sums through NCCL, on a stream of its own. The sums stay out of graphs: NCCL has all ranks
// capture together, and each rank's batches fall into buckets of their own.
type link struct {
	device       *Device
	communicator *nvidia.Communicator
	stream       cu.Stream
	// computed is the device's work before a sum, and summed the sums so far.
	computed, summed cu.Event
}

// LinkKind implements [kernel.Linker].
func (d *Device) LinkKind() (string, error) {
	nccl, err := nvidia.OpenNCCL()
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("a GPU in %s with NCCL %s", d.precision, nccl.Version()), nil
}

// NewLinkID implements [kernel.Linker].
func (d *Device) NewLinkID() ([]byte, error) {
	nccl, err := nvidia.OpenNCCL()
	if err != nil {
		return nil, err
	}
	id, err := nccl.NewID()
	return id.Bytes[:], err
}

// Link implements [kernel.Linker].
func (d *Device) Link(id []byte, rank, size int, failed func(error)) (kernel.Link, error) {
	nccl, err := nvidia.OpenNCCL()
	if err != nil {
		return nil, err
	}
	l := &link{device: d}
	err = d.do(func() (err error) {
		if l.stream, err = d.ownStream(); err != nil {
			return err
		}
		if l.communicator, err = nccl.Join(nvidia.ID{Bytes: [128]byte(id)}, rank, size); err != nil {
			return fmt.Errorf("%w; give each rank a GPU of its own, and set NCCL_DEBUG=INFO to learn more", err)
		}
		stop := make(chan struct{})
		var watcher sync.WaitGroup
		watcher.Go(func() { l.watch(stop, failed) })
		d.cleanups = append(d.cleanups, func() error {
			close(stop)
			watcher.Wait()
			return l.communicator.Close()
		})
		return errors.Join(d.ownEvent(&l.computed), d.ownEvent(&l.summed))
	})
	if err != nil {
		return nil, err
	}
	return l, l.try(rank, size)
}

// watch looks for faults that no call would report, since the host may be waiting for the device or for orders.
func (l *link) watch(stop <-chan struct{}, failed func(error)) {
	for tick := time.Tick(time.Second); ; {
		select {
		case <-stop:
			return
		case <-tick:
		}
		err := l.device.inContext(func() error {
			if err := l.stream.Query(); err != nil && !errors.Is(err, cu.NotReady) {
				return err
			}
			return l.communicator.Fault()
		})
		if err != nil {
			l.abort(err)
			failed(err)
			return
		}
	}
}

// abort frees the card of sums that would never end, and fails the device, so that nothing is made of them.
func (l *link) abort(fault error) {
	d, aborted := l.device, make(chan struct{})
	go func() { // the device's lock may be held by a caller who waits for such a sum
		d.mu.Lock()
		defer d.mu.Unlock()
		d.failure = fault
	}()
	go func() {
		defer close(aborted)
		_ = d.inContext(l.communicator.Abort) // the fault says more than its error would
	}()
	select {
	case <-aborted:
	case <-time.After(5 * time.Second): // NCCL before 2.19 can hang here
	}
}

// try checks one sum. It is large, so that NCCL takes its memory before a learner measures what is free.
func (l *link) try(rank, size int) error {
	values := make([]float32, 1<<20)
	for i := range values {
		values[i] = float32(rank + i%7)
	}
	t, err := kernel.NewTensor(l.device, kernel.Layout{Rows: 1, Cols: len(values), Type: kernel.Float})
	if err != nil {
		return err
	}
	defer t.Buffer.Free()
	host := kernel.Bytes(values)
	if err := errors.Join(l.device.Upload(t, host), l.StartSum(t), l.Await(), l.device.Download(t, host)); err != nil {
		return err
	}
	for i, sum := range values {
		if sum != float32(size*(size-1)/2+size*(i%7)) {
			return fmt.Errorf("%s got a wrong sum from the other GPUs; try NCCL_P2P_DISABLE=1", l.device.Name())
		}
	}
	return nil
}

// StartSum implements [kernel.Link].
func (l *link) StartSum(tensors ...*kernel.Tensor) error {
	ranges := make([]nvidia.Floats, len(tensors))
	for i, t := range tensors {
		ranges[i] = nvidia.Floats{Start: nvidia.Handle(addressOf(t)), Count: t.Size()}
	}
	return l.start(func(stream nvidia.Handle) error { return l.communicator.StartSum(stream, ranges) })
}

// StartAssembly gives all ranks, by the next Await, the elements from bounds[r] up to bounds[r+1] that rank r has.
func (l *link) StartAssembly(t *kernel.Tensor, bounds []int) error {
	addresses := make([]nvidia.Handle, len(bounds))
	for i, element := range bounds {
		addresses[i] = nvidia.Handle(addressOf(t).plus(element * l.device.SizeOf(t.Type)))
	}
	return l.start(func(stream nvidia.Handle) error { return l.communicator.StartAssembly(stream, addresses) })
}

// start puts an exchange on the link's stream, after the device's work so far.
func (l *link) start(exchange func(stream nvidia.Handle) error) error {
	d := l.device
	return d.do(func() error {
		if err := errors.Join(d.flush(), l.computed.Record(d.stream), l.stream.Wait(l.computed, 0)); err != nil {
			return err
		}
		return exchange(handleOf(l.stream))
	})
}

// Await implements [kernel.Link]. The host does not wait.
func (l *link) Await() error {
	return l.device.do(func() error { return errors.Join(l.summed.Record(l.stream), l.device.stream.Wait(l.summed, 0)) })
}
