package data

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"iter"
	"os"
	"slices"

	"github.com/tolk-mt/tolk/data/clean"
	"github.com/tolk-mt/tolk/data/internal/store"
	"github.com/tolk-mt/tolk/data/read"
	"github.com/tolk-mt/tolk/internal/atomicfile"
	"github.com/tolk-mt/tolk/internal/textio"
)

// DroppedFile is the name under which a run folder holds the dropped pairs.
const DroppedFile = "dropped.jsonl"

// Dropped is a pair that is left out of training, as its file has it. A line of monolingual text
// and a malformed row have only a source.
type Dropped struct {
	Reason clean.Reason `json:"reason"`
	Corpus string       `json:"corpus"`
	// Place is that of the source.
	read.Place
	Pair
}

// droppedPairs are those of one stream. Pair i has its line and verdict at notes[2i], and its sides at text[2i].
type droppedPairs struct {
	notes []uint32
	text  store.Rows[byte]
}

func (d droppedPairs) len() int { return len(d.notes) / 2 }

func (d droppedPairs) line(i int) int { return int(d.notes[2*i]) }

func (d droppedPairs) reason(i int) clean.Reason { return clean.Verdict(d.notes[2*i+1]).Reason() }

func (d droppedPairs) sides(i int) (source, target string) {
	return string(d.text.At(2 * i)), string(d.text.At(2*i + 1))
}

func droppedArray(stream int, part string) string {
	return fmt.Sprintf("stream-%d.dropped.%s", stream, part)
}

func openDropped(s *store.Store, stream int) (droppedPairs, error) {
	notes, notesErr := store.Array[uint32](s, droppedArray(stream, "notes"))
	text, textErr := store.OpenRows[byte](s, droppedArray(stream, "text"))
	return droppedPairs{notes, text}, cmp.Or(notesErr, textErr)
}

type droppedWriter struct {
	notes *store.Writer[uint32]
	text  *store.RowWriter[byte]
}

func newDroppedWriter(s *store.Store, stream int) droppedWriter {
	return droppedWriter{
		notes: store.NewWriter[uint32](s, droppedArray(stream, "notes")),
		text:  store.NewRowWriter[byte](s, droppedArray(stream, "text")),
	}
}

func (w droppedWriter) add(line int, v clean.Verdict, source, target []byte) {
	w.notes.Append(uint32(line), uint32(v))
	w.text.Append(source)
	w.text.Append(target)
}

func (w droppedWriter) finish() error {
	_, notesErr := w.notes.Finish()
	_, textErr := w.text.Finish()
	return cmp.Or(notesErr, textErr)
}

// Dropped yields the pairs that are left out, stream by stream, in the order of their files.
func (p *Prepared) Dropped() iter.Seq[Dropped] {
	return func(yield func(Dropped) bool) {
		for _, s := range p.streams {
			for i := range s.dropped.len() {
				if !yield(p.droppedPair(s, i)) {
					return
				}
			}
		}
	}
}

func (p *Prepared) droppedPair(s encodedStream, i int) Dropped {
	reason := s.dropped.reason(i)
	source, target := s.dropped.sides(i)
	inOneRow := p.prep.columns[s.source].source == p.prep.columns[s.target].source
	isUnsplit := reason == clean.Malformed && inOneRow
	if s.corpus.role == roleMonolingual || isUnsplit {
		target = ""
	}
	pair := Pair{s.direction.From, s.direction.To, source, target}
	return Dropped{reason, s.corpus.name, p.place(s.source, s.dropped.line(i)), pair}
}

// WriteDropped writes the dropped pairs to a file as JSON Lines, and says so. It does nothing if
// there are none, or if the file exists: a run that continues has the same corpus.
func (p *Prepared) WriteDropped(path string) error {
	_, absent := os.Stat(path)
	dropsAny := slices.ContainsFunc(p.Report.Corpora, func(s Stream) bool { return s.Kept < s.Read })
	if absent == nil || !dropsAny {
		return nil
	}
	err := atomicfile.Write(path, func(w io.Writer) error { return WriteJSONLines(w, p.Dropped()) })
	if err != nil {
		return err
	}
	p.prep.options.Progress.Printf("the dropped pairs are in %s", path)
	return nil
}

// WriteJSONLines writes [Prepared.Pairs] or [Prepared.Dropped], one a line.
func WriteJSONLines[T Pair | Dropped](w io.Writer, pairs iter.Seq[T]) error {
	out := bufio.NewWriter(w)
	encoder := textio.NewJSONEncoder(out, "")
	for pair := range pairs {
		if err := encoder.Encode(pair); err != nil {
			return err
		}
	}
	return out.Flush()
}
