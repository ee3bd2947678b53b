// Package clean decides which pairs of a corpus are trained on, and holds out dev and test sets.
//
// A [Cleaner] is given columns of text, and streams that pair them. Its steps go in this order:
// [Cleaner.Reserve] for each dev or test set that has files of its own, [Cleaner.HoldOut] for each
// that is taken from the corpus, [Cleaner.Screen], and once the text is split into subwords
// [Cleaner.ScreenLength] and [Cleaner.ScreenEncoded]. Each pair then has a [Verdict].
//
// No sentence of a dev or test set is kept, on either side, whatever its case and spacing. The held-out
// lines depend on the text alone, and nothing depends on the number of threads. A cleaner holds a byte
// a line in memory, and 12 more while it looks for duplicates.
package clean

import (
	"context"
	"runtime"
	"slices"
	"strings"

	"github.com/tolk-mt/tolk/bpe"
	"github.com/tolk-mt/tolk/data/internal/sweep"
	"github.com/tolk-mt/tolk/internal/parallel"
	"github.com/tolk-mt/tolk/internal/progress"
	"github.com/tolk-mt/tolk/lang"
)

// Lines is the text of a column. A cleaner returns no part of it without copying, but by [Cleaner.Line].
type Lines interface {
	Len() int
	At(line int) string
}

// Column is one language of one corpus.
type Column struct {
	Language string
	Lines    Lines
	// Verdicts, unless nil, has what reading found wrong with each line. The cleaner takes it over.
	Verdicts []Verdict
	// Synthetic marks the columns of back-translated pairs, which nothing is learned from.
	Synthetic bool
}

// Stream pairs two columns line by line. For monolingual text they are the same one.
type Stream struct{ Source, Target int }

// Options says how to clean. Every field is optional.
type Options struct {
	Filter Filter
	// Text rewrites each line before it is judged.
	Text lang.Rules
	// Languages orders those of the columns for the language filter.
	Languages []string
	// Version is that of the rules. Zero is the newest. Seed chooses the held-out lines under version 1.
	Version int
	Seed    uint64
	// Threads defaults to all cores.
	Threads  int
	Progress *progress.Reporter
}

// Cleaner judges the lines and pairs of a corpus.
type Cleaner struct {
	options Options
	rewrite func(string) string
	columns []Column
	streams []stream
	// reserved holds every dev and test sentence, and defaultDev those of the dev sets of no given size.
	reserved, defaultDev sentenceSet
}

type stream struct {
	source, target *Column
	Stream
	// verdicts are on what shows only in both sides together.
	verdicts []Verdict
	// A reverse stream has the columns of an earlier one the other way round, and shares its verdicts.
	isReverse bool
}

// New returns a cleaner that has dropped nothing yet.
func New(columns []Column, streams []Stream, o Options) (*Cleaner, error) {
	rewrite, err := o.Text.Compile()
	if err != nil {
		return nil, err
	}
	o.Filter = o.Filter.WithDefaults()
	if o.Threads <= 0 {
		o.Threads = runtime.GOMAXPROCS(0)
	}
	c := &Cleaner{options: o, rewrite: rewrite, columns: slices.Clone(columns)}
	c.reserved, c.defaultDev = sentenceSet{}, sentenceSet{}
	for i := range c.columns {
		if column := &c.columns[i]; column.Verdicts == nil {
			column.Verdicts = make([]Verdict, column.Lines.Len())
		}
	}
	earlier := map[Stream][]Verdict{}
	for _, s := range streams {
		made := stream{source: &c.columns[s.Source], target: &c.columns[s.Target], Stream: s}
		made.verdicts, made.isReverse = earlier[Stream{s.Target, s.Source}]
		if !made.isReverse {
			made.verdicts = make([]Verdict, made.source.Lines.Len())
		}
		earlier[s] = made.verdicts
		c.streams = append(c.streams, made)
	}
	return c, nil
}

// Screen judges all that shows before the text is split into subwords.
func (c *Cleaner) Screen(ctx context.Context) error {
	err := c.screenLines(ctx, "checking", func(_ *Column, text string) Verdict { return c.judge(text) })
	if err != nil {
		return err
	}
	if c.options.Filter.DropWrongLanguage {
		if err := c.screenLanguages(ctx); err != nil {
			return err
		}
	}
	return c.screenPairs(ctx)
}

// Pieces holds the subwords of each line of a column.
type Pieces interface {
	At(line int) []int32
}

// ScreenEncoded judges pairs by their subwords, of which it is given each column's.
func (c *Cleaner) ScreenEncoded(ctx context.Context, subwords *bpe.Model, encoded []Pieces) error {
	parallel.Each(len(c.streams), c.options.Threads, func(_, i int) {
		if s := &c.streams[i]; !s.isReverse {
			s.screenRatio(encoded[s.Source], encoded[s.Target], c.options.Filter.MaxRatio)
		}
	})
	if c.options.Filter.MinAlignment == nil {
		return nil
	}
	return c.screenAlignment(ctx, subwords, encoded)
}

// Line returns a line of a column after the text rules.
func (c *Cleaner) Line(column, line int) string { return c.rewrite(c.columns[column].Lines.At(line)) }

// KeepsLine reports whether nothing is wrong with a line by itself.
func (c *Cleaner) KeepsLine(column, line int) bool { return c.columns[column].Verdicts[line] == Keep }

// ScreenLength drops a line if that many subwords are too many. It may be called for different lines at once.
func (c *Cleaner) ScreenLength(column, line, subwords int) {
	if subwords > c.options.Filter.MaxLength {
		c.columns[column].Verdicts[line] = dropTooLong
	}
}

// Verdict returns the fate of a pair, by the steps taken so far.
func (c *Cleaner) Verdict(stream, line int) Verdict { return c.streams[stream].verdict(line) }

func (s *stream) verdict(line int) Verdict {
	return max(s.source.Verdicts[line], s.target.Verdicts[line], s.verdicts[line])
}

// Count returns how many pairs a stream keeps, and how many it drops for each reason.
func (c *Cleaner) Count(stream int) (kept int, dropped map[Reason]int) {
	s := &c.streams[stream]
	var counts [len(reasons)]int
	for line := range s.verdicts {
		counts[s.verdict(line)]++
	}
	dropped = map[Reason]int{}
	for v, n := range counts {
		if Verdict(v) != Keep && n > 0 {
			dropped[reasons[v]] = n
		}
	}
	return counts[Keep], dropped
}

// trimmed returns a sentence as training has it, without outer white space.
func (c *Cleaner) trimmed(text string) string { return strings.TrimSpace(c.rewrite(text)) }

// startPass opens a progress bar for one pass over every column.
func (c *Cleaner) startPass(label string) *sweep.Pass {
	var lines int64
	for _, column := range c.columns {
		lines += int64(column.Lines.Len())
	}
	return sweep.Start(c.options.Progress, label, lines, c.options.Threads)
}

// screenLines has each line judged that is still kept.
func (c *Cleaner) screenLines(ctx context.Context, label string, judge func(*Column, string) Verdict) error {
	pass := c.startPass(label)
	defer pass.Finish()
	for i := range c.columns {
		column := &c.columns[i]
		err := pass.Run(ctx, len(column.Verdicts), func(block sweep.Block) {
			for line := block.From; line < block.To; line++ {
				if column.Verdicts[line] == Keep {
					column.Verdicts[line] = judge(column, column.Lines.At(line))
				}
			}
		}, nil)
		if err != nil {
			return err
		}
	}
	return nil
}
