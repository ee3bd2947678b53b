//go:build gpu

package cuda

import (
	"math"
	"slices"
	"unsafe"

	"github.com/tolk-mt/tolk/internal/engine/cuda/kernels"
	"github.com/tolk-mt/tolk/internal/engine/kernel"
)

// rowOperation is a cell, a dropout, a sum or a copy, on the rows of one step of a loop. Operations that
// share a tensor form a chain, through which each thread takes its own columns of one row. A launch
// runs several chains; see chains.cuh.
type rowOperation struct {
	code          int
	cols          int
	dropout       kernel.Dropout
	reads, writes []location
	// ending says that it belongs to the step which a turn leaves.
	ending bool
}

// location is where an operation finds a tensor's rows. A result may go to both places.
type location struct {
	tensor            *kernel.Tensor // nil for zeros
	inTensor, onStage bool
	shift             int // in steps, or kernels.ShiftInitial
}

func (a location) overlaps(b location) bool {
	return addressOf(a.tensor) == addressOf(b.tensor) && (a.inTensor && b.inTensor || a.onStage && b.onStage)
}

func (o rowOperation) touches(l location) bool {
	return slices.ContainsFunc(o.reads, l.overlaps) || slices.ContainsFunc(o.writes, l.overlaps)
}

func (o rowOperation) conflicts(other rowOperation) bool {
	return slices.ContainsFunc(o.writes, other.touches) || slices.ContainsFunc(other.writes, o.touches)
}

// chainsOf parts operations into the groups that share nothing, and keeps their order.
func chainsOf(operations []rowOperation) (chains [][]rowOperation) {
	group := make([]int, len(operations)) // the first operation of each one's chain
	for i, o := range operations {
		group[i] = i
		for earlier := range i {
			if !o.conflicts(operations[earlier]) {
				continue
			}
			kept, merged := min(group[i], group[earlier]), max(group[i], group[earlier])
			for j := range group[:i+1] {
				if group[j] == merged {
					group[j] = kept
				}
			}
		}
	}
	chains = make([][]rowOperation, len(operations))
	for i, o := range operations {
		chains[group[i]] = append(chains[group[i]], o)
	}
	return slices.DeleteFunc(chains, func(chain []rowOperation) bool { return chain == nil })
}

// rowLaunch is a table of chains on the device.
type rowLaunch struct {
	module kernels.Module
	table  pointer
	chains int
	across int // threads to a row, in the widest chain
}

// These are the Chain, Instruction and Operand of chains.cuh.
type (
	chain struct {
		length, across int64
		instructions   [kernels.ChainLength]instruction
	}
	instruction struct {
		code, ending, units, site, threshold, keepScale int32
		operands                                        [kernels.RowReads + kernels.RowWrites]operand
	}
	operand struct {
		tensor                  pointer
		offset, rowBytes, shift int64
	}
)

func (lp *loop) newRowLaunches(operations []rowOperation) (launches []rowLaunch, err error) {
	for part := range slices.Chunk(operations, kernels.ChainLength) {
		r := rowLaunch{module: lp.moduleFor(part)}
		var table []chain
		for _, operations := range chainsOf(part) {
			c := lp.encode(operations, r.module.Lanes)
			table, r.across = append(table, c), max(r.across, int(c.across))
		}
		r.chains = len(table)
		content := unsafe.Slice((*byte)(unsafe.Pointer(&table[0])), len(table)*int(unsafe.Sizeof(chain{})))
		if r.table, err = lp.addTable(content); err != nil {
			return nil, err
		}
		launches = append(launches, r)
	}
	return launches, nil
}

func (lp *loop) addTable(content []byte) (pointer, error) {
	undisturbed.Lock()
	table, err := lp.device.allocate(len(content))
	undisturbed.Unlock()
	lp.tables = append(lp.tables, table)
	if err != nil {
		return 0, err
	}
	return table, lp.device.post(table, kernels.DeliverWords, content, len(content)/4)
}

func (lp *loop) moduleFor(operations []rowOperation) kernels.Module {
	var args []any
	for _, o := range operations {
		if o.code == kernels.RowCopyWords {
			continue
		}
		args = append(args, columns(o.cols))
		for _, l := range slices.Concat(o.reads, o.writes) {
			if l.tensor != nil && l.tensor.Type == kernel.Activation {
				args = append(args, vectors(addressOf(l.tensor)))
			}
		}
	}
	return lp.device.general(args)
}

// encode has as many threads share a row as divide the units of every operation, so that each thread
// meets the same columns of a tensor in all of them.
func (lp *loop) encode(operations []rowOperation, lanes int) chain {
	c := chain{length: int64(len(operations))}
	for i, o := range operations {
		units := o.cols / lanes
		if o.code == kernels.RowCopyWords {
			units = o.cols
		}
		c.across = commonDivisor(c.across, int64(units))
		in := instruction{
			code: int32(o.code), ending: int32(number(o.ending)), units: int32(units),
			site: int32(o.dropout.Site), threshold: int32(o.dropout.Threshold()),
			keepScale: int32(math.Float32bits(o.dropout.Scale())),
		}
		var locations [len(in.operands)]location
		copy(locations[:kernels.RowReads], o.reads)
		copy(locations[kernels.RowReads:], o.writes)
		for j, l := range locations {
			in.operands[j] = lp.encodeLocation(l)
		}
		c.instructions[i] = in
	}
	return c
}

func (lp *loop) encodeLocation(l location) operand {
	o := operand{offset: -1, shift: int64(l.shift)}
	if l.tensor == nil {
		return o
	}
	o.rowBytes = int64(l.tensor.Cols * lp.device.SizeOf(l.tensor.Type))
	if l.inTensor {
		o.tensor = addressOf(l.tensor)
	}
	if l.onStage {
		o.offset = int64(lp.stage.offsets[addressOf(l.tensor)])
	}
	return o
}

func commonDivisor(a, b int64) int64 {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}
