//go:build gpu

package nvidia

import (
	"cmp"
	"errors"
	"fmt"
	"unsafe"
)

// Shape describes C = Alpha*op(A)·op(B) + Beta*Addend for Count row-major matrices,
// where C is M × N and the sums have K terms. Sums are float32.
type Shape struct {
	M, N, K, Count            int
	TransposeA, TransposeB    bool
	StrideA, StrideB, StrideC int // elements from row to row
	// The distances are elements from one matrix of a batch to the next; 0 if they lie one after another.
	DistanceA, DistanceB, DistanceC int
	Input, Output                   DataType
	Epilogue                        Epilogue
}

// Product is a shape and its operands. Bias has the type of C. Addend may be C.
type Product struct {
	Shape
	A, B, Addend, C, Bias Handle
	Alpha, Beta           float32
}

// WorkspaceBytes is what NVIDIA recommends for Hopper and later cards.
const WorkspaceBytes = 32 << 20

// Multiplier runs products on one stream. It takes the first suitable algorithm that the library's
// heuristic offers, which follows from the shape and the card and from no timing, so runs repeat.
type Multiplier struct {
	*BLAS
	handle, workspace, stream Handle
	plans                     map[planKey]*plan
}

// planKey is all that the choice of an algorithm depends on.
type planKey struct {
	Shape
	alignA, alignB, alignC uint32 // bytes
	// outOfPlace says that the addend lies apart from C, which not every algorithm supports.
	outOfPlace bool
}

// plan is in the library's column-major terms, in which Cᵀ = op(B)ᵀ·op(A)ᵀ: its left operand is B.
type plan struct {
	desc, left, right, result, preference Handle
	chosen                                heuristic
}

// NewMultiplier needs a current context, and WorkspaceBytes of the device's memory.
func (b *BLAS) NewMultiplier(workspace, stream Handle) (*Multiplier, error) {
	m := &Multiplier{BLAS: b, workspace: workspace, stream: stream, plans: map[planKey]*plan{}}
	return m, b.check(b.call.Create(&m.handle))
}

// On returns a multiplier for another stream, with a workspace of its own. It shares m's algorithms,
// so the two serve one caller at a time, and only m is closed.
func (m *Multiplier) On(workspace, stream Handle) *Multiplier {
	other := *m
	other.workspace, other.stream = workspace, stream
	return &other
}

// withDistances fills in the distances that are left at 0.
func (s Shape) withDistances() Shape {
	rowsA, rowsB := s.M, s.K
	if s.TransposeA {
		rowsA = s.K
	}
	if s.TransposeB {
		rowsB = s.N
	}
	s.DistanceA = cmp.Or(s.DistanceA, rowsA*s.StrideA)
	s.DistanceB = cmp.Or(s.DistanceB, rowsB*s.StrideB)
	s.DistanceC = cmp.Or(s.DistanceC, s.M*s.StrideC)
	return s
}

func (p Product) key() planKey {
	s := p.withDistances()
	// A batch's later matrices are only as aligned as the distance between them.
	align := func(address Handle, distance int, t DataType) uint32 {
		bits := uint64(address) | 256
		if s.Count > 1 && t == Float32 {
			bits |= uint64(4 * distance)
		} else if s.Count > 1 {
			bits |= uint64(2 * distance)
		}
		return uint32(bits & -bits)
	}
	return planKey{
		Shape:      s,
		alignA:     align(p.A, s.DistanceA, s.Input),
		alignB:     align(p.B, s.DistanceB, s.Input),
		alignC:     align(p.C|p.Addend|p.Bias, s.DistanceC, s.Output),
		outOfPlace: p.Addend != 0 && p.Addend != p.C,
	}
}

// set gives an attribute a value of the type that the header names for it.
func set[T any](setAttribute setter, of Handle, attribute int32, value T) int32 {
	return setAttribute(of, attribute, unsafe.Pointer(&value), uint64(unsafe.Sizeof(value)))
}

