package plan

import (
	"slices"

	"github.com/tolk-mt/tolk/internal/engine/kernel"
)

// schedule is the kernels of all stages while they are being improved.
type schedule struct {
	stages  [][]kernel.Kernel
	outputs []*kernel.Tensor
	// homes maps a tensor to another whose memory it takes over.
	homes map[*kernel.Tensor]*kernel.Tensor
	// readers counts the operands that read each tensor, and one more for an output.
	readers map[*kernel.Tensor]int
	// overlaps is the device's [kernel.Limits.Overlaps].
	overlaps bool
}

func newSchedule(overlaps bool) *schedule {
	return &schedule{homes: map[*kernel.Tensor]*kernel.Tensor{}, readers: map[*kernel.Tensor]int{}, overlaps: overlaps}
}

func (s *schedule) optimize() {
	for _, t := range s.outputs {
		s.readers[t]++
	}
	for i, kernels := range slices.Backward(s.stages) {
		s.stages[i] = s.dropUnused(kernels)
	}
	for i, kernels := range s.stages {
		if s.overlaps {
			kernels = mergeLoops(kernels)
		}
		s.stages[i] = s.improve(kernels)
	}
}

// improve rewrites a list of kernels, and the body of each loop in it.
func (s *schedule) improve(kernels []kernel.Kernel) []kernel.Kernel {
	for _, k := range kernels {
		if loop, ok := k.(*kernel.Loop); ok {
			loop.Body = s.improve(loop.Body)
		}
	}
	return fuse(s.accumulateSums(s.accumulateTotals(kernels)))
}

// home returns the tensor that owns t's memory.
func (s *schedule) home(t *kernel.Tensor) *kernel.Tensor {
	for s.homes[t] != nil {
		t = s.homes[t]
	}
	return t
}

// dropUnused removes the kernels and the optional outputs that nothing reads, and counts readers.
func (s *schedule) dropUnused(kernels []kernel.Kernel) []kernel.Kernel {
	needed := func(o kernel.Operand) bool {
		return o.Writes && (o.Tensor().Buffer != nil || s.readers[o.Tensor()] > 0)
	}
	var kept []kernel.Kernel
	for _, k := range slices.Backward(kernels) {
		operands := kernel.Operands(k)
		if !slices.ContainsFunc(operands, needed) {
			continue
		}
		kept = append(kept, k)
		for _, o := range operands {
			if o.Reads {
				s.readers[o.Tensor()]++
			}
		}
		for _, o := range operands {
			if o.Optional && !needed(o) {
				*o.Field = nil
			}
		}
	}
	slices.Reverse(kept)
	return kept
}

// usage is where one list of kernels touches a tensor.
type usage struct {
	written       int // the last kernel to write it, counted from 1
	canAccumulate bool
	reads         []int
}

func usagesOf(kernels []kernel.Kernel) map[*kernel.Tensor]usage {
	usages := map[*kernel.Tensor]usage{}
	for i, k := range kernels {
		_, isLoop := k.(*kernel.Loop)
		for _, o := range kernel.Operands(k) {
			u := usages[o.Tensor()]
			if o.Reads {
				u.reads = append(u.reads, i+1)
			}
			if o.Writes {
				u.written, u.canAccumulate = i+1, o.CanAccumulate && !isLoop && !o.Tensor().Accumulate
			}
			usages[o.Tensor()] = u
		}
	}
	return usages
}

// accumulateTotals has the kernels that compute the terms of a total add them straight to it.
func (s *schedule) accumulateTotals(kernels []kernel.Kernel) []kernel.Kernel {
	usages := usagesOf(kernels)
	var leftOver []kernel.Kernel
	var add func(term, total *kernel.Tensor)
	add = func(term, total *kernel.Tensor) {
		if u := usages[term]; s.readers[term] == 1 && u.written > 0 {
			if sum, ok := kernels[u.written-1].(*kernel.Sum); ok {
				kernels[u.written-1] = nil
				add(sum.A, total)
				add(sum.B, total)
				return
			}
			if u.canAccumulate {
				term.Buffer, term.Offset, term.Accumulate = total.Buffer, total.Offset, true
				return
			}
		}
		leftOver = append(leftOver, &kernel.Sum{A: total, B: term, Y: total})
	}
	last := 0
	for i, k := range kernels {
		if sum, ok := k.(*kernel.Sum); ok && sum.Y == sum.A {
			kernels[i], last = nil, i
			add(sum.B, sum.A)
		}
	}
	return withoutGaps(slices.Insert(kernels, last, leftOver...))
}

// openTotals marks the operand through which each total is first written.
func openTotals(kernels []kernel.Kernel, totals []Total) {
	type place struct {
		buffer kernel.Buffer
		offset int
	}
	unopened := map[place]bool{}
	for _, total := range totals {
		unopened[place{total.Into.Buffer, total.Into.Offset}] = true
	}
	for _, k := range kernels {
		for _, o := range kernel.Operands(k) {
			opening := *o.Tensor() // a copy, as later sums share the tensor
			if at := (place{opening.Buffer, opening.Offset}); unopened[at] {
				opening.Opens, unopened[at] = true, false
				*o.Field = &opening
			}
		}
	}
}

// accumulateSums removes each Y = A + B whose A is dead, but for that sum, by the time B is
// computed: B is then added to A where it lies.
func (s *schedule) accumulateSums(kernels []kernel.Kernel) []kernel.Kernel {
	usages := usagesOf(kernels)
	for i, k := range kernels {
		sum, ok := k.(*kernel.Sum)
		if !ok || sum.Y.Buffer != nil {
			continue
		}
		a, b := usages[sum.A], usages[sum.B]
		deadBefore := a.written > 0 && a.written < b.written && len(a.reads) == s.readers[sum.A] &&
			!slices.ContainsFunc(a.reads, func(at int) bool { return at >= b.written && at != i+1 })
		if deadBefore && b.canAccumulate && s.readers[sum.B] == 1 {
			sum.B.Accumulate, s.homes[sum.B], s.homes[sum.Y] = true, sum.A, sum.A
			usages[sum.Y] = usage{written: b.written, reads: usages[sum.Y].reads}
			kernels[i] = nil
		}
	}
	return withoutGaps(kernels)
}

// fuse joins each residual connection with a normalisation that follows it at once.
func fuse(kernels []kernel.Kernel) []kernel.Kernel {
	for i := 1; i < len(kernels); i++ {
		residual, _ := kernels[i-1].(*kernel.Residual)
		if norm, ok := kernels[i].(*kernel.Norm); ok && residual != nil && norm.X == residual.Y {
			kernels[i-1], kernels[i] = nil, &kernel.ResidualNorm{Residual: residual, Norm: norm}
		}
	}
	return withoutGaps(kernels)
}

func withoutGaps(kernels []kernel.Kernel) []kernel.Kernel {
	return slices.DeleteFunc(kernels, func(k kernel.Kernel) bool { return k == nil })
}
