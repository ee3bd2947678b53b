package translate

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"time"

	"github.com/tolk-mt/tolk/align"
	"github.com/tolk-mt/tolk/internal/textio"
)

// StreamOptions adds to [Options] what only a stream of lines has.
type StreamOptions struct {
	Options
	// Name is what errors call the input.
	Name string
	// NBest, unless 0, writes that many hypotheses for each line, each as the line's number from 1,
	// the score and the text, with tabs between them.
	NBest int
	// Notice, unless nil, is told any [Route.Notice] before the first line is read.
	Notice func(string)
}

func (o StreamOptions) hypotheses() int { return cmp.Or(o.NBest, 1) }

// The most lines, and about the most bytes, that are sorted by length and translated together.
const (
	chunkLines = 8192
	chunkBytes = 4 << 20
)

// Stream writes the translation of each line of in as a line of out, in order. It translates
// whatever input has arrived without waiting for more, and holds only a bounded part of it.
func (t *Translator) Stream(ctx context.Context, out io.Writer, in io.Reader, o StreamOptions) error {
	steps, err := t.steps(o.Options, o.hypotheses())
	if err != nil {
		return err
	}
	route, _ := t.Route(o.Options) // steps has checked the options
	if route.Notice != "" && o.Notice != nil {
		o.Notice(route.Notice)
	}
	return stream(ctx, steps, out, in, o)
}

func stream(ctx context.Context, steps []step, out io.Writer, in io.Reader, o StreamOptions) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	reader := textio.NewReader(in, o.Name)
	chunks := make(chan []string)
	go gather(ctx, reader, chunks)

	writer := bufio.NewWriter(out)
	prefixedByLine := o.Prefix != nil && o.Prefix.Each != nil
	done := 0 // lines
	for chunk := range chunks {
		if prefixedByLine && done+len(chunk) > len(o.Prefix.Each) {
			return fmt.Errorf("%s:%d: the prefixes end before this line; give one for each line, blank where there is none",
				o.Name, len(o.Prefix.Each)+1)
		}
		lists, err := follow(ctx, steps, chunk, done)
		if err != nil {
			return err
		}
		for _, list := range lists {
			done++
			o.write(writer, done, list)
		}
		if err := writer.Flush(); err != nil {
			return err
		}
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return cmp.Or(reader.Err(), checkPrefixes(o.Prefix, done))
}

// write writes the hypotheses for the line of the given number.
func (o StreamOptions) write(writer *bufio.Writer, number int, list []Hypothesis) {
	for _, h := range list {
		if o.NBest > 0 {
			fmt.Fprintf(writer, "%d\t%.6f\t", number, h.Score)
		}
		if o.Alignments && h.Text != "" {
			h.Text += " ||| " + string(align.AppendLinks(nil, h.Links))
		}
		fmt.Fprintln(writer, h.Text)
	}
}

// patience is how long a chunk waits for more lines, so that a file does not start with a batch of one.
const patience = 2 * time.Millisecond

// gather collects lines into a chunk until it is taken or full. It closes chunks.
func gather(ctx context.Context, reader *textio.Reader, chunks chan<- []string) {
	defer close(chunks)
	lines := make(chan string, 64)
	go readLines(ctx, reader, lines)
	var chunk []string
	var waiting <-chan time.Time
	for bytes := 0; lines != nil || len(chunk) > 0; {
		more, ready := lines, chunks
		if len(chunk) == chunkLines || bytes >= chunkBytes {
			more = nil
		}
		mayGrow := waiting != nil && more != nil
		if len(chunk) == 0 || mayGrow {
			ready = nil
		}
		select {
		case line, ok := <-more:
			if len(chunk) == 0 {
				waiting = time.After(patience)
			}
			if ok {
				chunk = append(chunk, line)
				bytes += len(line)
			} else {
				lines = nil
			}
		case <-waiting:
			waiting = nil
		case ready <- chunk:
			chunk, bytes = nil, 0
		case <-ctx.Done():
			return
		}
	}
}

func readLines(ctx context.Context, reader *textio.Reader, lines chan<- string) {
	defer close(lines)
	for reader.Scan() {
		select {
		case lines <- reader.Text():
		case <-ctx.Done():
			return
		}
	}
}
