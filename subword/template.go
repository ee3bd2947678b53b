package subword

import (
	"errors"
	"fmt"

	"github.com/tolk-mt/tolk/lang"
)

// Symbols gives the ids that a [Template] places.
type Symbols interface {
	BOS() int32
	EOS() int32
	// LanguageTag returns the symbol that asks for a translation into a language.
	LanguageTag(code string) (id int32, ok bool)
	// BackTranslationTag returns the symbol that marks a synthetic source, or -1 if there is none.
	BackTranslationTag() int32
}

// Template frames the sentences of one model, for training and decoding alike.
type Template struct {
	symbols Symbols
	tagged  bool
}

// NewTemplate returns the template that ends each sentence with EOS. If it is tagged, each source also
// starts with the tag of its target language.
func NewTemplate(symbols Symbols, tagged bool) Template { return Template{symbols, tagged} }

// Start returns what the decoder reads before the first piece of a target.
func (t Template) Start() int32 { return t.symbols.BOS() }

// End returns the symbol with which the decoder ends a translation.
func (t Template) End() int32 { return t.symbols.EOS() }

// Tags returns how many symbols at the start of a source name its direction.
func (t Template) Tags() int {
	if t.tagged {
		return 1
	}
	return 0
}

// Check reports a direction that the template cannot frame. The other methods take only those that it can.
func (t Template) Check(d lang.Direction) error {
	if _, ok := t.symbols.LanguageTag(d.To); t.tagged && !ok {
		return fmt.Errorf("its subwords have no tag for %s", d.To)
	}
	return nil
}

// Source returns the frame of what the encoder reads.
func (t Template) Source(d lang.Direction) Frame {
	frame := Frame{After: []int32{t.End()}}
	if t.tagged {
		tag, _ := t.symbols.LanguageTag(d.To)
		frame.Before = []int32{tag}
	}
	return frame
}

// BackTranslated is [Template.Source] with the tag that marks a source as synthetic (Caswell et al., 2019).
func (t Template) BackTranslated(d lang.Direction) (Frame, error) {
	tag := t.symbols.BackTranslationTag()
	if tag < 0 {
		return Frame{}, errors.New("the subword model has no tag for back-translation")
	}
	frame := t.Source(d)
	frame.Before = append(frame.Before, tag)
	return frame, nil
}

// Target returns the frame of what the decoder writes.
func (t Template) Target(lang.Direction) Frame { return Frame{After: []int32{t.End()}} }

// Frame is the symbols around the pieces of a sentence.
type Frame struct{ Before, After []int32 }

// Len returns the number of symbols.
func (f Frame) Len() int { return len(f.Before) + len(f.After) }

// Wrap returns the framed sentence, in new memory.
func (f Frame) Wrap(pieces []int32) []int32 {
	return f.Append(make([]int32, 0, f.Len()+len(pieces)), pieces)
}

// Append appends the framed sentence to ids.
func (f Frame) Append(ids, pieces []int32) []int32 {
	ids = append(ids, f.Before...)
	ids = append(ids, pieces...)
	return append(ids, f.After...)
}
