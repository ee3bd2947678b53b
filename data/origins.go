package data

import (
	"fmt"
	"slices"
	"sort"

	"github.com/tolk-mt/tolk/data/internal/store"
	"github.com/tolk-mt/tolk/data/read"
)

// originsArray holds the [origins] of a training source.
func originsArray(s *source) string { return fmt.Sprintf("column-%d.origins", s.columns[0].index) }

// origins says where a source's rows are in its files. It holds (row, file, line) for each row that
// is not on the line after the row before, so a plain file takes one entry.
type origins []uint32

const originFields = 3

func (o origins) of(row int) (file, line int) {
	after := sort.Search(len(o)/originFields, func(i int) bool { return int(o[i*originFields]) > row })
	entry := o[(after-1)*originFields:]
	return int(entry[1]), int(entry[2]) + row - int(entry[0])
}

func (o origins) save(out *store.Store, name string) error {
	const chunk = 1 << 16
	w := store.NewWriter[uint32](out, name)
	for values := range slices.Chunk(o, chunk) {
		w.Append(values...)
	}
	_, err := w.Finish()
	return err
}

type originWriter struct {
	*store.Writer[uint32]
	file, line int // of the last row
}

func (w *originWriter) add(row, file, line int) {
	if row == 0 || file != w.file || line != w.line+1 {
		w.Append(uint32(row), uint32(file), uint32(line))
	}
	w.file, w.line = file, line
}

// place returns where a row of a training column was read.
func (p *Prepared) place(column, row int) read.Place {
	file, line := p.origins[column].of(row)
	return read.Place{File: p.prep.columns[column].source.Files[file].Name, Line: line}
}
