package bpe

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/tolk-mt/tolk/internal/textio"
)

func TestLinesComeBackInOrder(t *testing.T) {
	m := awkwardModel(t)
	var text bytes.Buffer
	for i := 0; text.Len() < 8*batchBytes; i++ {
		fmt.Fprintf(&text, "%d\n%s\n", i, awkward[i%len(awkward)])
	}
	for _, o := range []StreamOptions{{Threads: 1}, {}, {IDs: true}} {
		var pieces, decoded bytes.Buffer
		err := m.EncodeLines(&pieces, bytes.NewReader(text.Bytes()), o)
		err = errors.Join(err, m.DecodeLines(&decoded, &pieces, o))
		if err != nil || !bytes.Equal(decoded.Bytes(), text.Bytes()) {
			t.Errorf("%+v: the text changed (%v)", o, err)
		}
	}
}

func TestEachLineIsAnsweredBeforeTheNextArrives(t *testing.T) {
	m := learn(t, LearnOptions{Size: 1000}, sample...)
	in, questions := io.Pipe()
	answers, out := io.Pipe()
	go func() { out.CloseWithError(m.EncodeLines(out, in, StreamOptions{})) }()
	r := textio.NewReader(answers, "answers")
	for _, word := range []string{"the", "dog"} {
		if _, err := fmt.Fprintln(questions, word); err != nil || !r.Scan() || r.Text() != spaceMark+word {
			t.Fatalf("%s gave %q (%v)", word, r.Text(), err)
		}
	}
	if err := questions.Close(); err != nil || r.Scan() || r.Err() != nil {
		t.Errorf("the stream did not end cleanly: %v, %v", err, r.Err())
	}
}

func TestLinesBeforeAnErrorAreWritten(t *testing.T) {
	m := learn(t, LearnOptions{Size: 1000}, sample...)
	const good = 100_000
	for bad, convert := range map[string]func(io.Writer, io.Reader, StreamOptions) error{
		"\xff": m.EncodeLines, "zebra": m.DecodeLines,
	} {
		var out bytes.Buffer
		filler := strings.Repeat("▁the\n", good)
		err := convert(&out, strings.NewReader(filler+bad+"\n"+filler), StreamOptions{Name: "input"})
		wantError(t, err, fmt.Sprintf("input:%d:", good+1))
		if got := bytes.Count(out.Bytes(), []byte("\n")); got != good {
			t.Errorf("%q: %d lines were written, want %d", bad, got, good)
		}
	}
}

func TestWriteErrorStopsTheStream(t *testing.T) {
	closed, out := io.Pipe()
	closed.CloseWithError(errors.New("disk full"))
	err := awkwardModel(t).EncodeLines(out, strings.NewReader(strings.Repeat("the\n", 1<<20)), StreamOptions{})
	wantError(t, err, "disk full")
}