// describe makes a plan's descriptors, which needs no GPU.
func (b *BLAS) describe(p *plan, k planKey, bias Handle) error {
	call := &b.call
	layout := func(made *Handle, t DataType, rows, cols, stride, distance int, transpose bool) int32 {
		if transpose {
			rows, cols = cols, rows
		}
		status := call.CreateLayout(made, t, uint64(cols), uint64(rows), int64(stride))
		if status != 0 || k.Count == 1 {
			return status
		}
		return cmp.Or(
			set(call.SetLayout, *made, layoutBatchCount, int32(k.Count)),
			set(call.SetLayout, *made, layoutBatchStride, int64(distance)))
	}
	if err := b.check(cmp.Or(
		call.CreateDesc(&p.desc, compute32, Float32), call.CreatePreference(&p.preference),
		layout(&p.left, k.Input, k.K, k.N, k.StrideB, k.DistanceB, k.TransposeB),
		layout(&p.right, k.Input, k.M, k.K, k.StrideA, k.DistanceA, k.TransposeA),
		layout(&p.result, k.Output, k.M, k.N, k.StrideC, k.DistanceC, false),
	)); err != nil {
		return err
	}
	operation := map[bool]int32{false: asStored, true: transposed}
	return b.check(cmp.Or(
		set(call.SetDesc, p.desc, descTransposeA, operation[k.TransposeB]),
		set(call.SetDesc, p.desc, descTransposeB, operation[k.TransposeA]),
		set(call.SetDesc, p.desc, descEpilogue, cmp.Or(k.Epilogue, Plain)), set(call.SetDesc, p.desc, descBias, bias),
		set(call.SetPreference, p.preference, preferWorkspace, uint64(WorkspaceBytes)),
		set(call.SetPreference, p.preference, preferReductions, uint32(reduceInFloat32)),
		set(call.SetPreference, p.preference, preferAlignmentA, k.alignB),
		set(call.SetPreference, p.preference, preferAlignmentB, k.alignA),
		set(call.SetPreference, p.preference, preferAlignmentC, k.alignC),
		set(call.SetPreference, p.preference, preferAlignmentD, k.alignC),
	))
}

// ErrUnsupported says that the library has no algorithm for a product.
var ErrUnsupported = errors.New("cuBLASLt has no algorithm")

// Prepare chooses a product's algorithm, unless that of an equal one is known.
func (m *Multiplier) Prepare(product Product) error {
	key := product.key()
	if m.plans[key] != nil {
		return nil
	}
	p := &plan{}
	err := m.describe(p, key, product.Bias)
	if err == nil {
		err = m.choose(p, key.outOfPlace)
	}
	// The other ways to add up a split sum round more, but they keep a fixed order too.
	allowAny := func() bool {
		return set(m.call.SetPreference, p.preference, preferReductions, uint32(reduceAnyhow)) == 0
	}
	if errors.Is(err, ErrUnsupported) && allowAny() {
		err = m.choose(p, key.outOfPlace)
	}
	if err != nil {
		m.release(p)
		return fmt.Errorf("%w for %+v", err, key)
	}
	m.plans[key] = p
	return nil
}

func (m *Multiplier) choose(p *plan, outOfPlace bool) error {
	// The heuristic sees no addresses, so it may offer algorithms that work only in place.
	offers := make([]heuristic, 1)
	if outOfPlace {
		offers = make([]heuristic, 16)
	}
	var found int32
	status := m.call.Choose(m.handle, p.desc, p.left, p.right, p.result, p.result, p.preference,
		int32(len(offers)), &offers[0], &found)
	if status == statusNotSupported {
		return ErrUnsupported
	}
	if status != 0 {
		return m.check(status)
	}
	for _, offer := range offers[:found] {
		if offer.State == 0 && (!outOfPlace || m.worksOutOfPlace(offer)) {
			p.chosen = offer
			return nil
		}
	}
	return ErrUnsupported
}

func (b *BLAS) worksOutOfPlace(offer heuristic) bool {
	var supported int32
	var written uint64
	status := b.call.Capability(&offer.Algorithm, canWorkOutOfPlace, unsafe.Pointer(&supported), 4, &written)
	return status == 0 && supported != 0
}

// Start puts a prepared product on the stream.
func (m *Multiplier) Start(product Product) error {
	p := m.plans[product.key()]
	return m.check(cmp.Or(set(m.call.SetDesc, p.desc, descBias, product.Bias), m.call.Multiply(
		m.handle, p.desc, &product.Alpha, product.B, p.left, product.A, p.right, &product.Beta,
		cmp.Or(product.Addend, product.C), p.result,
		product.C, p.result, &p.chosen.Algorithm, m.workspace, WorkspaceBytes, m.stream)))
}

func (b *BLAS) release(p *plan) {
	destroy := func(with func(Handle) int32, made Handle) {
		if made != 0 {
			with(made)
		}
	}
	destroy(b.call.DestroyDesc, p.desc)
	destroy(b.call.DestroyPreference, p.preference)
	for _, layout := range []Handle{p.left, p.right, p.result} {
		destroy(b.call.DestroyLayout, layout)
	}
}

// Close frees the library's state.
func (m *Multiplier) Close() error {
	for _, p := range m.plans {
		m.release(p)
	}
	return m.check(m.call.Destroy(m.handle))
}
