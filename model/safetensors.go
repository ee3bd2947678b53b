package model

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"unsafe"

	"github.com/tolk-mt/tolk/internal/engine/kernel"
)

// A safetensors file is the length of a JSON header, the header, and the tensors' little-endian
// bytes, which is how every processor that tolk runs on holds them.
type tensorHeader struct {
	DType   string `json:"dtype"`
	Shape   []int  `json:"shape"`
	Offsets [2]int `json:"data_offsets"`
}

const metadataKey = "__metadata__"

// WriteSafetensors writes matrices in the order of their names. A single row is stored as a vector.
func WriteSafetensors(w io.Writer, weights Weights, metadata map[string]string) error {
	header, names, offset := map[string]any{}, slices.Sorted(maps.Keys(weights)), 0
	if len(metadata) > 0 {
		header[metadataKey] = metadata
	}
	for _, name := range names {
		m := weights[name]
		entry := tensorHeader{"F32", []int{m.Rows, m.Cols}, [2]int{offset, offset + 4*len(m.Data)}}
		if m.Rows == 1 {
			entry.Shape = entry.Shape[1:]
		}
		header[name] = entry
		offset = entry.Offsets[1]
	}
	text, err := json.Marshal(header)
	if err != nil {
		return err
	}
	for (8+len(text))%64 != 0 {
		text = append(text, ' ')
	}
	length := binary.LittleEndian.AppendUint64(nil, uint64(len(text)))
	if _, err := w.Write(append(length, text...)); err != nil {
		return err
	}
	for _, name := range names {
		if _, err := w.Write(kernel.Bytes(weights[name].Data)); err != nil {
			return err
		}
	}
	return nil
}

var errTruncated = errors.New("the file is cut short or is not in safetensors format; copy it again")

// ReadSafetensors reads float32 vectors and matrices, and the metadata. The matrices may share
// the memory of content.
func ReadSafetensors(content []byte) (Weights, map[string]string, error) {
	if len(content) < 8 || binary.LittleEndian.Uint64(content) > uint64(len(content)-8) {
		return nil, nil, errTruncated
	}
	end := 8 + int(binary.LittleEndian.Uint64(content))
	var header map[string]json.RawMessage
	if err := json.Unmarshal(content[8:end], &header); err != nil {
		return nil, nil, fmt.Errorf("the header is damaged (%w); copy the file again", err)
	}
	weights, metadata, data := Weights{}, map[string]string{}, content[end:]
	unclaimed := len(data) // so that overlapping entries cannot ask for more memory than the file has
	for _, name := range slices.Sorted(maps.Keys(header)) {
		if name == metadataKey {
			if err := parseEntry(header, name, &metadata); err != nil {
				return nil, nil, err
			}
			continue
		}
		var entry tensorHeader
		if err := parseEntry(header, name, &entry); err != nil {
			return nil, nil, err
		}
		first, last := entry.Offsets[0], entry.Offsets[1]
		unclaimed -= last - first
		inside := 0 <= first && first <= last && last <= len(data)
		if !inside || unclaimed < 0 {
			return nil, nil, errTruncated
		}
		m, err := entry.matrix(data[first:last])
		if err != nil {
			return nil, nil, fmt.Errorf("%s: %w", name, err)
		}
		weights[name] = m
	}
	return weights, metadata, nil
}

func parseEntry(header map[string]json.RawMessage, name string, into any) error {
	if err := json.Unmarshal(header[name], into); err != nil {
		return fmt.Errorf("the header is damaged at %s (%w); copy the file again", name, err)
	}
	return nil
}

func (h tensorHeader) matrix(data []byte) (Matrix, error) {
	shape := h.Shape
	if len(shape) == 1 {
		shape = []int{1, shape[0]}
	}
	if h.DType != "F32" || len(shape) != 2 {
		return Matrix{}, fmt.Errorf("it is %s %v, not a float32 vector or matrix", h.DType, h.Shape)
	}
	rows, cols := shape[0], shape[1]
	if rows < 1 || len(data)%4 != 0 || len(data)/4%rows != 0 || len(data)/4/rows != cols {
		return Matrix{}, fmt.Errorf("its shape %v does not fit its %d bytes", h.Shape, len(data))
	}
	if first := unsafe.Pointer(unsafe.SliceData(data)); len(data) > 0 && uintptr(first)%4 == 0 {
		return Matrix{rows, cols, unsafe.Slice((*float32)(first), rows*cols)}, nil
	}
	m := Matrix{rows, cols, make([]float32, rows*cols)}
	copy(kernel.Bytes(m.Data), data)
	return m, nil
}
