package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/gotypes"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// known returns an instruction of Go's assembler that, like the encoded ones, takes its target and then two sources.
func known(name, arrangement string) form {
	return form{text: fmt.Sprintf("%s V%%[3]v.%[2]s, V%%[2]v.%[2]s, V%%[1]v.%[2]s", name, arrangement)}
}

func binary(name string, code uint32) form { return form{name + " v%v.4s, v%v.4s, v%v.4s", code} }
func unary(name string, code uint32) form  { return form{name + " v%v.4s, v%v.4s", code} }

var (
	neonOperations = map[operation]form{
		plus: binary("fadd", 0x4e20d400), minus: binary("fsub", 0x4ea0d400),
		times: binary("fmul", 0x6e20dc00), over: binary("fdiv", 0x6e20fc00),
		greatest: binary("fmax", 0x4e20f400), least: binary("fmin", 0x4ea0f400),
		and: known("VAND", "B16"), xor: known("VEOR", "B16"),
		shiftLeft: {text: "VSHL %[3]v, V%[2]v.S4, V%[1]v.S4"}, shiftRight: {text: "VUSHR %[3]v, V%[2]v.S4, V%[1]v.S4"},
		integerPlus: known("VADD", "S4"), integerMinus: known("VSUB", "S4"), integerTimes: binary("mul", 0x4ea09c00),
		squareRoot: unary("fsqrt", 0x6ea1f800), toInteger: unary("fcvtns", 0x4e21a800), toFloat: unary("scvtf", 0x4e21d800),
	}
	// neonPairs combine neighbouring lanes.
	neonPairs = map[operation]form{
		plus: binary("faddp", 0x6e20d400), greatest: binary("fmaxp", 0x6e20f400), integerPlus: known("VADDP", "S4"),
	}

	fneg  = unary("fneg", 0x6ea0f800)
	fcmgt = binary("fcmgt", 0x6ea0e400)
	cmgt  = binary("cmgt", 0x4ea03400)
	bic   = form{"bic v%v.16b, v%v.16b, v%v.16b", 0x4e601c00} // a &^ b
	movi  = form{"movi v%v.2d, #0", 0x6f00e400}
	vmov  = form{text: "VMOV V%[2]v.B16, V%[1]v.B16"}

	narrowWords  = form{"xtn v%v.4h, v%v.4s", 0x0e612800}
	narrowHalves = form{"xtn v%v.8b, v%v.8h", 0x0e212800}
)

// transfer is the ways between memory and vector registers, in one direction. Each takes the place first.
type transfer struct{ whole, pair, nextLane form }

var (
	loads = transfer{
		form{text: "FMOVQ %v, F%v"}, form{text: "FLDPQ %v, (F%v, F%v)"}, form{text: "VLD1.P 4(%v), V%v.S[%v]"},
	}
	stores = transfer{
		form{text: "FMOVQ F%[2]v, %[1]v"}, form{text: "FSTPQ (F%[2]v, F%[3]v), %[1]v"},
		form{text: "VST1.P V%[2]v.S[%[3]v], 4(%[1]v)"},
	}
)

// value emits an instruction with a new register as its target.
func (n *neon) value(f form, sources ...any) VecVirtual {
	v := n.register()
	n.emit(f, append([]any{v}, sources...)...)
	return v
}

func (*neon) lanes() int { return 4 }

func (*neon) register() VecVirtual { return build.XMM() }

func (n *neon) table(words ...uint32) Op {
	key := [4]uint32(words)
	if n.tables[key] == nil {
		n.tables[key] = n.register()
		text := fmt.Sprintf("VMOVQ $0x%08x%08x, $0x%08x%08x, V%%v", key[1], key[0], key[3], key[2])
		n.prologue = append(n.prologue, line{form: form{text: text}, operands: []any{n.tables[key]}})
	}
	return n.tables[key]
}

func (n *neon) zero() VecVirtual { return n.value(movi) }

func (n *neon) copy(source Op) VecVirtual { return n.value(vmov, n.read(source)) }

func (n *neon) read(source Op) VecVirtual {
	if place, ok := source.(Mem); ok {
		return n.loadMasked(place, nil, n.register())
	}
	return source.(VecVirtual)
}

// loadFirst reads one word into the first lane.
func (n *neon) loadFirst(source Mem) VecVirtual {
	if source.Scale != 1 || source.Disp != 0 {
		source = n.direct(source)
	}
	return n.value(form{text: "FMOVS %[2]v, F%[1]v"}, source)
}

func (n *neon) broadcast(source Op) VecVirtual {
	if place, ok := source.(Mem); ok {
		source = n.loadFirst(place)
	}
	return n.value(form{text: "VDUP V%[2]v.S[0], V%[1]v.S4"}, source)
}

func (n *neon) storeLeading(target Mem, lanes int, v VecVirtual) {
	if lanes == 1 {
		n.emit(form{text: "FMOVS F%v, %v"}, v, n.direct(target))
	} else {
		n.storeMasked(target, nil, v)
	}
}

