// Package convert writes a transformer in the formats of other engines.
//
// An export computes what the model does, and its tokenizer gives the same ids. A model that a format cannot
// express is refused. What the other engine's user must do by hand comes back as notes.
package convert

import (
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tolk-mt/tolk/bpe"
	"github.com/tolk-mt/tolk/internal/atomicfile"
	"github.com/tolk-mt/tolk/internal/textio"
	"github.com/tolk-mt/tolk/model"
)

// The formats.
const (
	CTranslate2 = "ctranslate2"
	HuggingFace = "huggingface"
)

var formats = map[string]func(original) (contents, error){
	CTranslate2: forCTranslate2,
	HuggingFace: forHuggingFace,
}

// original is a model that is being exported.
type original struct {
	*model.Model
	subwords *bpe.Model
}

// contents is an export before it is written.
type contents struct {
	files map[string]writer // by name
	notes []string
}

type writer func(io.Writer) error

// Write exports a model into dir, which must be absent or empty, and leaves nothing there if it
// fails. The notes say what the other engine's user must do that tolk does by itself.
func Write(m *model.Model, format, dir string) (notes []string, err error) {
	convert, ok := formats[format]
	if !ok {
		known := slices.Sorted(maps.Keys(formats))
		return nil, fmt.Errorf("unknown format %q; choose %s", format, strings.Join(known, " or "))
	}
	if m.Architecture.Kind != model.KindTransformer {
		return nil, fmt.Errorf("%s cannot express a %s model; "+
			"run it with tolk translate or tolk serve, or train a transformer preset", format, m.Architecture.Kind)
	}
	subwords, err := m.AsBPE()
	if err != nil {
		return nil, err
	}
	c, err := convert(original{m, subwords})
	if err != nil {
		return nil, err
	}
	if err := c.write(dir); err != nil {
		return nil, err
	}
	return append(c.notes, searchNotes(m)...), nil
}

func searchNotes(m *model.Model) (notes []string) {
	if m.Search.LengthPenalty != model.PowerPenalty {
		const note = "the other engine has no %s length penalty, so its beam search may choose differently"
		notes = append(notes, fmt.Sprintf(note, m.Search.LengthPenalty))
	}
	for _, r := range m.Routes {
		if r.Pivot != "" {
			notes = append(notes, fmt.Sprintf("%s did better through %s; translate it in two steps", r.Direction, r.Pivot))
		}
	}
	return notes
}

// tags lists the symbols of which a tagged model's source starts with one.
func tags(m original) (names []string) {
	for _, d := range m.Directions {
		for _, id := range m.Template().Source(d).Before {
			if name := m.subwords.Piece(id); !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

func (c contents) write(dir string) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	present, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	if len(present) > 0 {
		return fmt.Errorf("%s is not empty; name a new folder, or remove that one", dir)
	}
	for name, write := range c.files {
		if err := atomicfile.Write(filepath.Join(dir, name), write); err != nil {
			for name := range c.files {
				_ = os.Remove(filepath.Join(dir, name)) // it may not have been made
			}
			return err
		}
	}
	return nil
}

// object is a JSON object.
type object = map[string]any

func jsonFile(value any) writer {
	return func(w io.Writer) error { return textio.NewJSONEncoder(w, "  ").Encode(value) }
}

// positions returns a table that covers the model's longest translation, and at least the 1,024
// pieces that other engines accept by default.
func positions(m original) model.Matrix {
	return m.Architecture.Positions(max(1024, m.LongestSource, 1+m.Search.MaxLength(m.LongestSource)))
}

// normalForm returns "NFC" or the like, or "" if the model's text is not normalised.
func normalForm(m original) string {
	if form := strings.ToUpper(m.Text.Normalize); form != "NONE" {
		return form
	}
	return ""
}
