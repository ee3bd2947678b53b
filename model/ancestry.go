package model

import (
	"bytes"

	"github.com/tolk-mt/tolk/internal/engine/kernel"
	"github.com/tolk-mt/tolk/internal/engine/op"
)

// ancestry lists, for each hypothesis, the cache slots of its positions, so that reordering hypotheses
// moves only these indices. The lists stay on the device, where each step copies those of the step
// before into the other half of their memory. The host sends only each row's parent and new slot.
type ancestry struct {
	slots        *op.Node // the lists, once a step has extended them
	spans, links *column  // see [kernel.ExtendAncestry]
	half         int

	tree slotTree
	last []int32 // the slot of each row of the last step
}

func newAncestry(s scope, slots int, rows kernel.Layout) *ancestry {
	a := &ancestry{spans: s.column("spans", rows, 2), links: s.column("links", rows, 2), half: slots}
	a.slots = s.ExtendAncestry(s.ints("lists", kernel.Layout{Rows: 2 * slots}, 1), a.spans.node, a.links.node)
	return a
}

// extend adds the spans and links of a step.
func (a *ancestry) extend(h *hypotheses) {
	if h.position == 0 {
		a.tree.reset()
		a.last = a.last[:0]
	}
	for _, parent := range h.parents {
		a.tree.children[a.last[parent]]++
	}
	for _, slot := range a.last {
		a.tree.prune(slot)
	}
	start := func(position, row int) int32 { return int32(position%2*a.half + row*(position+1)) }
	slot := int32(0)
	for row := range h.sentences {
		inherited, parentSlot := int32(0), int32(noSlot)
		if h.position > 0 {
			parent := int(h.parents[row])
			inherited, parentSlot = start(h.position-1, parent), a.last[parent]
		}
		slot = a.tree.take(slot, parentSlot)
		a.spans.add(start(h.position, row), int32(h.position+1))
		a.links.add(inherited, slot)
	}
	a.last = a.last[:0]
	for row := range h.sentences {
		a.last = append(a.last, a.links.values[2*row+1])
	}
}

const noSlot = -1

// slotTree knows which slots of the cache some hypothesis still needs. Giving out the lowest of the
// others keeps the part of the cache in use small.
type slotTree struct {
	parents, children []int32
	taken             []byte // 1 or 0, which is quick to search for
}

func (t *slotTree) reset() {
	t.parents, t.children, t.taken = t.parents[:0], t.children[:0], t.taken[:0]
}

// take returns the lowest free slot from the given one on.
func (t *slotTree) take(from, parent int32) int32 {
	skipped := bytes.IndexByte(t.taken[from:], 0)
	if skipped < 0 {
		t.parents = append(t.parents, parent)
		t.children = append(t.children, 0)
		t.taken = append(t.taken, 1)
		return int32(len(t.taken) - 1)
	}
	slot := from + int32(skipped)
	t.parents[slot], t.taken[slot] = parent, 1
	return slot
}

// prune frees a slot that has no children, and the ancestors that it leaves without any.
func (t *slotTree) prune(slot int32) {
	for slot != noSlot && t.children[slot] == 0 {
		t.taken[slot] = 0
		slot = t.parents[slot]
		if slot != noSlot {
			t.children[slot]--
		}
	}
}
