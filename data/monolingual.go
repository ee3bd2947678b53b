package data

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/tolk-mt/tolk/data/internal/lists"
	"github.com/tolk-mt/tolk/data/read"
	"github.com/tolk-mt/tolk/lang"
)

// Monolingual is text in one language, for back-translation and denoising. It also shapes the subwords.
type Monolingual struct {
	// Name, Path, Format and MaxLines are as in a [Corpus].
	Name, Language, Path, Format string
	MaxLines                     int
	// SkipLines leaves out that many sentences at the start of the file.
	SkipLines int
	// Column is as one of [Corpus.Columns].
	Column string

	written string // as in a Corpus
}

// addMonolingual makes each text a stream from its language into the same.
func (l *layout) addMonolingual(texts []Monolingual) error {
	var corpora []Corpus
	for _, m := range texts {
		c := Corpus{
			Name: m.Name, Paths: []string{m.Path}, Format: m.Format, MaxLines: m.MaxLines,
			Languages: []string{m.Language}, written: []string{cmp.Or(m.written, m.Language)},
		}
		if m.Column != "" {
			c.Columns = []string{m.Column}
		}
		corpora = append(corpora, c)
	}
	corpora, err := checkAndName(roleMonolingual, corpora)
	if err != nil {
		return err
	}
	for i, c := range corpora {
		language := c.Languages[0]
		if !slices.Contains(languagesOf(l.directions), language) {
			l.notice("data.monolingual: %s is not used: %s is in none of the directions %v", c.Name, language, l.directions)
			continue
		}
		c.Directions = []lang.Direction{{From: language, To: language}}
		made := l.newCorpus(roleMonolingual, c, c.Directions)
		s := made.columns[0].source
		s.SkipLines = texts[i].SkipLines
		s.Remedy = "give the text a column: its name, or a table's number from 1"
		l.add(made)
	}
	return nil
}

func (c Corpus) checkMonolingual() error {
	if c.Languages[0] == "" || c.Paths[0] == "" {
		return errors.New("give a language and a path, like {language: de, path: news.de}")
	}
	return nil
}

// monolingualLanguages returns the languages that have such text.
func (l *layout) monolingualLanguages() []string {
	var languages []string
	for _, s := range l.streams {
		if s.corpus.role == roleMonolingual {
			languages = lists.AppendNew(languages, s.direction.To)
		}
	}
	return languages
}

// Text is the usable part of a [Monolingual] file: no line that is dropped from training.
type Text struct {
	Name, Language string

	source *source
	kept   []uint32
	// matcher returns a test of whether a line is still the one that was prepared.
	matcher func() func(line uint32, text string) bool
}

// textOf returns the text of a monolingual stream.
func (p *Prepared) textOf(s stream, kept []uint32) Text {
	rewrite := p.prep.rewriter()
	matcher := func() func(uint32, string) bool {
		encoder := p.BPE.NewEncoder()
		return func(line uint32, text string) bool {
			return p.ids != nil && slices.Equal(encoder.Append(nil, rewrite(text)), p.ids[s.source].At(int(line)))
		}
	}
	return Text{s.corpus.name, s.direction.To, s.corpus.columns[0].source, kept, matcher}
}

// Len counts the sentences.
func (t Text) Len() int { return len(t.kept) }

// From yields the sentences from the first-th on, as the file has them. It is an error if the file no
// longer has the text that was prepared. After an error it stops.
func (t Text) From(first int) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		next, kept, matches := uint32(0), t.kept[first:], t.matcher()
		err := t.source.Read(func(int, string) {}, func(row read.Row) error {
			line, text := next, row.Sides[0]
			next++
			switch {
			case len(kept) > 0 && line != kept[0]:
				return nil
			case len(kept) == 0 || !matches(line, text):
				return read.ErrStop
			}
			kept = kept[1:]
			if !yield(strings.TrimSpace(text), nil) {
				kept = nil
			}
			if len(kept) == 0 {
				return read.ErrStop
			}
			return nil
		})
		if len(kept) > 0 {
			changed := fmt.Errorf("%s has changed since the run began; "+
				"put back what it read, or start again in a new folder", t.source)
			yield("", cmp.Or(err, changed))
		}
	}
}
