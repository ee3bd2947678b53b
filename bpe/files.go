package bpe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"sync"

	"github.com/tolk-mt/tolk/internal/textio"
)

// LearnLines learns one model from lines of text, and saves it to out, which must be none of the
// inputs that they come from. It counts words on the given number of threads; 0 means one for each core.
func LearnLines(
	ctx context.Context, lines iter.Seq2[string, error], inputs []string, out string, threads int, o LearnOptions,
) (*Model, error) {
	if err := cmp.Or(o.Validate(), textio.CheckOutput(out, inputs...)); err != nil {
		return nil, err
	}
	counter, err := countLines(ctx, lines, workerCount(threads))
	if err != nil {
		return nil, err
	}
	m, err := Learn(ctx, counter, o)
	if err != nil {
		return nil, err
	}
	if err := m.Save(out); err != nil {
		return nil, fmt.Errorf("cannot write %s: %w", out, err)
	}
	return m, nil
}

func countLines(ctx context.Context, lines iter.Seq2[string, error], workers int) (*Counter, error) {
	batches, counters := make(chan batch, 2*workers), make([]*Counter, workers)
	var group sync.WaitGroup
	for i := range counters {
		counters[i] = NewCounter()
		group.Go(func() {
			for b := range batches {
				for _, line := range b.lines {
					counters[i].Add(line, 1)
				}
			}
		})
	}
	err := readLines(lines, &batcher{send: func(b batch) bool {
		batches <- b
		return ctx.Err() == nil
	}})
	close(batches)
	group.Wait()
	if err := errors.Join(err, ctx.Err()); err != nil {
		return nil, err
	}
	for _, other := range counters[1:] {
		counters[0].Merge(other)
	}
	return counters[0], nil
}

func readLines(lines iter.Seq2[string, error], b *batcher) error {
	for line, err := range lines {
		if err != nil || b.stopped {
			return err
		}
		b.pending = append(b.pending, line...)
		b.endLine()
	}
	b.flush()
	return nil
}
