package align

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"iter"
	"os"
	"slices"

	"github.com/tolk-mt/tolk/internal/parallel"
)

// encodedPair holds the word ids of the source and of the target, each after the NULL word.
// A pair that is not to be aligned has only those.
type encodedPair [2][]int32

func (p encodedPair) empty() bool { return len(p[0]) == 1 }

// blockCells is about the word pairs in a block, the unit that a thread takes.
const blockCells = 1 << 16

// corpus is the encoded pairs, as blocks of varints in a temporary file.
type corpus struct {
	file    *os.File
	named   bool    // the file could not be removed while it is open
	ends    []int64 // of the blocks, after a 0
	tooLong int
}

func newCorpus() (*corpus, error) {
	file, err := os.CreateTemp("", "tolk-align-")
	if err != nil {
		return nil, err
	}
	return &corpus{file: file, named: os.Remove(file.Name()) != nil, ends: []int64{0}}, nil
}

func (c *corpus) close() error {
	err := c.file.Close()
	if c.named {
		err = errors.Join(err, os.Remove(c.file.Name()))
	}
	return err
}

// read stores the pairs, and gives the lexicon their words and word pairs.
func (c *corpus) read(ctx context.Context, pairs iter.Seq2[Pair, error], l *lexicon) error {
	var block []byte
	var encoded encodedPair
	cells := 0
	for pair, err := range pairs {
		if err != nil {
			return err
		}
		longer := max(len(pair.Source), len(pair.Target))
		if longer > MaxWords {
			c.tooLong++
		}
		if longer > MaxWords || min(len(pair.Source), len(pair.Target)) == 0 {
			pair = Pair{}
		}
		for side, words := range [2][]string{pair.Source, pair.Target} {
			encoded[side] = append(encoded[side][:0], null)
			block = binary.AppendUvarint(block, uint64(len(words)))
			for _, word := range words {
				id := l.words[side].count(word)
				encoded[side] = append(encoded[side], id)
				block = binary.AppendUvarint(block, uint64(id))
			}
		}
		l.admit(encoded)
		cells += len(encoded[0]) * len(encoded[1])
		if cells >= blockCells {
			if err := errors.Join(ctx.Err(), c.write(block)); err != nil {
				return err
			}
			block, cells = block[:0], 0
		}
	}
	return c.write(block)
}

func (c *corpus) write(block []byte) error {
	c.ends = append(c.ends, c.ends[len(c.ends)-1]+int64(len(block)))
	if _, err := c.file.Write(block); err != nil {
		return fmt.Errorf("keeping the corpus in a temporary file: %w; set TMPDIR to a folder with room", err)
	}
	return nil
}

// block yields the pairs of a block, each valid until the next. It uses the worker's memory.
func (c *corpus) block(w *worker, index int) (iter.Seq[encodedPair], error) {
	size := int(c.ends[index+1] - c.ends[index])
	w.block = slices.Grow(w.block[:0], size)[:size]
	_, err := c.file.ReadAt(w.block, c.ends[index])
	return func(yield func(encodedPair) bool) {
		rest := w.block
		next := func() int32 {
			value, length := binary.Uvarint(rest)
			rest = rest[length:]
			return int32(value)
		}
		for len(rest) > 0 {
			for side := range w.pair {
				w.pair[side] = append(w.pair[side][:0], null)
				for range next() {
					w.pair[side] = append(w.pair[side], next())
				}
			}
			if !yield(w.pair) {
				return
			}
		}
	}, err
}

// sweep runs work on every block, in parallel, and hands the results to collect in the corpus's order.
func sweep[R any](
	ctx context.Context, a *Aligner, work func(*worker, iter.Seq[encodedPair]) R, collect func(R) error,
) error {
	results, blocks := make([]R, 16*len(a.workers)), len(a.corpus.ends)-1
	for first := 0; first < blocks; first += len(results) {
		round := results[:min(len(results), blocks-first)]
		errs := make([]error, len(round))
		parallel.Each(len(round), len(a.workers), func(thread, i int) {
			pairs, err := a.corpus.block(a.workers[thread], first+i)
			if err != nil {
				errs[i] = err
				return
			}
			round[i] = work(a.workers[thread], pairs)
		})
		if err := cmp.Or(ctx.Err(), cmp.Or(errs...)); err != nil {
			return err
		}
		for _, result := range round {
			if err := collect(result); err != nil {
				return err
			}
		}
	}
	return nil
}
