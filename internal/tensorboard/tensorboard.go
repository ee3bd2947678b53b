// Package tensorboard writes scalars as a TensorBoard event file, which is a series of TFRecords
// that each hold an Event message.
package tensorboard

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"math"
	"os"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
)

// FileName has the word by which TensorBoard finds event files.
const FileName = "events.out.tfevents.tolk"

const fileVersion = "brain.Event:2"

// Field numbers of TensorFlow's event.proto and summary.proto.
const (
	eventTime    = 1
	eventStep    = 2
	eventVersion = 3
	eventSummary = 5
	summaryValue = 1
	valueTag     = 1
	valueScalar  = 2
)

// A record is the length of its message, the length's checksum, the message, and its checksum.
const (
	lengthBytes   = 8
	checksumBytes = 4
	headerBytes   = lengthBytes + checksumBytes
)

// Scalar is a point of the curve that its tag names.
type Scalar struct {
	Tag   string
	Value float64
}

// Writer appends events to a file.
type Writer struct{ file *os.File }

// IsOwn reports whether a file begins as those of a [Writer] do. One that a crash cut short or left as zeros counts.
func IsOwn(content []byte) bool {
	start := binary.LittleEndian.AppendUint64(nil, uint64(len(newEvent(versionField()))))
	return bytes.HasPrefix(content, start) || bytes.HasPrefix(start, content) || len(bytes.Trim(content, "\x00")) == 0
}

func versionField() []byte { return appendBytes(nil, eventVersion, []byte(fileVersion)) }

// Open keeps at most the first keep events of a file, and returns how many it had whole. The file is
// cut in place, so that a TensorBoard which is following it goes on from where it was.
func Open(path string, keep int) (w *Writer, kept int, err error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return nil, 0, err
	}
	w = &Writer{file}
	kept, err = w.cut(keep)
	if err != nil {
		return nil, 0, errors.Join(err, file.Close())
	}
	return w, kept, nil
}

func (w *Writer) cut(keep int) (kept int, err error) {
	content, err := io.ReadAll(w.file)
	if err != nil {
		return 0, err
	}
	records, end := 0, 0 // the first record states the version
	for ; records <= keep; records++ {
		size := recordSize(content[end:])
		if size == 0 {
			break
		}
		end += size
	}
	_, err = w.file.Seek(int64(end), io.SeekStart)
	if err := errors.Join(err, w.file.Truncate(int64(end))); err != nil {
		return 0, err
	}
	if records == 0 {
		return 0, w.write(versionField())
	}
	return records - 1, nil
}

// recordSize returns 0 unless content starts with a sound record.
func recordSize(content []byte) int {
	room := len(content) - headerBytes - checksumBytes
	if room < 0 || binary.LittleEndian.Uint64(content) > uint64(room) {
		return 0
	}
	end := headerBytes + int(binary.LittleEndian.Uint64(content))
	if binary.LittleEndian.Uint32(content[lengthBytes:]) != checksum(content[:lengthBytes]) ||
		binary.LittleEndian.Uint32(content[end:]) != checksum(content[headerBytes:end]) {
		return 0
	}
	return end + checksumBytes
}

// Add writes one event.
func (w *Writer) Add(step int, scalars []Scalar) error {
	var summary []byte
	for _, s := range scalars {
		value := protowire.AppendTag(appendBytes(nil, valueTag, []byte(s.Tag)), valueScalar, protowire.Fixed32Type)
		summary = appendBytes(summary, summaryValue, protowire.AppendFixed32(value, math.Float32bits(float32(s.Value))))
	}
	fields := protowire.AppendVarint(protowire.AppendTag(nil, eventStep, protowire.VarintType), uint64(step))
	return w.write(appendBytes(fields, eventSummary, summary))
}

// newEvent adds the time to the other fields.
func newEvent(fields []byte) []byte {
	seconds := float64(time.Now().UnixMicro()) / 1e6
	event := protowire.AppendTag(nil, eventTime, protowire.Fixed64Type)
	return append(protowire.AppendFixed64(event, math.Float64bits(seconds)), fields...)
}

func (w *Writer) write(fields []byte) error {
	event := newEvent(fields)
	record := binary.LittleEndian.AppendUint64(nil, uint64(len(event)))
	record = append(binary.LittleEndian.AppendUint32(record, checksum(record)), event...)
	_, err := w.file.Write(binary.LittleEndian.AppendUint32(record, checksum(event)))
	return err
}

// Close does nothing to a nil writer.
func (w *Writer) Close() error {
	if w == nil {
		return nil
	}
	return w.file.Close()
}

func appendBytes(message []byte, number protowire.Number, value []byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(message, number, protowire.BytesType), value)
}

// checksum is TFRecord's masked CRC-32C.
func checksum(content []byte) uint32 {
	crc := crc32.Checksum(content, crc32.MakeTable(crc32.Castagnoli))
	return (crc>>15 | crc<<17) + 0xa282ead8
}
