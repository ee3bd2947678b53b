package bpe

import (
	"bufio"
	"io"
	"runtime"
	"strings"

	"github.com/tolk-mt/tolk/internal/textio"
)

// batchBytes is the amount of text that a worker takes at a time.
const batchBytes = 128 << 10

// batch is a run of consecutive lines, each ended by a line feed.
type batch struct {
	text      string
	firstLine int
}

// lines yields each line with its number.
func (b batch) lines(yield func(int, string) bool) {
	for number, rest := b.firstLine, b.text; rest != ""; number++ {
		var line string
		line, rest, _ = strings.Cut(rest, "\n")
		if !yield(number, line) {
			return
		}
	}
}

// batcher groups lines into batches and sends each on, until send returns false.
type batcher struct {
	send    func(batch) bool
	pending []byte
	first   int // the number of the first pending line
	stopped bool
}

func (b *batcher) readAll(r *textio.Reader) error {
	for !b.stopped && r.Scan() {
		if len(b.pending) == 0 {
			b.first = r.Number()
		}
		b.pending = append(b.pending, r.Bytes()...)
		b.endLine()
	}
	b.flush()
	return r.Err()
}

// endLine ends the pending line, and sends a batch that is full.
func (b *batcher) endLine() {
	b.pending = append(b.pending, '\n')
	if len(b.pending) >= batchBytes {
		b.flush()
	}
}

func (b *batcher) flush() {
	if len(b.pending) > 0 && !b.stopped {
		b.stopped = !b.send(batch{string(b.pending), b.first})
	}
	b.pending = b.pending[:0]
}

// readStream is readAll for input that may pause. No line waits for a later one, so a program at the
// other end of a pipe can send a line and read the answer.
func (b *batcher) readStream(in io.Reader, name string) error {
	return b.readAll(textio.NewReader(bufio.NewReaderSize(flushingReader{in, b}, batchBytes), name))
}

type flushingReader struct {
	io.Reader
	batcher *batcher
}

func (r flushingReader) Read(p []byte) (int, error) {
	r.batcher.flush()
	return r.Reader.Read(p)
}

// workerCount takes zero to mean every core. More workers than cores would only take memory.
func workerCount(threads int) int {
	if cores := runtime.GOMAXPROCS(0); threads <= 0 || threads > cores {
		return cores
	}
	return threads
}
