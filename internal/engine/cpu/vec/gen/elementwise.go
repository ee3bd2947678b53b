package main

import (
	"math"

	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"

	"github.com/tolk-mt/tolk/internal/engine/cpu/vec"
	"github.com/tolk-mt/tolk/internal/engine/kernel"
)

// mapSlices emits dst[i] = f(the i-th elements of the named slices).
func mapSlices(f func(v []VecVirtual) VecVirtual, names ...string) {
	dst, slices := base("dst"), make([]Register, len(names))
	for i, name := range names {
		slices[i] = base(name)
	}
	each(length("dst"), 2, func(b block) {
		values := make([]VecVirtual, len(slices))
		for i, slice := range slices {
			values[i] = b.load(slice)
		}
		b.store(dst, f(values))
	})
}

func elementwise() {
	function("affine", "(dst, x []float32, a, b float32)", func() {
		a, b := scalar("a"), scalar("b")
		mapSlices(func(v []VecVirtual) VecVirtual { return m.mulAdd(v[0], a, b) }, "x")
	})
	function("combine", "(dst, x, y []float32, a, b float32)", func() {
		a, b := scalar("a"), scalar("b")
		mapSlices(func(v []VecVirtual) VecVirtual { return m.mulAdd(v[0], a, mul(v[1], b)) }, "x", "y")
	})
	function("mul", "(dst, x, y []float32)", func() {
		mapSlices(func(v []VecVirtual) VecVirtual { return mul(v[0], v[1]) }, "x", "y")
	})
	function("sigmoid", "(dst, x []float32)", func() {
		mapSlices(func(v []VecVirtual) VecVirtual { return logistic(v[0], 1) }, "x")
	})
	function("tanh", "(dst, x []float32)", func() {
		mapSlices(func(v []VecVirtual) VecVirtual { return tanh(v[0]) }, "x")
	})
	gradient := func(name string, f func(y, dy VecVirtual) VecVirtual) {
		function(name, "(dst, y, dy []float32)", func() {
			mapSlices(func(v []VecVirtual) VecVirtual { return f(v[0], v[1]) }, "y", "dy")
		})
	}
	gradient("reluGrad", func(y, dy VecVirtual) VecVirtual { return m.where(dy, y, greater, constant(0)) })
	gradient("sigmoidGrad", func(y, dy VecVirtual) VecVirtual { return mul(dy, sub(y, mul(y, y))) })
	gradient("tanhGrad", func(y, dy VecVirtual) VecVirtual { return sub(dy, mul(dy, mul(y, y))) })
	function("dropout", "(dst, x []float32, seed, threshold uint32, scale float32)", dropout)
}

func dropout() {
	steps := make([]uint32, m.lanes()+1)
	for i := range steps {
		steps[i] = uint32(i) * kernel.ColumnStride
	}
	counters, scale := apply(integerPlus, scalar("seed"), m.table(steps[:m.lanes()]...)), scalar("scale")
	below := apply(integerMinus, scalar("threshold"), bits(1))
	shifted := func(x VecVirtual, by uint64) VecVirtual { return apply(shiftRight, x, Imm(by)) }
	mix := func(x VecVirtual, by uint64, factor uint32) VecVirtual {
		return apply(integerTimes, apply(xor, x, shifted(x, by)), bits(factor))
	}
	mapSlices(func(v []VecVirtual) VecVirtual {
		random := shifted(mix(mix(counters, 16, kernel.MixFirst), 15, kernel.MixSecond), 1)
		into(counters, integerPlus, bits(steps[m.lanes()]))
		return m.where(mul(v[0], scale), random, integerGreater, below)
	}, "x")
}

// exp returns e^x for x below 88, to a relative error of 3e-7 + 5e-8*|x|, as 2^n * 2^f with |f| <= 1/2.
func exp(x VecVirtual) VecVirtual {
	const rounder = 3 << 22 // adding it leaves the nearest integer in the low bits
	log2e := m.read(constant(math.Log2E))
	rounded := m.mulAdd(m.read(x), log2e, constant(rounder))
	f := m.mulSub(x, log2e, sub(rounded, constant(rounder)))
	power := m.read(constant(0.0013266970))
	for _, coefficient := range []float64{0.0096754599, 0.0555074252, 0.2402212173, 0.6931469440, 1} {
		power = m.mulAdd(power, f, constant(coefficient))
	}
	power = apply(integerPlus, power, apply(shiftLeft, rounded, Imm(23)))
	return m.where(power, x, notLess, constant(vec.ExpFloor))
}

// logistic returns a / (1 + e^(-a*x)).
func logistic(x VecVirtual, a float64) VecVirtual {
	exponent := apply(least, m.read(constant(-vec.ExpFloor)), mul(x, constant(-a)))
	return div(m.read(constant(a)), add(exp(exponent), constant(1)))
}

func tanh(x VecVirtual) VecVirtual { return sub(logistic(x, 2), constant(1)) }

func lowest() VecVirtual { return m.copy(constant(math.Inf(-1))) }

// raise lets largest take the greater lanes of v, but for those past the end.
func (b block) raise(largest, v VecVirtual) {
	if b.mask != nil {
		v = m.choose(b.mask, v, lowest())
	}
	into(largest, greatest, v)
}

