package clean

import "math/bits"

// lineSet is an open-addressed table of lines. A slot holds half of a hash, and the line from 1.
// Texts with equal halves are compared, so the hash decides nothing.
type lineSet []uint64

func newLineSet(lines int) lineSet { return make(lineSet, lines+lines/2+1) }

// add reports whether the line is new.
func (set lineSet) add(hash uint64, line int, equals func(earlier int) bool) bool {
	half := uint64(uint32(hash))
	for at, _ := bits.Mul64(hash, uint64(len(set))); ; at++ {
		if at == uint64(len(set)) {
			at = 0
		}
		slot := set[at]
		if slot == 0 {
			set[at] = half<<32 | uint64(line+1)
			return true
		}
		if slot>>32 == half && equals(int(uint32(slot))-1) {
			return false
		}
	}
}
