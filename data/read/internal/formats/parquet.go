package formats

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	pages "github.com/parquet-go/parquet-go/format"

	"github.com/tolk-mt/tolk/data/internal/unpack"
	"github.com/tolk-mt/tolk/internal/textio"
)

// readParquet reads only the columns that are wanted, a page at a time.
func readParquet(r *reading) error {
	if err := r.needRegular(); err != nil {
		return err
	}
	content, err := os.Open(r.Local)
	if err != nil {
		return err
	}
	defer content.Close() //nolint:errcheck // it is only read
	info, err := content.Stat()
	if err != nil {
		return err
	}
	p := &parquetFile{units: newUnits(r), room: unpack.Limit(info.Size())}
	if err := p.guard(func() error { return p.open(content, info.Size()) }); err != nil {
		return err
	}
	if p.tagging != nil {
		p.places = p.tagging.places()
	} else if !p.hasLists {
		p.places, err = p.choose(1, p.fields)
	}
	if err != nil {
		return err
	}
	for group := range p.file.RowGroups() {
		if err := p.readGroup(group); err != nil {
			return err
		}
	}
	return p.finish()
}

type parquetFile struct {
	*units
	file    *parquet.File
	fields  []field
	columns []int // of each field
	places  []int // of the fields that are read, or -1
	room    int64 // bytes that the text may still have
	row     int
	tagging *tagging // if the rows name their languages
	// With hasLists the two columns are lists of languages and of their texts, and there are no fields.
	hasLists bool
	lists    [2][]string // of the row
}

// guard words what the library reports of a damaged file, by an error or by a panic.
func (p *parquetFile) guard(call func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
		if errors.Is(err, unpack.ErrExpansion) {
			err = fmt.Errorf("%s: %w", p.Name, err)
		} else if err != nil {
			err = fmt.Errorf("%s is damaged, or is no Parquet file (%w); fetch it again", p.Name, err)
		}
	}()
	return call()
}

func (p *parquetFile) open(content io.ReaderAt, size int64) (err error) {
	p.file, err = parquet.OpenFile(content, size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return err
	}
	var paths, listPaths []string
	var listColumns []int
	for _, path := range p.file.Schema().Columns() {
		leaf, _ := p.file.Schema().Lookup(path...)
		switch {
		case leaf.Node.Type().Kind() != parquet.ByteArray:
		case leaf.MaxRepetitionLevel == 0:
			paths = append(paths, strings.Join(path, "."))
			p.columns = append(p.columns, leaf.ColumnIndex)
		case leaf.MaxRepetitionLevel == 1:
			listPaths = append(listPaths, strings.Join(slices.DeleteFunc(slices.Clone(path), isListLevel), "."))
			listColumns = append(listColumns, leaf.ColumnIndex)
		}
	}
	lists, found := p.findLists(listPaths, paths)
	if !found {
		p.fields, p.tagging = objectFields(paths), p.taggingOf(paths)
		return nil
	}
	p.hasLists, p.places = true, []int{0, 1}
	p.columns = []int{listColumns[lists.languages], listColumns[lists.texts]}
	return nil
}

// isListLevel recognises the names that writers give the inner levels of a list.
func isListLevel(name string) bool {
	return slices.Contains([]string{"list", "element", "item", "array", "bag", "array_element"}, name)
}

func (p *parquetFile) readGroup(index int) error {
	group, columns := p.file.RowGroups()[index], map[int]*parquetColumn{}
	defer func() {
		for _, c := range columns {
			_ = c.reader.Close() // it was only read
		}
	}()
	err := p.guard(func() error {
		for _, place := range p.places {
			if place < 0 || columns[place] != nil {
				continue
			}
			column := p.columns[place]
			if err := p.checkPages(&p.file.Metadata().RowGroups[index].Columns[column].MetaData); err != nil {
				return err
			}
			columns[place] = &parquetColumn{reader: parquet.NewColumnChunkValueReader(group.ColumnChunks()[column])}
		}
		return nil
	})
	for left := group.NumRows(); left > 0 && err == nil; left-- {
		p.row++
		err = p.guard(func() error { return p.readRow(columns) })
		switch {
		case err != nil:
		case p.hasLists:
			err = p.addLists(p.row, p.lists[0], p.lists[1])
		case p.tagging != nil:
			err = p.tagging.addRow(p.units, p.row, p.texts())
		default:
			err = p.add(p.row, p.fields)
		}
	}
	return err
}

