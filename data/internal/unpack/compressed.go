// Package unpack opens compressed files and archives, within a limit on how far they may expand.
package unpack

import (
	"bufio"
	"compress/bzip2"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
)

// A file may unpack to maxExpansion times its size, or to alwaysAllowed bytes if that is more.
const (
	maxExpansion  = 100
	alwaysAllowed = 32 << 20
	// maxWindow is the most memory that a zstd stream may ask for. The xz reader has the same limit.
	maxWindow = 128 << 20
)

// ErrExpansion is the error for content past the [Limit].
var ErrExpansion = fmt.Errorf("it unpacks to more than %d times its size; "+
	"if you trust it, unpack it yourself and name its files", maxExpansion)

// Limit returns how many bytes that many packed ones may stand for.
func Limit(packed int64) int64 { return max(alwaysAllowed, maxExpansion*packed) }

type compression struct {
	name, magic string
	open        func(io.Reader) (io.Reader, error)
}

var (
	gzipped = compression{"gzip", "\x1f\x8b", func(r io.Reader) (io.Reader, error) { return gzip.NewReader(r) }}
	xzipped = compression{"xz", "\xfd7zXZ", func(r io.Reader) (io.Reader, error) {
		return xz.NewReader(bufio.NewReader(r))
	}}
	bzipped = compression{"bzip2", "BZh", func(r io.Reader) (io.Reader, error) { return bzip2.NewReader(r), nil }}
	// Without concurrency the decoder starts no goroutine, and need not be closed.
	zstandard = compression{"zstd", "\x28\xb5\x2f\xfd", func(r io.Reader) (io.Reader, error) {
		return zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow))
	}}

	compressions = map[string]compression{
		".gz": gzipped, ".tgz": gzipped, ".xz": xzipped, ".txz": xzipped,
		".bz2": bzipped, ".tbz2": bzipped, ".zst": zstandard, ".zstd": zstandard,
	}
)

// TrimCompression returns a file's name without an ending such as .gz.
func TrimCompression(name string) string {
	if _, packed := compressions[strings.ToLower(path.Ext(name))]; packed {
		return strings.TrimSuffix(name, path.Ext(name))
	}
	return name
}

// Open returns the content of a local file, decompressed as the ending of name asks.
func Open(local, name string) (io.ReadCloser, error) {
	file, err := os.Open(local)
	if err != nil {
		return nil, err
	}
	c, packed := compressions[strings.ToLower(path.Ext(name))]
	if !packed {
		return file, nil
	}
	// Trying the start alone refuses a bomb before its content is parsed. Other faults show again below.
	if start, err := c.limited(io.NewSectionReader(file, 0, alwaysAllowed/maxExpansion)); err == nil {
		if _, err := io.Copy(io.Discard, start); errors.Is(err, ErrExpansion) {
			return nil, errors.Join(err, file.Close())
		}
	}
	content, err := c.limited(file)
	if err != nil {
		err = fmt.Errorf("it is not a %s file (%w); fetch it again, or rename it if it is unpacked", c.name, err)
		return nil, errors.Join(err, file.Close())
	}
	return struct {
		io.Reader
		io.Closer
	}{content, file}, nil
}

func (c compression) limited(packed io.Reader) (io.Reader, error) {
	in := &counter{Reader: packed}
	out, err := c.open(in)
	return &expansion{in: in, out: counter{Reader: out}, name: c.name}, err
}

type counter struct {
	io.Reader
	bytes int64
}

func (c *counter) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.bytes += int64(n)
	return n, err
}

// expansion fails once a decompressor has given too much for what it has taken.
type expansion struct {
	in   *counter
	out  counter
	name string
}

func (e *expansion) Read(p []byte) (int, error) {
	n, err := e.out.Read(p)
	if e.out.bytes > Limit(e.in.bytes) {
		return 0, ErrExpansion
	}
	if err != nil && !errors.Is(err, io.EOF) {
		err = fmt.Errorf("the %s data is %w (%w); fetch it again", e.name, errDamaged, err)
	}
	return n, err
}

var errDamaged = errors.New("damaged")
