package store

import (
	"cmp"
	"hash/crc32"
	"os"
	"path/filepath"
)

const flushBytes = 256 << 10

// Writer streams one array to disk. Its first error is kept for Finish.
type Writer[T Element] struct {
	store   *Store
	name    string
	file    *os.File
	pending []byte
	written signature
	err     error
}

// NewWriter starts an array.
func NewWriter[T Element](s *Store, name string) *Writer[T] {
	w := &Writer[T]{store: s, name: name}
	w.file, w.err = os.Create(filepath.Join(s.dir, name))
	if w.err == nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.writing = append(s.writing, w.file)
	}
	return w
}

// Append adds values.
func (w *Writer[T]) Append(values ...T) {
	w.pending = append(w.pending, reinterpret[byte](values)...)
	if len(w.pending) >= flushBytes {
		w.flush()
	}
}

func (w *Writer[T]) flush() {
	if w.err == nil {
		_, w.err = w.file.Write(w.pending)
	}
	w.written.Bytes += int64(len(w.pending))
	w.written.CRC = crc32.Update(w.written.CRC, castagnoli, w.pending)
	w.pending = w.pending[:0]
}

// Finish ends the array and maps it.
func (w *Writer[T]) Finish() ([]T, error) {
	w.flush()
	if err := cmp.Or(w.err, w.file.Close()); err != nil {
		return nil, err
	}
	content, err := w.store.add(w.name, w.written)
	return reinterpret[T]([]byte(content)), err
}

// Put writes a whole array.
func Put[T Element](s *Store, name string, values []T) error {
	w := NewWriter[T](s, name)
	w.Append(values...)
	_, err := w.Finish()
	return err
}

// Rows is a sequence of slices of any lengths, stored as two arrays.
type Rows[T Element] struct {
	values []T
	bounds []int64 // row i is values[bounds[i]:bounds[i+1]]
}

// OpenRows returns finished rows.
func OpenRows[T Element](s *Store, name string) (Rows[T], error) {
	values, valuesErr := Array[T](s, name)
	bounds, boundsErr := Array[int64](s, name+".bounds")
	return Rows[T]{values, bounds}, cmp.Or(valuesErr, boundsErr)
}

// Len counts the rows.
func (r Rows[T]) Len() int { return len(r.bounds) - 1 }

// Size counts the values of all rows.
func (r Rows[T]) Size() int { return len(r.values) }

// At returns row i.
func (r Rows[T]) At(i int) []T { return r.values[r.bounds[i]:r.bounds[i+1]] }

// RowWriter streams [Rows] to disk.
type RowWriter[T Element] struct {
	values *Writer[T]
	bounds *Writer[int64]
	end    int64
}

// NewRowWriter starts rows.
func NewRowWriter[T Element](s *Store, name string) *RowWriter[T] {
	w := &RowWriter[T]{values: NewWriter[T](s, name), bounds: NewWriter[int64](s, name+".bounds")}
	w.bounds.Append(0)
	return w
}

// Append adds a row.
func (w *RowWriter[T]) Append(row []T) {
	w.values.Append(row...)
	w.end += int64(len(row))
	w.bounds.Append(w.end)
}

// Finish ends the rows and maps them.
func (w *RowWriter[T]) Finish() (Rows[T], error) {
	values, valuesErr := w.values.Finish()
	bounds, boundsErr := w.bounds.Finish()
	return Rows[T]{values, bounds}, cmp.Or(valuesErr, boundsErr)
}
