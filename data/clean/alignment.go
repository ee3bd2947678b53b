package clean

import (
	"context"
	"errors"

	"github.com/tolk-mt/tolk/align"
	"github.com/tolk-mt/tolk/bpe"
	"github.com/tolk-mt/tolk/data/internal/pieces"
)

// alignedTogether is the most pairs that one aligner learns from, which bounds its memory.
const alignedTogether = 100_000

// screenAlignment marks the real pairs whose sides predict each other too little.
func (c *Cleaner) screenAlignment(ctx context.Context, subwords *bpe.Model, encoded []Pieces) error {
	words := pieces.WordsOf(subwords)
	o := align.Options{Model: align.Model2, Iterations: 4, Threads: c.options.Threads, Progress: c.options.Progress}
	for _, s := range c.streams {
		isReal := s.Source != s.Target && !s.source.Synthetic
		if !isReal || s.isReverse {
			continue
		}
		sources, targets := encoded[s.Source], encoded[s.Target]
		parts := (len(s.verdicts) + alignedTogether - 1) / alignedTogether
		for part := range parts {
			lines := s.keptEvery(part, parts) // from all over, so that a bad passage is judged by the good ones
			aligner, err := words.Align(ctx, sources, targets, lines, o)
			if err != nil {
				return err
			}
			err = aligner.Each(ctx, func(found align.Alignment) error {
				line := lines[0]
				lines = lines[1:]
				tooLong := max(len(sources.At(line)), len(targets.At(line))) > align.MaxWords
				if found.Score < *c.options.Filter.MinAlignment && !tooLong {
					s.verdicts[line] = dropAlignment
				}
				return nil
			})
			if err := errors.Join(err, aligner.Close()); err != nil {
				return err
			}
		}
	}
	return nil
}

// keptEvery returns the kept lines among first, first+stride and so on.
func (s *stream) keptEvery(first, stride int) (lines []int) {
	for line := first; line < len(s.verdicts); line += stride {
		if s.verdict(line) == Keep {
			lines = append(lines, line)
		}
	}
	return lines
}
