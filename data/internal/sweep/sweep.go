// Package sweep spreads work over threads so that the result never depends on their number.
package sweep

import (
	"cmp"
	"context"
	"sync/atomic"

	"github.com/tolk-mt/tolk/internal/parallel"
	"github.com/tolk-mt/tolk/internal/progress"
)

// BlockLines is how many lines a thread takes at a time.
const BlockLines = 1024

// Each runs task for each i below n, and returns the error of the lowest i that fails.
func Each(n, threads int, task func(i int) error) error {
	errs := make([]error, n)
	var failed atomic.Int64 // one more than the i of some failed task
	parallel.Each(n, threads, func(_, i int) {
		if f := int(failed.Load()); f != 0 && f <= i {
			return
		}
		errs[i] = task(i)
		if errs[i] != nil {
			failed.Store(int64(i + 1))
		}
	})
	return cmp.Or(errs...)
}

// Pass works through lines in rounds of blocks, which bounds the results held in memory.
type Pass struct {
	threads int
	bar     *progress.Bar
	done    int64
}

// Block is the lines [From, To), given to one worker. Slot is its place in its round.
type Block struct{ Worker, Slot, From, To int }

// Start opens the progress bar of a pass over that many lines.
func Start(reporter *progress.Reporter, label string, lines int64, threads int) *Pass {
	return &Pass{threads: threads, bar: reporter.Start(label, lines)}
}

// Finish closes the progress bar.
func (p *Pass) Finish() { p.bar.Finish() }

// Slots is the number of blocks in a round.
func (p *Pass) Slots() int { return 16 * p.threads }

// Run calls work on every block of [0, lines), in parallel. If collect is not nil, it is called
// with each block's slot, in the order of the lines and before that slot is used again.
func (p *Pass) Run(ctx context.Context, lines int, work func(Block), collect func(slot int)) error {
	round := p.Slots() * BlockLines
	for start := 0; start < lines && ctx.Err() == nil; start += round {
		end := min(lines, start+round)
		blocks := (end - start + BlockLines - 1) / BlockLines
		parallel.Each(blocks, p.threads, func(worker, slot int) {
			from := start + slot*BlockLines
			work(Block{worker, slot, from, min(end, from+BlockLines)})
		})
		if collect != nil {
			for slot := range blocks {
				collect(slot)
			}
		}
		p.done += int64(end - start)
		p.bar.Set(p.done, "")
	}
	return ctx.Err()
}