func reductions() {
	function("dot", "(x, y []float32) float32", func() {
		x, y, sums := base("x"), base("y"), several(4, m.zero)
		each(length("x"), 4, func(b block) { m.addProduct(sums[b.slot], b.load(x), b.load(y)) })
		result(0, fold(plus, sums...))
	})
	function("maxSum", "(x []float32) (largest, sum float32)", func() {
		x := base("x")
		largest, sums := several(2, lowest), several(4, m.zero)
		each(length("x"), 4, func(b block) {
			v := b.load(x)
			into(sums[b.slot], plus, v)
			b.raise(largest[b.slot%2], v)
		})
		result(0, fold(greatest, largest...))
		result(1, fold(plus, sums...))
	})
	function("spread", "(x []float32, center float32) float32", func() {
		x, center, sums := base("x"), scalar("center"), several(4, m.zero)
		each(length("x"), 4, func(b block) {
			distance := b.real(sub(b.load(x), center))
			m.addProduct(sums[b.slot], distance, distance)
		})
		result(0, fold(plus, sums...))
	})
	function("exp", "(dst, x []float32, shift float32) float32", func() {
		dst, x, shift, sum := base("dst"), base("x"), scalar("shift"), m.zero()
		each(length("dst"), 2, func(b block) {
			v := b.real(exp(sub(b.load(x), shift)))
			b.store(dst, v)
			into(sum, plus, v)
		})
		result(0, fold(plus, sum))
	})
	function("sumExp", "(x []float32, shift float32) float32", func() {
		x, shift, sums := base("x"), scalar("shift"), several(2, m.zero)
		each(length("x"), 2, func(b block) { into(sums[b.slot], plus, b.real(exp(sub(b.load(x), shift)))) })
		result(0, fold(plus, sums...))
	})
	function("maxima", "(dst, x []float32, size int)", func() {
		dst, x, left, size := base("dst"), base("x"), length("x"), integer("size")
		while(length("dst"), 1, func() {
			m.compare(left, size)
			m.moveIf(less, left, size)
			largest := several(2, lowest)
			each(size, 4, func(b block) { b.raise(largest[b.slot%2], b.load(x)) })
			m.storeLeading(Mem{Base: dst}, 1, fold(greatest, largest...))
			m.update(plus, Imm(4), dst)
			skip(x, size)
			m.update(minus, size, left)
		})
	})
	function("firstAbove", "(x []float32, floor float32) int", func() {
		x, floor, index, done := base("x"), scalar("floor"), length("x"), newLabel()
		each(length("x"), 4, func(b block) {
			hits := m.hits(b.load(x), floor, b.mask)
			unlessZero(hits, func() {
				m.firstHit(hits)
				m.address(Mem{Base: hits, Index: b.index, Scale: 1, Disp: m.lanes() * b.slot}, index)
				m.jump(always, done)
			})
		})
		m.label(done)
		m.move(index, returned(0))
	})
}

func optimizers() {
	flush := func(v VecVirtual) VecVirtual { return sub(add(v, constant(vec.Flush)), constant(vec.Flush)) }
	function("momentum", "(dst, m, g []float32, scale, beta float32)", func() {
		dst, moments, g, scale, beta := base("dst"), base("m"), base("g"), scalar("scale"), scalar("beta")
		each(length("dst"), 1, func(b block) {
			gradient := mul(b.load(g), scale)
			momentum := flush(m.mulAdd(b.load(moments), beta, gradient))
			b.store(moments, momentum)
			b.store(dst, m.mulAdd(momentum, beta, gradient))
		})
	})
	function("adam", "(w, m, v, g []float32, step AdamStep)", func() {
		w, firsts, seconds, g := base("w"), base("m"), base("v"), base("g")
		field := func(name string) VecVirtual { return scalar("step", name) }
		scale, beta1, beta2 := field("GradientScale"), field("Beta1"), field("Beta2")
		keep, rate := field("Keep"), field("Rate")
		correction, epsilon := field("SecondCorrection"), field("Epsilon")
		each(length("w"), 1, func(b block) {
			track := func(moments Register, beta, value VecVirtual) VecVirtual {
				moment := flush(m.mulAdd(sub(b.load(moments), value), beta, value))
				b.store(moments, moment)
				return moment
			}
			gradient := mul(b.load(g), scale)
			first, variance := track(firsts, beta1, gradient), mul(track(seconds, beta2, mul(gradient, gradient)), correction)
			b.store(w, adapt(b.load(w), first, variance, epsilon, keep, rate))
		})
	})
	function("adagrad", "(w, squares, g []float32, scale, epsilon, keep, rate float32)", func() {
		w, squares, g := base("w"), base("squares"), base("g")
		scale, epsilon, keep, rate := scalar("scale"), scalar("epsilon"), scalar("keep"), scalar("rate")
		each(length("w"), 1, func(b block) {
			gradient := mul(b.load(g), scale)
			sum := add(mul(gradient, gradient), b.load(squares))
			b.store(squares, sum)
			b.store(w, adapt(b.load(w), gradient, sum, epsilon, keep, rate))
		})
	})
}

// adapt returns keep*w - rate*direction/(sqrt(variance) + epsilon).
func adapt(w, direction, variance, epsilon, keep, rate VecVirtual) VecVirtual {
	deviation := m.register()
	m.convert(squareRoot, variance, deviation)
	return sub(mul(w, keep), div(mul(direction, rate), add(deviation, epsilon)))
}
