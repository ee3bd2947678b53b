package main

import (
	"github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"

	"github.com/tolk-mt/tolk/internal/engine/cpu/vec"
)

func normalization() {
	function("normalize", "(dst, x, gain, bias []float32, mean, scale float32)", func() {
		mean, scale := scalar("mean"), scalar("scale")
		mapSlices(func(v []VecVirtual) VecVirtual {
			return m.mulAdd(mul(sub(v[0], mean), scale), v[1], v[2])
		}, "x", "gain", "bias")
	})
	function("normalizeGrad", "(dx, dGain, dBias, x, gain, dy []float32, mean, scale float32)", func() {
		dx, dGain, dBias, x, gain, dy := base("dx"), base("dGain"), base("dBias"), base("x"), base("gain"), base("dy")
		mean, scale := scalar("mean"), scalar("scale")
		normal := func(b block) VecVirtual { return mul(sub(b.load(x), mean), scale) }
		sums, dots := several(2, m.zero), several(2, m.zero)
		each(length("dx"), 2, func(b block) {
			n, d := normal(b), b.load(dy)
			dn := mul(d, b.load(gain))
			into(sums[b.slot], plus, dn)
			m.addProduct(dots[b.slot], dn, n)
			b.store(dGain, m.mulAdd(n, d, b.load(dGain)))
			b.store(dBias, add(d, b.load(dBias)))
		})
		count := build.Param("dx").Len()
		sum, dot := m.mean(fold(plus, sums...), count), m.mean(fold(plus, dots...), count)
		each(length("dx"), 2, func(b block) {
			dn := sub(mul(b.load(dy), b.load(gain)), m.mulAdd(normal(b), dot, sum))
			b.store(dx, m.mulAdd(dn, scale, b.load(dx)))
		})
	})
}

// eachPanelRow walks a [rows, Lanes] slice; a block's slot says which register of the row it is.
func eachPanelRow(name string, body func(block)) {
	index := newInteger()
	m.clear(index)
	while(length(name), vec.Lanes, func() {
		for slot := range panelRegisters() {
			body(block{index: index, slot: slot})
		}
		m.update(plus, Imm(vec.Lanes), index)
	})
}

// eachGathered walks the rows of a table that the argument rows lists, with the address of each one's scores.
func eachGathered(table, scores Op, body func(row, scores Register)) {
	rows, score, stride := base("rows"), clone(scores), byteStride("stride")
	while(length("rows"), 1, func() {
		row := m.loadInt32(Mem{Base: rows})
		m.update(times, stride, row)
		m.update(plus, table, row)
		body(row, score)
		m.update(plus, Imm(4), rows)
		m.update(plus, Imm(4*vec.Lanes), score)
	})
}

// eachHead walks a slice by the argument size. It moves the vectors on by a head, and score by an element.
func eachHead(name string, score Register, vectors []Register, body func(size Register)) {
	left, size, top := length(name), integer("size"), newLabel()
	m.label(top)
	body(size)
	for _, v := range vectors {
		skip(v, size)
	}
	m.update(plus, Imm(4), score)
	m.update(minus, size, left)
	m.jump(greater, top)
}

func attention() {
	function("softmax", "(s []float32, scale float32)", func() {
		s, scale := base("s"), scalar("scale")
		largest, sums := several(panelRegisters(), lowest), several(panelRegisters(), m.zero)
		eachPanelRow("s", func(b block) { into(largest[b.slot], greatest, b.at(s)) })
		eachPanelRow("s", func(b block) {
			v := exp(mul(sub(b.load(s), largest[b.slot]), scale))
			b.store(s, v)
			into(sums[b.slot], plus, v)
		})
		for i, sum := range sums {
			sums[i] = div(m.read(constant(1)), sum)
		}
		eachPanelRow("s", func(b block) { b.store(s, mul(sums[b.slot], b.at(s))) })
	})
	function("softmaxGrad", "(d, p []float32, scale float32)", func() {
		d, p, scale, dots := base("d"), base("p"), scalar("scale"), several(panelRegisters(), m.zero)
		eachPanelRow("d", func(b block) { m.addProduct(dots[b.slot], b.at(d), b.load(p)) })
		eachPanelRow("d", func(b block) { b.store(d, mul(sub(b.load(d), dots[b.slot]), mul(scale, b.at(p)))) })
	})
	function("gatherDots", "(q, s, table []float32, rows []int32, stride, size int)", func() {
		table, scores := m.local(), base("s")
		m.move(base("table"), table)
		eachGathered(table, scores, func(row, scores Register) {
			q, score, half := base("q"), clone(scores), integer("stride")
			m.address(Mem{Base: row, Index: half, Scale: 2}, half)
			eachHead("q", score, []Register{q, row, half}, func(size Register) {
				dot := m.zero()
				each(size, 32/m.lanes(), func(b block) {
					if b.slot*m.lanes()%16 == 0 {
						m.prefetch(b.at(half))
					}
					m.addProduct(dot, b.load(q), b.load(row))
				})
				m.storeLeading(Mem{Base: score}, 1, fold(plus, dot))
			})
		})
	})
	function("gatherSum", "(dst, s, table []float32, rows []int32, stride, size int)", func() {
		dst, scores, table := base("dst"), base("s"), base("table")
		eachHead("dst", scores, []Register{dst, table}, func(size Register) {
			eachRun(size, 32/m.lanes(), func(blocks []block) {
				sums := several(len(blocks), m.zero)
				eachGathered(table, scores, func(row, score Register) {
					weight := m.broadcast(Mem{Base: score})
					for i, b := range blocks {
						m.addProduct(sums[i], weight, b.load(row))
					}
				})
				for i, b := range blocks {
					b.store(dst, sums[i])
				}
			})
		})
	})
}

func additiveAttention() {
	function("score", "(q, k, v []float32) float32", func() {
		q, k, v, score := base("q"), base("k"), base("v"), m.zero()
		each(length("q"), 2, func(b block) { m.addProduct(score, tanh(add(b.load(q), b.load(k))), b.load(v)) })
		result(0, fold(plus, score))
	})
	function("scoreGrad", "(dq, dk, dv, q, k, v []float32, d float32)", func() {
		dq, dk, dv, q, k, v, d := base("dq"), base("dk"), base("dv"), base("q"), base("k"), base("v"), scalar("d")
		each(length("dq"), 1, func(b block) {
			t, outer := tanh(add(b.load(q), b.load(k))), mul(b.load(v), d)
			inner := sub(outer, mul(outer, mul(t, t)))
			b.store(dq, add(inner, b.load(dq)))
			b.store(dk, add(inner, b.load(dk)))
			b.store(dv, m.mulAdd(t, d, b.load(dv)))
		})
	})
}
