package main

import (
	"go/types"
	"maps"
	mathbits "math/bits"
	"slices"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/gotypes"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/pass"
	. "github.com/mmcloughlin/avo/reg"
)

// neon is arm64's vector unit, as every ARMv8.0 processor has it. It collects the lines of one function at a time.
type neon struct {
	prologue, lines []line
	// tables are the constants, which the prologue loads, since no instruction takes one from memory.
	tables map[[4]uint32]VecVirtual
	// sums are the registers that hold the base plus the index of an address, since no load adds both and an offset.
	sums map[Mem]Register
}

func (*neon) name() string { return "NEON" }

func (n *neon) function(body func()) {
	*n = neon{tables: map[[4]uint32]VecVirtual{}, sums: map[Mem]Register{}}
	body()
	assemble(slices.Concat(n.prologue, n.lines))
}

func (*neon) write(string) error {
	pass.Compile = pass.Func(pass.IncludeTextFlagHeader) // avo's other passes are for x86
	build.Generate()
	return nil
}

func (n *neon) emit(f form, operands ...any) {
	n.lines = append(n.lines, line{form: f, operands: operands})
}

// set emits an instruction that changes its last operand, an integer.
func (n *neon) set(text string, operands ...any) {
	n.emit(form{text: text}, operands...)
	target := operands[len(operands)-1]
	maps.DeleteFunc(n.sums, func(place Mem, _ Register) bool { return place.Base == target || place.Index == target })
}

// branch emits an instruction whose text lacks only the label.
func (n *neon) branch(text, label string, operands ...any) {
	n.lines = append(n.lines, line{form: form{text: text + " " + label}, operands: operands, target: label})
}

// direct returns a place as one register and an offset.
func (n *neon) direct(place Mem) Mem {
	if place.Index == nil {
		return place
	}
	key := place.Offset(-place.Disp)
	if n.sums[key] == nil {
		sum := newInteger()
		n.address(key, sum)
		n.sums[key] = sum
	}
	return Mem{Base: n.sums[key], Disp: place.Disp}
}

var (
	movd        = form{text: "MOVD %v, %v"}
	neonUpdates = map[operation]string{
		plus: "ADD", minus: "SUBS", times: "MUL", and: "AND", shiftLeft: "LSL", shiftRight: "LSR",
	}
	neonConditions = map[condition]string{
		equal: "EQ", unequal: "NE", nonzero: "NE", less: "LT", notLess: "GE", greater: "GT", notGreater: "LE",
	}
)

func (n *neon) load(argument gotypes.Component) Register {
	source := resolve(argument)
	if source.Type.Kind() != types.Bool {
		return clone(source.Addr)
	}
	r := newInteger()
	n.set("MOVBU %v, %v", source.Addr, r)
	return r
}

func (n *neon) loadInt32(source Mem) Register {
	r := newInteger()
	n.set("MOVW %v, %v", n.direct(source), r)
	return r
}

func (n *neon) multiple(count int, source Op) Register {
	r := clone(Imm(uint64(count)))
	n.update(times, source, r)
	return r
}

func (n *neon) address(place Mem, target Register) {
	if place.Index != nil {
		n.set("ADD %v<<%v, %v, %v", place.Index, mathbits.TrailingZeros8(place.Scale), place.Base, target)
		place.Base = target
	}
	if place.Disp == 0 {
		n.move(place.Base, target)
	} else {
		n.set("ADD $%v, %v, %v", place.Disp, place.Base, target)
	}
}

func (*neon) local() Op                   { return newInteger() }
func (n *neon) move(source, target Op)    { n.set(movd.text, source, target) }
func (n *neon) clear(target Register)     { n.move(Imm(0), target) }
func (n *neon) increment(target Register) { n.update(plus, Imm(1), target) }
func (n *neon) update(op operation, source, target Op) {
	n.set(neonUpdates[op]+" %v, %v", source, target)
}
func (n *neon) prefetch(place Mem) { n.emit(form{text: "PRFM %v, PLDL1KEEP"}, n.direct(place)) }
func (n *neon) compare(a, b Op)    { n.emit(form{text: "CMP %v, %v"}, b, a) }

func (n *neon) moveIf(c condition, source, target Register) {
	n.set("CSEL %v, %v, %v, %v", neonConditions[c], source, target, target)
}

func (n *neon) jump(c condition, label string) { n.branch("B"+neonConditions[c], label) }

func (n *neon) label(name string) {
	n.lines = append(n.lines, line{label: name})
	clear(n.sums)
}
