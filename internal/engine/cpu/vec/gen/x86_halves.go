package main

import (
	"fmt"
	"os"
	"regexp"
	"strconv"

	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/ir"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"

	"github.com/tolk-mt/tolk/internal/engine/cpu/vec"
)

// Neither avo nor Go's assembler knows the bfloat16 instructions. They go through register
// allocation by name, and encodeHalves then spells them in bytes.
var halfEncodings = map[string]struct{ prefix, opcode int }{
	"VDPBF16PS":      {0b10, 0x52},
	"VCVTNE2PS2BF16": {0b11, 0x72},
}

// encodeHalves rewrites those instructions in a file, as EVEX.512.0F38.W0 on three registers.
func encodeHalves(path string) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	pattern := regexp.MustCompile(`(V\w*BF16\w*) +Z(\d+), Z(\d+), Z(\d+)`)
	return os.WriteFile(path, pattern.ReplaceAllFunc(text, func(line []byte) []byte {
		parts := pattern.FindStringSubmatch(string(line))
		number := func(i int) int { n, _ := strconv.Atoi(parts[i]); return n }
		e, rm, second, to := halfEncodings[parts[1]], number(2), number(3), number(4)
		high := ^(to>>3&1<<3 | rm>>3<<1 | to>>4) & 15
		evex := 0x62 | (high<<4|0b10)<<8 | (^second&15<<3|0b100|e.prefix)<<16 | (0x40|^second>>4&1<<3)<<24
		return fmt.Appendf(nil, "LONG $%#08x; WORD $%#04x // %s Z%d, Z%d, Z%d",
			evex, e.opcode|(0xc0|to&7<<3|rm&7)<<8, parts[1], rm, second, to)
	}), 0o666)
}

// addHalfProducts adds two products of bfloat16 numbers to each lane.
func addHalfProducts(sums [][]VecVirtual, a strided, row []VecVirtual) {
	for i, ofRow := range sums {
		element := m.broadcast(a.at(i))
		for j, sum := range ofRow {
			operands := []Op{element, row[j], sum}
			Instruction(&ir.Instruction{Opcode: "VDPBF16PS", Operands: operands, Inputs: operands, Outputs: []Op{sum}})
		}
	}
}

// halved returns the lanes of first and then those of second, rounded to bfloat16.
func halved(first, second VecVirtual) VecVirtual {
	v := m.register()
	Instruction(&ir.Instruction{
		Opcode: "VCVTNE2PS2BF16", Operands: []Op{first, second, v}, Inputs: []Op{first, second}, Outputs: []Op{v},
	})
	return v
}

func halve() {
	function("halve", "(dst, src []float32, stride, rows, cols int)", func() {
		dst, src, stride := base("dst"), base("src"), byteStride("stride")
		while(integer("rows"), 1, func() {
			from, left := clone(src), integer("cols")
			while(left, 32, func() {
				PREFETCHT0(Mem{Base: from, Index: stride, Scale: 4})
				PREFETCHT0(Mem{Base: from, Index: stride, Scale: 4, Disp: 64})
				VMOVUPS(halved(m.copy(Mem{Base: from}), m.copy(Mem{Base: from, Disp: 64})), Mem{Base: dst})
				ADDQ(U32(128), from)
				ADDQ(Imm(64), dst)
			})
			unlessZero(left, func() {
				ones, low, high := GP32(), K(), K()
				MOVL(I32(-1), ones)
				BZHIL(clone(left).As32(), ones, ones)
				KMOVD(ones, low)
				KSHIFTRD(Imm(16), low, high)
				v := halved(m.loadMasked(Mem{Base: from}, low, m.register()),
					m.loadMasked(Mem{Base: from, Disp: 64}, high, m.register()))
				INCQ(left)
				SHRQ(Imm(1), left)
				m.storeMasked(Mem{Base: dst}, m.leadingLanes(left)(0), v)
				LEAQ(Mem{Base: dst, Index: left, Scale: 4}, dst)
			})
			ADDQ(stride, src)
		})
	})
}

func packHalves() {
	function("packHalves", packSignature, func() {
		order := make([]uint32, vec.Lanes)
		for i := range order {
			order[i] = uint32(i | (vec.Lanes+i)<<16)
		}
		interleaved := m.copy(m.table(order...))
		packRows(2, func(rows []VecVirtual) VecVirtual {
			if len(rows) == 1 {
				rows = append(rows, m.zero())
			}
			return x86Apply(VPERMW, interleaved, halved(rows[0], rows[1]))
		})
	})
}

// vendor emits a function that returns the first four letters of the processor's maker.
func vendor() {
	TEXT("vendor", NOSPLIT, "func() uint32")
	XORL(EAX, EAX)
	XORL(ECX, ECX)
	CPUID()
	Store(EBX, ReturnIndex(0))
	RET()
}
