// Package textio is the one place where bytes become lines of text.
//
// A line feed ends a line. A carriage return just before it is dropped, and so is a leading
// byte-order mark, which also selects UTF-16. The last line needs no line feed. Only in text that
// has carriage returns and no line feed, as a Mac's spreadsheet may save it, do they end lines.
package textio

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxLineBytes is the longest line that is read.
const MaxLineBytes = 16 << 20

// Decode returns r as UTF-8 without a byte-order mark.
func Decode(r io.Reader) io.Reader {
	return transform.NewReader(r, &impatient{Transformer: unicode.BOMOverride(transform.Nop)})
}

// impatient keeps a first line that is shorter than a byte-order mark from waiting for more input.
type impatient struct {
	transform.Transformer
	started bool
}

func (t *impatient) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	shortFirstLine := !t.started && len(src) < 3 && bytes.IndexByte(src, '\n') >= 0
	written, read, err = t.Transformer.Transform(dst, src, atEOF || shortFirstLine)
	t.started = t.started || read > 0
	return written, read, err
}

// Reader yields lines, in the manner of [bufio.Scanner].
type Reader struct {
	// AllowInvalid passes lines that are not UTF-8 to the caller. Otherwise the first one is an error.
	AllowInvalid bool
	// OnlyLineFeeds lets no carriage return end a line, even in text without line feeds.
	OnlyLineFeeds bool

	name    string
	scanner *bufio.Scanner
	file    io.Closer
	number  int
	err     error
	// ending is the byte that ends lines, once the first has ended.
	ending byte
	// searched is how many bytes are known not to hold it, so that a long line is not searched again after each read.
	searched int
}

// NewReader reads lines from r. Errors call it by name.
func NewReader(r io.Reader, name string) *Reader {
	reader := &Reader{name: name, scanner: bufio.NewScanner(Decode(r))}
	reader.scanner.Buffer(make([]byte, startBytes), MaxLineBytes)
	reader.scanner.Split(reader.split)
	return reader
}

// startBytes is how much text without a line feed shows that there will be none.
const startBytes = 64 << 10

func (r *Reader) split(data []byte, atEOF bool) (advance int, line []byte, err error) {
	if r.ending == 0 {
		r.ending = r.chooseEnding(data, atEOF)
	}
	if r.ending == 0 || len(data) == 0 {
		return 0, nil, nil
	}
	end := bytes.IndexByte(data[r.searched:], r.ending)
	switch {
	case end >= 0:
		advance, line = r.searched+end+1, data[:r.searched+end]
	case atEOF:
		advance, line = len(data), data
	default:
		r.searched = len(data)
		return 0, nil, nil
	}
	r.searched = 0
	if r.ending == '\r' { // a line feed further on is part of CRLF, or is within a cell
		parts := bytes.FieldsFunc(line, func(c rune) bool { return c == '\n' })
		return advance, bytes.Join(parts, []byte(" ")), nil
	}
	return advance, bytes.TrimSuffix(line, []byte("\r")), nil
}

// chooseEnding returns 0 until the start of the text tells.
func (r *Reader) chooseEnding(start []byte, atEOF bool) byte {
	switch {
	case r.OnlyLineFeeds, bytes.IndexByte(start, '\n') >= 0:
		return '\n'
	case !atEOF && len(start) < startBytes:
		return 0
	case bytes.IndexByte(bytes.TrimRight(start, "\r"), '\r') >= 0:
		return '\r'
	}
	return '\n'
}

// Open reads lines from a file, which is gzipped if its name ends in .gz.
func Open(path string) (*Reader, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	var content io.Reader = file
	if strings.HasSuffix(strings.ToLower(path), ".gz") {
		if content, err = gzip.NewReader(file); err != nil {
			return nil, errors.Join(fmt.Errorf("%s is not a gzip file: %w", path, err), file.Close())
		}
	}
	r := NewReader(content, path)
	r.file = file
	return r, nil
}

// Scan moves to the next line. It returns false at the end of the input or on an error.
func (r *Reader) Scan() bool {
	if r.err != nil {
		return false
	}
	if !r.scanner.Scan() {
		if err := r.scanner.Err(); errors.Is(err, bufio.ErrTooLong) {
			r.err = fmt.Errorf("%s:%d: the line is longer than %d MiB; put one sentence on each line",
				r.name, r.number+1, MaxLineBytes>>20)
		} else if err != nil {
			r.err = fmt.Errorf("%s:%d: %w", r.name, r.number+1, err)
		}
		return false
	}
	r.number++
	if r.number == 1 && isWide(r.Bytes()) {
		r.err = fmt.Errorf("%s:1: the file seems to be UTF-32, or UTF-16 without a byte-order mark; save it as UTF-8", r.name)
	} else if !r.AllowInvalid && !utf8.Valid(r.Bytes()) {
		r.err = fmt.Errorf("%s:%d: the line is not UTF-8; save the file as UTF-8", r.name, r.number)
	}
	return r.err == nil
}

// isWide reports whether a line has a NUL beside nearly every character, which is valid UTF-8 but no text.
func isWide(line []byte) bool {
	nuls := bytes.Count(line, []byte{0})
	return nuls >= 3 && 5*nuls >= 2*len(line)
}

// Bytes returns the current line, valid until the next Scan.
func (r *Reader) Bytes() []byte { return r.scanner.Bytes() }

// Text returns a copy of the current line.
func (r *Reader) Text() string { return r.scanner.Text() }

// Number returns the number of the current line, counted from 1.
func (r *Reader) Number() int { return r.number }

// Name returns what errors call the input.
func (r *Reader) Name() string { return r.name }

// Err returns the error that stopped Scan, if any.
func (r *Reader) Err() error { return r.err }

// Close closes the file behind the reader, if it opened one.
func (r *Reader) Close() error {
	if r.file == nil {
		return nil
	}
	return r.file.Close()
}

// All returns the remaining lines and closes the reader.
func (r *Reader) All() ([]string, error) {
	var lines []string
	for r.Scan() {
		lines = append(lines, r.Text())
	}
	return lines, errors.Join(r.Err(), r.Close())
}

// ReadLines returns every line of a file.
func ReadLines(path string) ([]string, error) {
	r, err := Open(path)
	if err != nil {
		return nil, err
	}
	return r.All()
}

// UnequalLines is the error for two files that should be line-aligned.
func UnequalLines(name string, lines int, otherName string, otherLines int) error {
	return fmt.Errorf("%s has %d lines but %s has %d; each line must translate the same line of the other file, "+
		"so look for a line that is missing, or one that is broken in two", name, lines, otherName, otherLines)
}

// CutBlankEnd returns the first n lines if all after them are blank, and otherwise all.
func CutBlankEnd(lines []string, n int) []string {
	if len(lines) <= n || strings.TrimSpace(strings.Join(lines[n:], "")) != "" {
		return lines
	}
	return lines[:n]
}
