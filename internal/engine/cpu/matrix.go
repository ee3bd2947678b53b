package cpu

import (
	"unsafe"

	"github.com/tolk-mt/tolk/internal/engine/kernel"
)

// matrix is the real rows of a tensor.
type matrix struct {
	data       []float32
	rows, cols int
}

func (m matrix) row(i int) []float32 { return m.data[i*m.cols:][:m.cols] }

// span returns rows lo to hi as one slice.
func (m matrix) span(lo, hi int) []float32 { return m.data[lo*m.cols : hi*m.cols] }

func (m matrix) slice(lo, hi int) matrix { return matrix{m.span(lo, hi), hi - lo, m.cols} }

// spanOf returns the rows of m in the i-th of the spans.
func (m matrix) spanOf(spans []int32, i int) matrix {
	return m.slice(int(spans[2*i]), int(spans[2*i]+spans[2*i+1]))
}

// view is a matrix inside a wider one.
type view struct {
	data   []float32
	stride int
}

func (m matrix) view(row, column int) view { return view{m.data[row*m.cols+column:], m.cols} }

// elements returns all of a tensor's memory.
func elements(t *kernel.Tensor) []float32 {
	return t.Buffer.(*buffer).data[t.Offset/4:][:t.Size():t.Size()]
}

// Memory returns the elements of a CPU's tensor in place. Weights must not be written through it.
func Memory(t *kernel.Tensor) []float32 { return elements(t) }

// matrix returns the rows of t that the current kernel works on; none if t is nil.
func (p *program) matrix(t *kernel.Tensor) matrix {
	if t == nil {
		return matrix{}
	}
	all := matrix{elements(t), t.Rows, t.Cols}
	if t.Extent != kernel.Fixed && t.Extent == p.window.extent {
		return all.slice(p.window.first, p.window.first+p.frame.Steps[t.Extent][p.window.step])
	}
	return all.slice(0, p.frame.RowsOf(t))
}

func (p *program) ints(t *kernel.Tensor) []int32 {
	data := p.matrix(t).data
	return unsafe.Slice((*int32)(unsafe.Pointer(unsafe.SliceData(data))), len(data))
}

// accumulator returns the rows of an output, ready to be added to.
func (p *program) accumulator(t *kernel.Tensor) matrix {
	m := p.matrix(t)
	if t != nil && !p.frame.AddsTo(t) {
		clear(m.data)
	}
	return m
}