func (n *neon) storeBytes(target Mem, v, flip VecVirtual) {
	n.storeLeading(target, 1, apply(xor, n.value(narrowHalves, n.value(narrowWords, v)), flip))
}

func (n *neon) compute(op operation, a VecVirtual, b Op, target VecVirtual) {
	if op != shiftLeft && op != shiftRight {
		b = n.read(b)
	}
	n.emit(neonOperations[op], target, a, b)
}

func (n *neon) convert(op operation, source, target VecVirtual) {
	n.emit(neonOperations[op], target, source)
}

func (n *neon) mulAdd(a, b VecVirtual, c Op) VecVirtual {
	sum := n.copy(c)
	n.addProduct(sum, a, b)
	return sum
}

func (n *neon) mulSub(a, b, c VecVirtual) VecVirtual { return n.mulAdd(a, b, n.value(fneg, c)) }

func (n *neon) addProduct(sum VecVirtual, a Op, b VecVirtual) {
	n.emit(known("VFMLA", "S4"), sum, n.read(a), b)
}

func (n *neon) where(v, a VecVirtual, c condition, b Op) VecVirtual {
	if c == notLess {
		return n.value(bic, v, n.value(fcmgt, n.read(b), a))
	}
	return apply(and, v, n.value(map[condition]form{greater: fcmgt, integerGreater: cmgt}[c], a, n.read(b)))
}

func (n *neon) fold(op operation, v VecVirtual) VecVirtual {
	halves := n.value(neonPairs[op], v, v)
	return n.value(neonPairs[op], halves, halves)
}

func (n *neon) mean(total VecVirtual, count gotypes.Component) VecVirtual {
	divisor := n.value(form{text: "SCVTFS %[2]v, F%[1]v"}, n.load(count))
	return n.broadcast(n.value(form{text: "FDIVS F%[3]v, F%[2]v, F%[1]v"}, total, divisor))
}

// neonMask stands in for the masks that NEON lacks. Lane i is left out if bit first+i of beyond is set.
type neonMask struct {
	beyond Register
	first  int
}

func (n *neon) leadingLanes(count Op) func(part int) laneMask {
	beyond := clone(I8(-1))
	n.update(shiftLeft, count, beyond)
	return func(part int) laneMask { return neonMask{beyond, 4 * part} }
}

func (n *neon) loadMasked(source Mem, mask laneMask, v VecVirtual) VecVirtual {
	n.transfer(loads, source, mask, v)
	return v
}

func (n *neon) storeMasked(target Mem, mask laneMask, v VecVirtual) {
	n.transfer(stores, target, mask, v)
}

// transfer moves a register at once if the mask has all its lanes, and else lane by lane.
func (n *neon) transfer(t transfer, place Mem, mask laneMask, v VecVirtual) {
	if mask == nil {
		n.transferWhole(t, n.direct(place), v)
		return
	}
	skipUnless := func(lane int, label string) {
		n.branch("TBNZ $%v, %v,", label, mask.(neonMask).first+lane, mask.(neonMask).beyond)
	}
	some, done, next := newLabel(), newLabel(), newInteger()
	skipUnless(3, some)
	n.transfer(t, place, nil, v)
	n.jump(always, done)
	n.label(some)
	if n.address(place, next); t == loads {
		n.emit(movi, v)
	}
	for lane := range 3 {
		skipUnless(lane, done)
		n.emit(t.nextLane, next, v, lane)
	}
	n.label(done)
}

// transferWhole joins the instruction before it, if that moves the sixteen bytes before.
func (n *neon) transferWhole(t transfer, place Mem, v VecVirtual) {
	if last := &n.lines[len(n.lines)-1]; last.form == t.whole && last.operands[0] == place.Offset(-16) {
		last.form, last.operands = t.pair, append(last.operands, v)
	} else {
		n.emit(t.whole, place, v)
	}
}

// outside returns all ones in the lanes that a mask leaves out.
func (n *neon) outside(mask neonMask) VecVirtual {
	bit := uint32(1) << mask.first
	return n.value(known("VCMTST", "S4"), n.value(form{text: "VDUP %[2]v, V%[1]v.S4"}, mask.beyond),
		n.table(bit, 2*bit, 4*bit, 8*bit))
}

func (n *neon) only(v VecVirtual, mask laneMask) VecVirtual {
	return n.value(bic, v, n.outside(mask.(neonMask)))
}

func (n *neon) choose(mask laneMask, a, b VecVirtual) VecVirtual {
	v := n.outside(mask.(neonMask))
	n.emit(known("VBSL", "B16"), v, b, a)
	return v
}

// hits has sixteen bits for each lane.
func (n *neon) hits(a, b VecVirtual, mask laneMask) Register {
	above, hits := n.value(fcmgt, a, b), newInteger()
	if mask != nil {
		above = n.only(above, mask)
	}
	n.set("FMOVD F%v, %v", n.value(narrowWords, above), hits)
	return hits
}

func (n *neon) firstHit(hits Register) {
	n.set("RBIT %v, %v", hits, hits)
	n.set("CLZ %v, %v", hits, hits)
	n.update(shiftRight, Imm(4), hits)
}
