package main

import (
	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/gotypes"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// x86 is AVX2, or AVX-512 if wide. They differ in their registers and in how they mask lanes.
type x86 struct{ wide bool }

func (x x86) name() string {
	if x.wide {
		return "AVX512"
	}
	return "AVX2"
}

func (x86) function(body func()) {
	body()
	VZEROUPPER()
	RET()
}

func (x86) write(path string) error {
	Generate()
	if err := broadcastWords(path); err != nil {
		return err
	}
	return encodeHalves(path)
}

var (
	x86Updates = map[operation]func(source, target Op){
		plus: ADDQ, minus: SUBQ, and: ANDQ, times: func(s, t Op) { IMULQ(s, t) },
		shiftLeft: func(s, t Op) { SHLQ(s, t) }, shiftRight: func(s, t Op) { SHRQ(s, t) }}
	x86Moves = map[condition]func(source, target Op){less: CMOVQLT, notGreater: CMOVQLE}
	x86Jumps = map[condition]func(Op){
		always: JMP, equal: JE, unequal: JNE, nonzero: JNZ, less: JL, notLess: JGE, greater: JG, notGreater: JLE,
	}
)

func (x86) load(argument gotypes.Component) Register { return Load(argument, GP64()) }

func (x86) loadInt32(source Mem) Register {
	r := GP64()
	MOVLQSX(source, r)
	return r
}

func (x86) multiple(times int, source Op) Register {
	r := GP64()
	IMUL3Q(Imm(uint64(times)), source, r)
	return r
}

func (x86) local() Op                                   { return AllocLocal(8) }
func (x86) move(source, target Op)                      { MOVQ(source, target) }
func (x86) clear(target Register)                       { XORQ(target, target) }
func (x86) increment(target Register)                   { INCQ(target) }
func (x86) update(op operation, source, target Op)      { x86Updates[op](source, target) }
func (x86) address(place Mem, target Register)          { LEAQ(place, target) }
func (x86) prefetch(place Mem)                          { PREFETCHT0(place) }
func (x86) compare(a, b Op)                             { CMPQ(a, b) }
func (x86) moveIf(c condition, source, target Register) { x86Moves[c](source, target) }
func (x86) jump(c condition, label string)              { x86Jumps[c](LabelRef(label)) }
func (x86) label(name string)                           { Label(name) }
