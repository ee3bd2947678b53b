//go:build gpu

package cuda

import (
	"cmp"
	"errors"

	"github.com/tolk-mt/tolk/internal/engine/cuda/kernels"
	"github.com/tolk-mt/tolk/internal/engine/cuda/nvidia"
	"github.com/tolk-mt/tolk/internal/engine/kernel"
)

var dataTypes = map[kernels.Precision]nvidia.DataType{
	kernels.BF16: nvidia.BFloat16, kernels.FP16: nvidia.Float16, kernels.Float32: nvidia.Float32,
}

// matrix is an operand of a product.
type matrix struct {
	start              pointer
	rows, cols, stride int
	size               int // of an element
	transposed         bool
}

// input returns a tensor in the working precision.
func (l *lowering) input(t *kernel.Tensor, transposed bool) matrix {
	m := matrix{l.at(t), l.rowsOf(t).padded, t.Cols, t.Cols, l.SizeOf(kernel.Activation), transposed}
	if t.Type == kernel.Weight {
		m.start = cmp.Or(shadowOf(t), m.start)
	} else {
		l.reals(t)
	}
	return m
}

func (l *lowering) output(t *kernel.Tensor) matrix {
	return matrix{start: l.at(t), rows: l.rowsOf(t).padded, cols: t.Cols, stride: t.Cols, size: l.SizeOf(t.Type)}
}

// borrowMatrix returns scratch whose rows all start on a cache line.
func (l *lowering) borrowMatrix(rows, cols, size int) matrix {
	stride := roundUp(cols, 64)
	return matrix{start: l.borrow(rows * stride * size), rows: rows, cols: cols, stride: stride, size: size}
}

func (m matrix) t() matrix {
	m.transposed = !m.transposed
	return m
}

// rowRange and colRange cut the matrix as it is stored.
func (m matrix) rowRange(from, to int) matrix {
	m.start, m.rows = m.start.plus(from*m.stride*m.size), to-from
	return m
}

func (m matrix) colRange(from, to int) matrix {
	m.start, m.cols = m.start.plus(from*m.size), to-from
	return m
}

// describe returns c = a·b, or with accumulate c += a·b.
func (l *lowering) describe(a, b, c matrix, accumulate bool) nvidia.Product {
	p := nvidia.Product{A: nvidia.Handle(a.start), B: nvidia.Handle(b.start), C: nvidia.Handle(c.start), Alpha: 1}
	p.Shape = nvidia.Shape{
		M: c.rows, N: c.cols, K: a.cols, Count: 1, TransposeA: a.transposed, TransposeB: b.transposed,
		StrideA: a.stride, StrideB: b.stride, StrideC: c.stride,
		Input: dataTypes[l.precision], Output: dataTypes[l.precision],
	}
	if a.transposed {
		p.K = a.rows
	}
	if c.size == 4 {
		p.Output = nvidia.Float32
	}
	if accumulate {
		p.Beta = 1
	}
	return p
}

func (l *lowering) start(p nvidia.Product) { l.add(launch{product: &p}) }

func (l *lowering) multiply(a, b, c matrix, accumulate bool) {
	l.start(l.describe(a, b, c, accumulate))
}

// alignedParts cuts a size that would keep a product off the fastest kernels, such as that of a
// vocabulary, into a multiple of eight and a small rest.
func alignedParts(size int) [][2]int {
	if most := size &^ 7; most < size && size > 64 {
		return [][2]int{{0, most}, {most, size}}
	}
	return [][2]int{{0, size}}
}

// project computes y = x·tableᵀ.
func (l *lowering) project(x, table, y matrix) {
	for _, part := range alignedParts(y.cols) {
		l.multiply(x, table.rowRange(part[0], part[1]).t(), y.colRange(part[0], part[1]), false)
	}
}

