package data

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync/atomic"
	"unicode/utf8"

	"github.com/tolk-mt/tolk/data/clean"
	"github.com/tolk-mt/tolk/data/internal/cache"
	"github.com/tolk-mt/tolk/data/internal/store"
	"github.com/tolk-mt/tolk/data/internal/sweep"
	"github.com/tolk-mt/tolk/data/read"
)

const (
	// maxInvalidPercent is the part of a training file's lines that may be dropped as not UTF-8, and
	// maxMalformedPercent the part that may be dropped as malformed, beyond those that are named.
	maxInvalidPercent, maxMalformedPercent = 1, 5
	// linesNamed is how many of each kind are named for a file.
	linesNamed       = 10
	reportEveryLines = 1 << 16
)

var dropInvalid, dropMalformed = clean.InvalidUTF8.Verdict(), clean.Malformed.Verdict()

// remark is something to say about a file of a source, at a line unless that is zero.
type remark struct {
	File, Line int
	Text       string
}

// copyText reads each training file once, into rows that later passes can reach in any order.
// It returns what it found wrong with each column's lines.
func (b *builder) copyText(ctx context.Context, scratch *store.Store) ([][]clean.Verdict, error) {
	bar := b.options.Progress.Start("reading", 0)
	defer bar.Finish()
	var done atomic.Int64
	advance := func() error {
		lines := done.Add(reportEveryLines)
		bar.Set(lines, fmt.Sprintf("%d lines", lines))
		return ctx.Err()
	}
	b.text = make([]mappedText, len(b.columns))
	copiers := map[*read.Source]*copier{}
	extentOf := func(c *corpus) read.Extent {
		return read.Extent{
			Rows:  func(s *read.Source, file int) int { return copiers[s].files[file].rows },
			Bytes: func(side, row int) int { return len(b.text[c.columns[side].index].At(row)) },
		}
	}
	// A corpus is copied again only if one of its files has more blank lines at its end than another.
	for attempt, pending := 0, b.trained(); len(pending) > 0; attempt++ {
		sources := sourcesOf(pending...)
		for _, s := range sources {
			copiers[&s.Source] = &copier{source: s, advance: advance}
		}
		err := sweep.Each(len(sources), b.options.Threads, func(i int) error {
			return copiers[&sources[i].Source].copy(scratch, attempt, b.text)
		})
		if err != nil {
			return nil, err
		}
		pending = slices.DeleteFunc(pending, func(c *corpus) bool { return !c.files().CutBlankEnds(extentOf(c)) })
	}
	for _, c := range b.trained() {
		if err := c.files().CheckLineCounts(extentOf(c)); err != nil {
			return nil, err
		}
	}
	var verdicts [][]clean.Verdict
	for _, s := range sourcesOf(b.trained()...) {
		c := copiers[&s.Source]
		verdicts = append(verdicts, c.verdicts...)
		b.summary.Remarks = append(b.summary.Remarks, c.remarks)
		if err := c.origins.save(b.out, originsArray(s)); err != nil {
			return nil, cache.Unwritable(err)
		}
	}
	return verdicts, nil
}

// copier copies one source.
type copier struct {
	source  *source
	advance func() error

	// For each of the source's columns.
	writers  []*store.RowWriter[byte]
	verdicts [][]clean.Verdict

	originWriter originWriter
	origins      origins // once the source is copied
	rows         int
	files        []fileCount
	remarks      []remark
}

type fileCount struct {
	rows               int
	invalid, malformed badRows
}

type badRows struct {
	count int
	first remark
}

// copy sets the text of the source's columns.
func (c *copier) copy(scratch *store.Store, attempt int, text []mappedText) error {
	columns := c.source.columns
	for _, col := range columns {
		c.writers = append(c.writers, store.NewRowWriter[byte](scratch, fmt.Sprint("text-", col.index, "-", attempt)))
	}
	c.verdicts = make([][]clean.Verdict, len(columns))
	c.files = make([]fileCount, len(c.source.Files))
	c.originWriter.Writer = store.NewWriter[uint32](scratch, fmt.Sprint(originsArray(c.source), "-", attempt))

	notice := func(file int, text string) { c.remarks = append(c.remarks, remark{file, 0, text}) }
	if err := c.source.Read(notice, c.add); err != nil {
		return err
	}
	for i, f := range c.files {
		if err := f.check(c.source.Files[i].Name); err != nil {
			return err
		}
	}
	errs := make([]error, len(columns)+1)
	c.origins, errs[0] = c.originWriter.Finish()
	for i, col := range columns {
		text[col.index].Rows, errs[i+1] = c.writers[i].Finish()
	}
	if err := errors.Join(errs...); err != nil {
		return cache.Unwritable(err)
	}
	return nil
}

// check refuses a file with more bad rows than may be dropped.
func (f fileCount) check(name string) error {
	if bad := f.invalid; bad.count*100 > f.rows*maxInvalidPercent {
		return fmt.Errorf("%s:%d: the file is not UTF-8 (%d of its %d lines are invalid); save it as UTF-8",
			name, bad.first.Line, bad.count, f.rows)
	}
	if bad := f.malformed; bad.count > min(linesNamed, f.rows-1) && bad.count*100 > f.rows*maxMalformedPercent {
		return fmt.Errorf("%s:%d: %s, and %d of the %d rows are malformed; "+
			"mend them, or give the corpus its format and columns", name, bad.first.Line, bad.first.Text, bad.count, f.rows)
	}
	return nil
}

func (c *copier) add(row read.Row) error {
	if int64(max(c.rows, row.Line)) >= math.MaxUint32 {
		return fmt.Errorf("%s has more than %d lines; split it into several corpora", c.source, uint32(math.MaxUint32))
	}
	worst := clean.Keep
	for i, col := range c.source.columns {
		v, text := clean.Keep, row.Sides[col.side]
		if !utf8.ValidString(text) {
			v = dropInvalid
		} else if row.Flaw != "" {
			v = dropMalformed
		}
		worst = max(worst, v)
		c.verdicts[i] = append(c.verdicts[i], v)
		c.writers[i].Append([]byte(text))
	}
	file := &c.files[row.File]
	switch worst {
	case dropInvalid:
		c.note(&file.invalid, remark{row.File, row.Line, read.NotUTF8})
	case dropMalformed:
		c.note(&file.malformed, remark{row.File, row.Line, row.Flaw})
	}
	c.originWriter.add(c.rows, row.File, row.Line)
	file.rows++
	c.rows++
	if c.rows%reportEveryLines == 0 {
		return c.advance()
	}
	return nil
}

func (c *copier) note(kind *badRows, r remark) {
	kind.count++
	if kind.count == 1 {
		kind.first = r
	}
	if kind.count <= linesNamed {
		c.remarks = append(c.remarks, remark{r.File, r.Line, r.Text + ", so its pair is dropped"})
	} else if kind.count == linesNamed+1 {
		c.remarks = append(c.remarks, remark{r.File, 0, "further such lines are dropped and counted, but not named"})
	}
}
