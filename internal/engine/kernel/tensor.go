// Package kernel is the contract between the planner and the devices: tensors, the kernels that
// read and write them, and the [Device] that runs a list of kernels.
//
// Every tensor is a dense row-major matrix. Its row count is a capacity; how many rows are real in
// one run comes from the run's [Frame]. A kernel reads and writes real rows only, and its results
// depend on nothing but its operands: not on the thread count, nor on a row's neighbours.
package kernel

import (
	"fmt"
	"math/bits"
)

// Type says what a tensor's elements are. On the host they are all four bytes wide.
type Type int

const (
	// Activation is a real number in the device's working precision.
	Activation Type = iota
	// Float is a float32 on every device: gradients of weights, statistics, optimizer state.
	Float
	// Weight is a float32 of which a device may keep further copies in the form its products read.
	Weight
	// Int is an int32.
	Int
)

// Extent names a row count that varies from run to run, such as the source tokens of a batch.
type Extent int

// Fixed is the extent of tensors whose rows are all real.
const Fixed Extent = 0

// Layout is a tensor's shape and type.
type Layout struct {
	Rows, Cols int
	Type       Type
	Extent     Extent
}

// Size returns the number of elements at capacity.
func (l Layout) Size() int { return l.Rows * l.Cols }

// With returns a layout with the same rows and other columns.
func (l Layout) With(cols int, t Type) Layout { return Layout{l.Rows, cols, t, l.Extent} }

func (l Layout) String() string { return fmt.Sprintf("[%d, %d]", l.Rows, l.Cols) }

// Tensor is a matrix in device memory. The planner fills in where it lies.
type Tensor struct {
	Layout
	Buffer Buffer
	Offset int // bytes into Buffer
	// Accumulate makes the kernel that writes this tensor add to what its memory already holds.
	Accumulate bool
	// Opens marks the first use of a total in a run; see [Frame.Afresh].
	Opens bool
}

// Part returns the rows × cols matrix that starts at the given element of a Float or Weight tensor.
func (t *Tensor) Part(element, rows, cols int) *Tensor {
	return &Tensor{Layout: Layout{Rows: rows, Cols: cols, Type: t.Type}, Buffer: t.Buffer, Offset: t.Offset + 4*element}
}

// Frame holds what varies between runs of one program, other than the contents of its tensors.
type Frame struct {
	// Rows is the number of real rows of each extent.
	Rows []int
	// Steps is, for each extent that a [Loop] runs over, the rows of each time step. They never grow.
	Steps [][]int
	// Shared says that other programs are running too, so that this one should keep to one lane.
	Shared bool
	// Afresh starts the totals from zero, which spares clearing them and reading the zeros.
	Afresh bool
}

// Discards reports whether what t's memory holds counts as zero in this run.
func (f *Frame) Discards(t *Tensor) bool { return f.Afresh && t.Opens }

// AddsTo reports whether the kernel that writes t adds to what its memory holds in this run.
func (f *Frame) AddsTo(t *Tensor) bool { return t.Accumulate && !f.Discards(t) }

// RowsOf returns the number of real rows of t.
func (f *Frame) RowsOf(t *Tensor) int {
	if t.Extent == Fixed {
		return t.Rows
	}
	return f.Rows[t.Extent]
}

// Bucket rounds n up to a multiple of grain, and beyond that to one of perOctave values between two powers of two.
func Bucket(n, grain, perOctave int) int {
	n = max(n, 1)
	step := max(grain, 1<<(bits.Len(uint(n))-1)/perOctave)
	return (n + step - 1) / step * step
}

// RowGrain keeps the rows of products a multiple of what tensor cores take.
const RowGrain = 32

// PaddedRows returns the rows that a device may compute for so many real ones, if the capacity has them.
// That adds 2% on average, and at most 6%, to 512 rows or more. Where a capacity is such a number itself,
// it has no effect on the rounding of results.
func PaddedRows(rows int) int { return Bucket(rows, RowGrain, 16) }
