package plan

import (
	"slices"

	"github.com/tolk-mt/tolk/internal/engine/kernel"
)

// alignment suits the widest loads of every device.
const alignment = 256

// block is the memory of one tensor and of those that take it over.
type block struct {
	tensors       []*kernel.Tensor
	bytes, offset int
	stage         int
	first, last   int // the kernels that touch it
	uses          []use
	// lasting memory is never shared: it is an input, an output, or a link between stages.
	lasting bool
}

// use is a kernel's access to a block.
type use struct {
	time   int // the kernel's place among those of all stages
	writes bool
}

func (b *block) settle(buffer kernel.Buffer, offset int) {
	for _, t := range b.tensors {
		t.Buffer, t.Offset = buffer, offset
	}
}

type arena struct {
	blocks []*block // in order of first use
	bytes  int
}

// place gives an offset to every tensor that has no buffer. A block takes the place of the dead
// one that fits it best, and among those the last to die, whose memory is likeliest to be in cache.
func place(s *schedule, device kernel.Device) arena {
	a := arena{blocks: blocksOf(s, device)}
	isDead := func(b *block, time int) bool { return b.last < time }
	if s.overlaps {
		kernels := newOrder(s, a.blocks)
		isDead = func(b *block, time int) bool { return b.last < time && kernels.isOver(b, time) }
	}
	var slots []*slot
	for _, b := range a.blocks {
		var best *slot
		for _, candidate := range slots {
			fits := !b.lasting && candidate.bytes >= b.bytes && isDead(candidate.tenant, b.first)
			if fits && (best == nil || candidate.beats(best)) {
				best = candidate
			}
		}
		if best != nil {
			b.offset, best.tenant = best.offset, b
			continue
		}
		b.offset, a.bytes = a.bytes, a.bytes+(b.bytes+alignment-1)/alignment*alignment
		if !b.lasting {
			slots = append(slots, &slot{b.offset, b.bytes, b})
		}
	}
	return a
}

// slot is a place in the arena, and the last block to take it.
type slot struct {
	offset, bytes int
	tenant        *block
}

func (s *slot) beats(other *slot) bool {
	if s.bytes != other.bytes {
		return s.bytes < other.bytes
	}
	return s.tenant.last > other.tenant.last
}

func blocksOf(s *schedule, device kernel.Device) []*block {
	var blocks []*block
	byHome, time := map[*kernel.Tensor]*block{}, 0
	touch := func(t *kernel.Tensor, stage int) *block {
		home := s.home(t)
		if byHome[home] == nil {
			byHome[home] = &block{bytes: home.Size() * device.SizeOf(home.Type), stage: stage, first: time, lasting: true}
			blocks = append(blocks, byHome[home])
		}
		b := byHome[home]
		if b.last = time; !slices.Contains(b.tensors, t) {
			b.tensors = append(b.tensors, t)
		}
		return b
	}
	for stage, kernels := range s.stages {
		for _, k := range kernels {
			time++
			for _, o := range kernel.Operands(k) {
				if o.Tensor().Buffer != nil {
					continue
				}
				b := touch(o.Tensor(), stage)
				b.uses = append(b.uses, use{time, o.Writes})
				switch {
				case b.stage != stage:
					b.lasting = true
				case b.first == time && !o.Reads: // its content starts here
					b.lasting = false
				}
			}
		}
	}
	for _, t := range s.outputs {
		if t.Buffer == nil {
			touch(t, 0).lasting = true
		}
	}
	return blocks
}

func (a arena) temporaries() []*kernel.Tensor {
	var tensors []*kernel.Tensor
	for _, b := range a.blocks {
		if !b.lasting {
			tensors = append(tensors, b.tensors[0])
		}
	}
	return tensors
}
