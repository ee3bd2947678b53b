//go:build gpu

package cuda

import (
	"cmp"
	"slices"

	"github.com/tolk-mt/tolk/internal/engine/cuda/kernels"
	"github.com/tolk-mt/tolk/internal/engine/kernel"
)

// body is the kernels of a loop, ordered so that the row-wise ones take the fewest launches.
type body struct {
	device *Device
	extent kernel.Extent
	// head and tail are the row-wise kernels that begin and end a step, and levels all that lies between.
	head, tail []kernel.Kernel
	levels     []level

	stage stageLayout
	// entering lists the staged tensors that come from outside the loop. Leaving lists those that a
	// kernel writes on the stage alone, and written all time-major ones that the loop writes.
	entering, leaving, written []*kernel.Tensor
}

// level is a [wave] before its row-wise kernels are compiled.
type level struct{ kernels, rowWise []kernel.Kernel }

// stageLayout gives, for the address of each staged tensor, the bytes of one row of all before it.
type stageLayout struct {
	offsets  map[pointer]int
	rowBytes int
}

func (d *Device) newBody(k *kernel.Loop) *body {
	b := &body{device: d, extent: k.Extent, stage: stageLayout{offsets: map[pointer]int{}}}
	b.arrange(k.Body)
	for _, each := range b.levels {
		for _, staged := range each.kernels {
			b.addToStage(staged)
		}
	}
	for _, each := range k.Body {
		b.noteTransfers(each)
	}
	return b
}

// arrange runs each kernel as early as it can. Row-wise kernels get even ranks, and the others odd ones.
func (b *body) arrange(list []kernel.Kernel) {
	ranks := make([]int, len(list))
	for i, k := range list {
		_, rowWise := b.rowWise(k)
		for earlier := range i {
			if conflict(b.device.accessesOf(list[earlier]), b.device.accessesOf(k)) {
				ranks[i] = max(ranks[i], ranks[earlier]+ranks[earlier]%2)
			}
		}
		ranks[i] += number(!rowWise)
	}
	ofRank := func(rank int) (found []kernel.Kernel) {
		for i, k := range list {
			if ranks[i] == rank {
				found = append(found, k)
			}
		}
		return found
	}
	b.head = ofRank(0)
	for rank := 1; rank <= slices.Max(ranks); rank += 2 {
		others := ofRank(rank)
		// Two products can be one launch if all their operands lie in the order of their weights.
		slices.SortStableFunc(others, func(x, y kernel.Kernel) int { return cmp.Compare(weightsOf(x), weightsOf(y)) })
		b.levels = append(b.levels, level{others, ofRank(rank + 1)})
	}
	if len(b.levels) > 0 {
		last := &b.levels[len(b.levels)-1]
		b.tail, last.rowWise = last.rowWise, nil
	}
}

func weightsOf(k kernel.Kernel) int {
	if product, ok := k.(*kernel.Product); ok {
		return product.B.Offset
	}
	return 0
}

func (b *body) addToStage(k kernel.Kernel) {
	// With at least rowGrain rows, this starts every tensor on a boundary that suits any product.
	const rowAlignment = 256 / rowGrain
	for _, o := range kernel.Operands(k) {
		t := o.Tensor()
		if t.Extent != b.extent {
			continue
		}
		if !b.isStaged(t) {
			b.stage.offsets[addressOf(t)] = b.stage.rowBytes
			b.stage.rowBytes += roundUp(t.Cols*b.device.SizeOf(t.Type), rowAlignment)
		}
		if o.Writes {
			b.leaving = appendOnce(b.leaving, t)
		}
	}
}

func (b *body) isStaged(t *kernel.Tensor) bool {
	_, staged := b.stage.offsets[addressOf(t)]
	return staged
}

// noteTransfers takes the kernels in their first order.
func (b *body) noteTransfers(k kernel.Kernel) {
	_, rowWise := b.rowWise(k)
	for _, o := range kernel.Operands(k) {
		t := o.Tensor()
		if t.Extent != b.extent {
			continue
		}
		if !rowWise && (o.Reads || t.Accumulate) && !holds(b.written, t) {
			b.entering = appendOnce(b.entering, t)
		}
		if o.Writes {
			b.written = appendOnce(b.written, t)
		}
	}
}

// holds reports whether a list has a tensor in the memory of t.
func holds(list []*kernel.Tensor, t *kernel.Tensor) bool {
	return slices.ContainsFunc(list, func(other *kernel.Tensor) bool { return addressOf(other) == addressOf(t) })
}