func (l *lowering) product(k *kernel.Product) {
	a, b, c := l.input(k.A, k.TransposeA), l.input(k.B, k.TransposeB), l.output(k.C)
	uneven := k.TransposeB && k.C.Type == kernel.Activation && len(alignedParts(c.cols)) > 1
	if !uneven && k.Bias == nil && k.Function == kernel.Identity {
		l.multiply(a, b, c, l.addsTo(k.C))
		return
	}
	if !uneven && k.Function != kernel.Tanh && l.withEpilogue(l.describe(a, b, c, false), k) {
		return
	}
	size := c.size
	if k.Bias != nil { // round once, after the bias, as an epilogue does
		size = 4
	}
	raw := l.borrowMatrix(c.rows, c.cols, size)
	if uneven {
		l.project(a, b.t(), raw)
	} else {
		l.multiply(a, b, raw, false)
	}
	l.each("finish_product", l.rowsOf(k.C), c.cols, raw.start, size == 4, raw.stride,
		l.floats(k.Bias), int(k.Function), l.addsTo(k.C), l.reals(k.C))
}

// multiplyBoth starts two kernels as one batch, if they are plain products of one shape whose operands
// lie in the same order.
func (l *lowering) multiplyBoth(first, second kernel.Kernel) bool {
	var products [2]nvidia.Product
	var weights [2]kernel.Buffer
	for i, k := range []kernel.Kernel{first, second} {
		k, ok := k.(*kernel.Product)
		if !ok || k.Bias != nil || k.Function != kernel.Identity {
			return false
		}
		if k.A.Extent != l.step.extent || k.C.Extent != l.step.extent || k.C.Type != kernel.Activation {
			return false
		}
		products[i] = l.describe(l.input(k.A, k.TransposeA), l.input(k.B, k.TransposeB), l.output(k.C), l.addsTo(k.C))
		weights[i] = k.B.Buffer
	}
	p, q := products[0], products[1]
	alike := p.Shape == q.Shape && p.Beta == q.Beta && weights[0] == weights[1]
	if !alike || p.A >= q.A || p.B >= q.B || p.C >= q.C {
		return false
	}
	size := l.SizeOf(kernel.Activation)
	p.Count, p.DistanceA, p.DistanceB, p.DistanceC = 2, int(q.A-p.A)/size, int(q.B-p.B)/size, int(q.C-p.C)/size
	l.start(p)
	return true
}

// withEpilogue leaves the bias and ReLU to cuBLASLt, if it takes them.
func (l *lowering) withEpilogue(p nvidia.Product, k *kernel.Product) bool {
	if k.Function == kernel.ReLU {
		p.Epilogue = nvidia.ReLU
	}
	if k.Bias != nil {
		p.Epilogue, p.Bias = p.Epilogue|nvidia.Bias, nvidia.Handle(l.input(k.Bias, false).start)
	}
	if (p.N|p.K)%8 != 0 || (p.A|p.B|p.C|p.Bias)%16 != 0 {
		return false
	}
	if l.lacksAlgorithm(p) {
		return false
	}
	l.start(p)
	return true
}

func (l *lowering) batchProduct(k *kernel.BatchProduct) {
	first := func(m matrix) matrix { return m.rowRange(0, m.rows/k.Count) }
	p := l.describe(first(l.input(k.A, k.TransposeA)), first(l.input(k.B, k.TransposeB)), first(l.output(k.C)), false)
	p.Count, p.Alpha = k.Count, k.Alpha
	l.reals(k.Addend, k.C)
	if k.Addend != nil {
		p.Addend, p.Beta = nvidia.Handle(l.at(k.Addend)), k.Beta
	}
	if k.Addend != nil && l.lacksAlgorithm(p) { // then it multiplies in place
		l.sum(l.rowsOf(k.C), k.Addend, nil, k.C)
		p.Addend = p.C
	}
	l.start(p)
}

// lacksAlgorithm asks cuBLASLt, but not in a trial.
func (l *lowering) lacksAlgorithm(p nvidia.Product) bool {
	return l.buckets != nil && errors.Is(l.chooseAlgorithm(p), nvidia.ErrUnsupported)
}