func (p *parquetFile) texts() []string {
	texts := make([]string, len(p.fields))
	for i, f := range p.fields {
		texts[i] = f.text
	}
	return texts
}

// checkPages holds the headers of a column's pages to the limit, since the library allocates what they state.
func (p *parquetFile) checkPages(column *pages.ColumnMetaData) error {
	start := cmp.Or(column.DictionaryPageOffset, column.DataPageOffset)
	content := bufio.NewReader(io.NewSectionReader(p.file, start, column.TotalCompressedSize))
	decoder := thrift.NewDecoder(new(thrift.CompactProtocol).NewReader(content))
	for {
		if _, err := content.Peek(1); errors.Is(err, io.EOF) {
			return nil
		}
		var h pages.PageHeader
		if err := decoder.Decode(&h); err != nil {
			return err
		}
		values := max(h.DataPageHeader.V.NumValues, h.DataPageHeaderV2.V.NumValues, h.DictionaryPageHeader.V.NumValues)
		if _, err := content.Discard(int(h.CompressedPageSize)); err != nil {
			return err
		}
		if max(int64(h.UncompressedPageSize), rowCost*int64(values)) > unpack.Limit(p.file.Size()) {
			return unpack.ErrExpansion
		}
	}
}

// rowCost is what a row counts towards the limit beside its text, since runs of empty ones take no room in a file.
const rowCost = 16

func (p *parquetFile) readRow(columns map[int]*parquetColumn) (err error) {
	p.room -= rowCost
	for place, c := range columns {
		if p.hasLists {
			p.lists[place], err = p.readList(c)
		} else {
			p.fields[place].text, err = p.readText(c)
		}
		if err != nil {
			return err
		}
	}
	if p.room < 0 {
		return unpack.ErrExpansion
	}
	return nil
}

// readText takes a column's next value. A null is empty.
func (p *parquetFile) readText(c *parquetColumn) (string, error) {
	err := c.fill()
	if err != nil {
		return "", fmt.Errorf("a column ends early: %w", err)
	}
	text := c.pending[0].ByteArray()
	c.pending = c.pending[1:]
	if len(text) > textio.MaxLineBytes {
		return "", fmt.Errorf("row %d has a text of more than %d MiB", p.row, textio.MaxLineBytes>>20)
	}
	p.room -= int64(len(text))
	return string(text), nil
}

// readList takes the values up to the next that starts a row. An empty list is one null.
func (p *parquetFile) readList(c *parquetColumn) (texts []string, err error) {
	for p.room >= 0 {
		text, err := p.readText(c)
		if err != nil {
			return nil, err
		}
		texts = append(texts, text)
		p.room -= rowCost
		err = c.fill()
		ended := errors.Is(err, io.EOF) || err == nil && c.pending[0].RepetitionLevel() == 0
		if ended {
			return texts, nil
		}
		if err != nil {
			return nil, err
		}
	}
	return nil, unpack.ErrExpansion
}

type parquetColumn struct {
	reader  parquet.ColumnChunkValueReader
	buffer  [256]parquet.Value
	pending []parquet.Value
}

// fill makes sure of a pending value. Those that were taken are then no longer valid.
func (c *parquetColumn) fill() error {
	if len(c.pending) > 0 {
		return nil
	}
	n, err := c.reader.ReadValues(c.buffer[:])
	if n == 0 {
		return cmp.Or(err, io.ErrNoProgress)
	}
	c.pending = c.buffer[:n]
	return nil
}
