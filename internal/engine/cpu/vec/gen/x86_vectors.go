package main

import (
	"slices"

	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/gotypes"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

var x86Operations = map[operation]func(...Op){
	plus: VADDPS, minus: VSUBPS, times: VMULPS, over: VDIVPS, greatest: VMAXPS, least: VMINPS,
	and: VANDPS, xor: VXORPS, shiftLeft: VPSLLD, shiftRight: VPSRLD,
	integerPlus: VPADDD, integerMinus: VPSUBD, integerTimes: VPMULLD,
	squareRoot: VSQRTPS, toInteger: VCVTPS2DQ, toFloat: VCVTDQ2PS,
}

// x86Apply returns a op b, for an instruction with two sources.
func x86Apply(instruction func(...Op), a VecVirtual, b Op) VecVirtual {
	v := m.register()
	instruction(b, a, v)
	return v
}

func (x x86) lanes() int {
	if x.wide {
		return 16
	}
	return 8
}

func (x x86) register() VecVirtual {
	if x.wide {
		return ZMM()
	}
	return YMM()
}

func (x x86) zero() VecVirtual {
	v := x.register()
	VXORPS(v, v, v)
	return v
}

func (x x86) copy(source Op) VecVirtual {
	v := x.register()
	VMOVUPS(source, v)
	return v
}

func (x x86) read(source Op) VecVirtual { return x.copy(source) }

func (x x86) broadcast(source Op) VecVirtual {
	v := x.register()
	VBROADCASTSS(source, v)
	return v
}

func (x86) storeLeading(target Mem, lanes int, v VecVirtual) {
	if lanes == 1 {
		VMOVSS(v.AsX(), target)
	} else {
		VMOVUPS(v.AsX(), target)
	}
}

func (x x86) storeBytes(target Mem, v, flip VecVirtual) {
	bytes := XMM()
	if x.wide {
		VPMOVDB(v, bytes)
		VXORPS(flip.AsX(), bytes, bytes)
		VMOVUPS(bytes, target)
		return
	}
	VEXTRACTI128(Imm(1), v, bytes)
	VPACKSSDW(bytes, v.AsX(), bytes)
	VPACKSSWB(bytes, bytes, bytes)
	VXORPS(flip.AsX(), bytes, bytes)
	VMOVQ(bytes, target)
}

func (x86) compute(op operation, a VecVirtual, b Op, target VecVirtual) {
	x86Operations[op](b, a, target)
}

func (x86) convert(op operation, source, target VecVirtual) { x86Operations[op](source, target) }

func (x86) mulAdd(a, b VecVirtual, c Op) VecVirtual {
	VFMADD213PS(c, b, a)
	return a
}

func (x86) mulSub(a, b, c VecVirtual) VecVirtual {
	VFMSUB231PS(b, a, c)
	return c
}

func (x86) addProduct(sum VecVirtual, a Op, b VecVirtual) { VFMADD231PS(a, b, sum) }

func (x x86) where(v, a VecVirtual, c condition, b Op) VecVirtual {
	return x.only(v, x.lanesWhere(a, c, b))
}

func (x x86) fold(op operation, v VecVirtual) VecVirtual {
	instruction, low, high := x86Operations[op], XMM(), XMM()
	if x.wide {
		upper, half := YMM(), YMM()
		VEXTRACTF32X8(Imm(1), v, upper)
		instruction(upper, v.AsY(), half)
		v = half
		VEXTRACTF32X4(Imm(1), v, high)
	} else {
		VEXTRACTF128(Imm(1), v, high)
	}
	instruction(high, v.AsX(), low)
	VMOVHLPS(low, low, high)
	instruction(high, low, low)
	VMOVSHDUP(low, high)
	instruction(high, low, low)
	return low
}

func (x x86) mean(total VecVirtual, count gotypes.Component) VecVirtual {
	divisor := x.zero().AsX()
	VCVTSI2SSQ(x.load(count), divisor, divisor)
	VDIVSS(divisor, total, total)
	return x.broadcast(total)
}

// lanesWhere returns a mask of any lanes: a mask register, or in AVX2 a vector of all ones or zeros.
func (x x86) lanesWhere(a VecVirtual, c condition, b Op) Register {
	var mask Register
	if x.wide {
		mask = K()
	} else {
		mask = YMM()
	}
	if c == integerGreater {
		VPCMPGTD(b, a, mask)
	} else {
		VCMPPS(Imm(map[condition]uint64{notLess: 0x15, greater: 0x1e}[c]), b, a, mask)
	}
	return mask
}

func (x x86) leadingLanes(count Op) func(part int) laneMask {
	if x.wide {
		ones, mask := GP32(), K()
		MOVL(U32(0xffff), ones)
		BZHIL(clone(count).As32(), ones, ones)
		KMOVW(ones, mask)
		return func(int) laneMask { return mask }
	}
	masks := x.table(append(slices.Repeat([]uint32{0xffffffff}, 16), make([]uint32, 16)...)...).(Mem)
	address, back := GP64(), clone(count)
	LEAQ(masks.Offset(64), address)
	SHLQ(Imm(2), back)
	SUBQ(back, address)
	return func(part int) laneMask { return x.copy(Mem{Base: address, Disp: 32 * part}) }
}

func (x x86) loadMasked(source Mem, mask laneMask, v VecVirtual) VecVirtual {
	switch {
	case mask == nil:
		VMOVUPS(source, v)
	case x.wide:
		VMOVUPS_Z(source, mask.(Register), v)
	default:
		VMASKMOVPS(source, mask.(Register), v)
	}
	return v
}

func (x x86) storeMasked(target Mem, mask laneMask, v VecVirtual) {
	switch {
	case mask == nil:
		VMOVUPS(v, target)
	case x.wide:
		VMOVUPS(v, mask.(Register), target)
	default:
		VMASKMOVPS(v, mask.(Register), target)
	}
}

func (x x86) only(v VecVirtual, mask laneMask) VecVirtual {
	if !x.wide {
		return apply(and, v, mask.(Register))
	}
	kept := x.register()
	VMOVAPS_Z(v, mask.(Register), kept)
	return kept
}

func (x x86) choose(mask laneMask, a, b VecVirtual) VecVirtual {
	v := x.register()
	if x.wide {
		VBLENDMPS(a, b, mask.(Register), v)
	} else {
		VBLENDVPS(mask.(Register), a, b, v)
	}
	return v
}

// hits has a bit for each lane.
func (x x86) hits(a, b VecVirtual, mask laneMask) Register {
	laneBits := func(mask Register) Register {
		r := GP64()
		if x.wide {
			KMOVW(mask, r.As32())
		} else {
			VMOVMSKPS(mask, r.As32())
		}
		return r
	}
	hits := laneBits(x.lanesWhere(a, greater, b))
	if mask != nil {
		ANDQ(laneBits(mask.(Register)), hits)
	}
	return hits
}

func (x86) firstHit(hits Register) { BSFQ(hits, hits) }