func appendOnce(list []*kernel.Tensor, t *kernel.Tensor) []*kernel.Tensor {
	if holds(list, t) {
		return list
	}
	return append(list, t)
}

// turn returns the operations that end one step, and then those that begin the next.
func (b *body) turn() []rowOperation {
	all := b.operations(b.tail)
	for _, t := range b.leaving {
		all = append(all, copyRows(location{tensor: t, onStage: true}, location{tensor: t, inTensor: true}))
	}
	for i := range all {
		all[i].ending = true
	}
	for _, t := range b.entering {
		all = append(all, copyRows(location{tensor: t, inTensor: true}, location{tensor: t, onStage: true}))
	}
	return append(all, b.operations(b.head)...)
}

// padding returns the operations that zero a step of the activations which the loop writes.
func (b *body) padding() (all []rowOperation) {
	for _, t := range b.written {
		if t.Type == kernel.Activation {
			all = append(all, copyRows(location{}, location{tensor: t, inTensor: true}))
		}
	}
	return all
}

func copyRows(from, to location) rowOperation {
	o := rowOperation{code: kernels.RowSum, cols: to.tensor.Cols, reads: []location{from}, writes: []location{to}}
	if to.tensor.Type != kernel.Activation {
		o.code = kernels.RowCopyWords
	}
	return o
}

func (b *body) operations(list []kernel.Kernel) []rowOperation {
	all := make([]rowOperation, len(list))
	for i, k := range list {
		all[i], _ = b.rowWise(k)
	}
	return all
}

// rowWise describes a kernel, if a thread can do its part of it without any other thread's.
func (b *body) rowWise(k kernel.Kernel) (o rowOperation, ok bool) {
	describe := func(code int, shape *kernel.Tensor, reads, writes []location) (rowOperation, bool) {
		ok := shape.Extent == b.extent && shape.Type == kernel.Activation
		return rowOperation{code: code, cols: shape.Cols, reads: reads, writes: writes}, ok
	}
	switch k := k.(type) {
	case *kernel.Carry:
		terms := []location{shifted(k.Initial, kernels.ShiftInitial), shifted(k.State, -1)}
		return describe(kernels.RowSum, k.Previous, terms, b.writes(k.Previous))
	case *kernel.CarryGrad:
		terms := append(b.reads(k.DOutput), shifted(k.DPrevious, 1))
		return describe(kernels.RowSum, k.DState, terms, b.writes(k.DState))
	case *kernel.Sum:
		return describe(kernels.RowSum, k.Y, b.reads(k.A, k.B), b.writes(k.Y))
	case *kernel.Residual:
		o, ok = describe(kernels.RowResidual, k.Y, b.reads(k.X, k.Branch, k.Keys), b.writes(k.Y))
		o.dropout = k.Dropout
		return o, ok
	case *kernel.GRU:
		return describe(kernels.RowGRU, k.Y, b.reads(k.X, k.H, k.State), b.writes(k.Y, k.Gates))
	case *kernel.GRUGrad:
		return describe(kernels.RowGRUGrad, k.DY, b.reads(k.H, k.State, k.Gates, k.DY), b.writes(k.DX, k.DH, k.DState))
	case *kernel.LSTM:
		return describe(kernels.RowLSTM, k.Y, b.reads(k.X, k.H, k.Cell), b.writes(k.Y, k.NextCell, k.Gates))
	case *kernel.LSTMGrad:
		reads := b.reads(k.Cell, k.NextCell, k.Gates, k.DY, k.DNextCell)
		return describe(kernels.RowLSTMGrad, k.DY, reads, b.writes(k.DGates, k.DCell))
	}
	return o, false
}

// reads takes from the stage what is written there alone, since that reaches its tensor only as the step ends.
func (b *body) reads(tensors ...*kernel.Tensor) []location {
	locations := make([]location, len(tensors))
	for i, t := range tensors {
		if t != nil {
			onStage := holds(b.leaving, t)
			locations[i] = location{tensor: t, onStage: onStage, inTensor: !onStage}
		}
	}
	return locations
}

func shifted(t *kernel.Tensor, shift int) location {
	return location{tensor: t, inTensor: true, shift: shift}
}

func (b *body) writes(tensors ...*kernel.Tensor) (locations []location) {
	for _, t := range tensors {
		locations = append(locations, location{tensor: t, inTensor: true, onStage: b.isStaged(t)})
	}
	return locations
}
