//go:build gpu

package cuda

import (
	"errors"
	"fmt"
	"unsafe"

	"gorgonia.org/cu"

	"github.com/tolk-mt/tolk/internal/engine/cuda/nvidia"
)

// branch is what the launches of one branch of a graph have to themselves. The stream of any but the
// main one serves only in captures.
type branch struct {
	stream     cu.Stream
	multiplier *nvidia.Multiplier
	tickets    pointer
	// scratch serves one kernel at a time.
	scratch      pointer
	scratchBytes int
}

func (d *Device) startBranches() (err error) {
	for i := range d.branches {
		b := &d.branches[i]
		if b.stream, err = d.ownStream(); err != nil {
			return err
		}
		d.stream = d.branches[mainBranch].stream
		var workspace pointer
		if err := errors.Join(d.own(&workspace, nvidia.WorkspaceBytes), d.own(&b.tickets, 4*maxTickets)); err != nil {
			return err
		}
		if i != mainBranch {
			b.multiplier = d.multiplier.On(nvidia.Handle(workspace), handleOf(b.stream))
			continue
		}
		if d.multiplier, err = d.blas.NewMultiplier(nvidia.Handle(workspace), handleOf(b.stream)); err != nil {
			return err
		}
		b.multiplier = d.multiplier
		d.cleanups = append(d.cleanups, d.multiplier.Close)
	}
	return nil
}

// growScratch gives each branch at least so many bytes, and reports whether any got new memory. The
// old memory stays for the graphs that hold its address; growing by half or more bounds its sum.
func (d *Device) growScratch(bytes [branchCount]int) (moved bool, err error) {
	for i := range d.branches {
		b := &d.branches[i]
		if bytes[i] <= b.scratchBytes {
			continue
		}
		size := max(bytes[i], b.scratchBytes+b.scratchBytes/2)
		var scratch pointer
		undisturbed.Lock()
		err = d.own(&scratch, size)
		undisturbed.Unlock()
		if err != nil {
			return false, err
		}
		b.scratch, b.scratchBytes, moved = scratch, size, true
	}
	return moved, nil
}

// launchOnBranches gives each launch to the stream of its branch, during a capture.
func (d *Device) launchOnBranches(launches []launch) (err error) {
	for _, l := range launches {
		b := &d.branches[l.branch]
		switch {
		case l.records > 0:
			err = d.events[l.records-1].Record(b.stream)
		case l.awaits > 0:
			err = b.stream.Wait(*d.events[l.awaits-1], 0)
		default:
			err = d.launchOn(b, l)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// launchInOrder gives all launches to the main stream.
func (d *Device) launchInOrder(launches []launch) error {
	for _, l := range launches {
		if l.isOrder() {
			continue
		}
		if err := d.timed(l, func() error { return d.launchOn(&d.branches[mainBranch], l) }); err != nil {
			return err
		}
	}
	return nil
}

func (d *Device) launchOn(b *branch, l launch) error {
	if l.product != nil {
		if err := b.multiplier.Start(*l.product); err != nil {
			return fmt.Errorf("%w, in %+v", err, l.product.Shape)
		}
		return nil
	}
	args := make([]unsafe.Pointer, len(l.args))
	for i := range l.args {
		args[i] = unsafe.Pointer(&l.args[i])
	}
	function, threads := d.functions[l.functionKey], l.module.Threads()
	if err := function.Launch(l.grid.x, l.grid.y, 1, threads, 1, 1, 0, b.stream, args); err != nil {
		return fmt.Errorf("%w, in kernel %s", err, l.name)
	}
	return nil
}
