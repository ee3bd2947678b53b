package data

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync/atomic"
	"unicode/utf8"

	"github.com/tolk-mt/tolk/data/internal/cache"
	"github.com/tolk-mt/tolk/data/internal/formats"
	"github.com/tolk-mt/tolk/data/internal/store"
)

const (
	// maxInvalidPercent is the part of a training file's lines that may be dropped as not UTF-8, and
	// maxMalformedPercent the part that may be dropped as malformed, beyond those that are named.
	maxInvalidPercent, maxMalformedPercent = 1, 5
	// linesNamed is how many of each kind are named for a file.
	linesNamed       = 10
	reportEveryLines = 1 << 16
)

// remark is something to say about a file of a source, at a line unless that is zero.
type remark struct {
	File, Line int
	Text       string
}

// copyText reads each training file once, into rows that later passes can reach in any order.
// No other part of preparation knows the format of a training file.
func (b *builder) copyText(ctx context.Context, scratch, out *store.Store) error {
	sources := sourcesOf(b.columns)
	b.text = make([]store.Rows[byte], len(b.columns))
	b.verdicts = make([][]verdict, len(b.columns))
	b.summary.Remarks = make([][]remark, len(sources))

	bar := b.options.Progress.Start("reading", 0)
	defer bar.Finish()
	var done atomic.Int64
	advance := func() error {
		lines := done.Add(reportEveryLines)
		bar.Set(lines, fmt.Sprintf("%d lines", lines))
		return ctx.Err()
	}
	copiers := map[*source]*copier{}
	rows := func(s *source, file int) int { return copiers[s].files[file].rows }
	lengthIn := func(c *corpus) func(side, row int) int {
		return func(side, row int) int { return len(b.text[c.columns[side].index].At(row)) }
	}
	// A corpus is copied again only if one of its files has more blank lines at its end than another.
	for pass, pending := 0, slices.Concat(b.train, b.extra); len(pending) > 0; pass++ {
		var next []*copier
		for _, c := range pending {
			for _, s := range sourcesOf(c.columns) {
				copiers[s] = &copier{builder: b, source: s, files: make([]fileTally, len(s.files)), advance: advance}
				next = append(next, copiers[s])
			}
		}
		err := inParallel(len(next), b.threads, func(i int) error { return next[i].copy(scratch, pass) })
		if err != nil {
			return err
		}
		pending = slices.DeleteFunc(pending, func(c *corpus) bool { return !c.cutBlankEnds(rows, lengthIn(c)) })
	}
	for i, s := range sources {
		b.summary.Remarks[i] = copiers[s].remarks
		err := copiers[s].saveOrigins(out)
		if err != nil {
			return cache.Unwritable(err)
		}
	}
	for _, c := range slices.Concat(b.train, b.extra) {
		err := c.checkLineCounts(rows, lengthIn(c))
		if err != nil {
			return err
		}
	}
	return nil
}

// copier copies one source.
type copier struct {
	*builder
	source  *source
	advance func() error

	texts   []*store.RowWriter[byte] // for each of the source's columns
	origins originWriter
	rows    int
	files   []fileTally
	remarks []remark

	finishedOrigins []uint32
}

type fileTally struct {
	rows               int
	invalid, malformed faults
}

type faults struct {
	count int
	first remark
}

func (c *copier) copy(scratch *store.Store, pass int) error {
	for _, col := range c.source.columns {
		c.texts = append(c.texts, store.NewRowWriter[byte](scratch, fmt.Sprint("text-", col.index, "-", pass)))
		c.verdicts[col.index] = nil
	}
	c.origins.Writer = store.NewWriter[uint32](scratch, fmt.Sprint(originsArray(c.source), "-", pass))
	err := c.source.read(func(file int, text string) { c.remarks = append(c.remarks, remark{file, 0, text}) }, c.add)
	if err != nil {
		return err
	}
	for i, f := range c.files {
		switch name := c.source.files[i].name; {
		case f.invalid.count*100 > f.rows*maxInvalidPercent:
			return fmt.Errorf("%s:%d: the file is not UTF-8 (%d of its %d lines are invalid); save it as UTF-8",
				name, f.invalid.first.Line, f.invalid.count, f.rows)
		case f.malformed.count > min(linesNamed, f.rows-1) && f.malformed.count*100 > f.rows*maxMalformedPercent:
			return fmt.Errorf("%s:%d: %s, and %d of the %d rows are malformed; mend them, or give the corpus its format and columns",
				name, f.malformed.first.Line, f.malformed.first.Text, f.malformed.count, f.rows)
		}
	}
	c.finishedOrigins, err = c.origins.Finish()
	for i, col := range c.source.columns {
		var failed error
		c.text[col.index], failed = c.texts[i].Finish()
		err = errors.Join(err, failed)
	}
	if err != nil {
		return cache.Unwritable(err)
	}
	return nil
}

func (c *copier) saveOrigins(out *store.Store) error {
	const chunk = 1 << 16
	w := store.NewWriter[uint32](out, originsArray(c.source))
	for values := range slices.Chunk(c.finishedOrigins, chunk) {
		w.Append(values...)
	}
	_, err := w.Finish()
	return err
}

func (c *copier) add(file int, row formats.Row) error {
	if int64(max(c.rows, row.Line)) >= math.MaxUint32 {
		return fmt.Errorf("%s has more than %d lines; split it into several corpora",
			RedactURL(c.source.path), uint32(math.MaxUint32))
	}
	worst := keep
	for i, col := range c.source.columns {
		v, text := keep, row.Sides[col.side]
		if !utf8.ValidString(text) {
			v = dropInvalid
		} else if row.Flaw != "" {
			v = dropMalformed
		}
		c.verdicts[col.index], worst = append(c.verdicts[col.index], v), max(worst, v)
		c.texts[i].Append([]byte(text))
	}
	switch worst {
	case dropInvalid:
		c.note(&c.files[file].invalid, remark{file, row.Line, notUTF8})
	case dropMalformed:
		c.note(&c.files[file].malformed, remark{file, row.Line, row.Flaw})
	}
	c.origins.add(c.rows, file, row.Line)
	c.files[file].rows++
	if c.rows++; c.rows%reportEveryLines == 0 {
		return c.advance()
	}
	return nil
}

func (c *copier) note(kind *faults, r remark) {
	if kind.count++; kind.count == 1 {
		kind.first = r
	}
	if kind.count <= linesNamed {
		c.remarks = append(c.remarks, remark{r.File, r.Line, r.Text + ", so its pair is dropped"})
	} else if kind.count == linesNamed+1 {
		c.remarks = append(c.remarks, remark{r.File, 0, "further such lines are dropped and counted, but not named"})
	}
}
