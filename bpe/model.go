package bpe

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
)

// spaceMark stands for a space in the name of a piece.
const spaceMark = "\u2581"

// Names of the symbols that stand for no text. Learning never joins "<" to a letter or a digit, so
// no learned piece has such a name.
const (
	unknownName         = "<unk>"
	bosName             = "<s>"
	eosName             = "</s>"
	backTranslationName = "<bt>"
	sparePrefix         = "<spare"
)

// spareSymbols is the number of control symbols set aside for later languages and placeholders.
const spareSymbols = 32

// none is the id of a piece that does not exist.
const none = -1

// kind is the type of a piece, numbered as in SentencePiece's format.
type kind uint8

const (
	normalKind  kind = 1
	unknownKind kind = 2
	controlKind kind = 3
	byteKind    kind = 6
)

type piece struct {
	name  string
	text  string  // what it decodes to
	score float32 // the highest is merged first
	kind  kind
}

// ranked is a normal piece with its place in the order of merging, where the lowest comes first.
type ranked struct {
	id   int32
	rank uint32
}

// rankOf maps scores to integers in the opposite order; 0 and -0 rank alike.
func rankOf(score float32) uint32 {
	bits := math.Float32bits(score)
	if score < 0 {
		return bits
	}
	return ^bits & math.MaxInt32
}

// Model is a vocabulary of pieces. It is immutable and safe for concurrent use.
type Model struct {
	pieces   []piece
	byText   table[ranked]    // the normal pieces
	reserved map[string]int32 // all others, by name
	joined   bytePairs        // the neighbours within normal pieces; no merge crosses any others
	byteIDs  [256]int32
	bos, eos int32
	encoders sync.Pool
}

// Size returns the number of pieces, control symbols and bytes included. Ids run from 0 to Size-1.
func (m *Model) Size() int { return len(m.pieces) }

// Piece returns the name of a piece as SentencePiece prints it, such as "▁the", "<0x0A>" or "</s>".
func (m *Model) Piece(id int32) string { return m.pieces[id].name }

// ID returns the id of the piece with the given name.
func (m *Model) ID(name string) (int32, bool) {
	if p := m.byText.find(textOf(name)); p != nil && !strings.HasPrefix(name, " ") {
		return p.id, true
	}
	if id, ok := m.reserved[name]; ok {
		return id, true
	}
	return none, false
}

// Text returns the bytes that a piece decodes to in the middle of a sentence.
func (m *Model) Text(id int32) string { return m.pieces[id].text }

// Unknown returns <unk>, which no text encodes to.
func (m *Model) Unknown() int32 {
	return int32(max(0, slices.IndexFunc(m.pieces, func(p piece) bool { return p.kind == unknownKind })))
}

// IsControl reports whether id is a control symbol or <unk>.
func (m *Model) IsControl(id int32) bool {
	return m.pieces[id].kind == controlKind || m.pieces[id].kind == unknownKind
}

// BOS returns the symbol that starts a sentence.
func (m *Model) BOS() int32 { return m.bos }

// EOS returns the symbol that ends a sentence.
func (m *Model) EOS() int32 { return m.eos }

// LanguageTag returns the symbol that asks for a translation into the given language.
func (m *Model) LanguageTag(code string) (int32, bool) {
	id, ok := m.reserved[tagName(code)]
	return id, ok
}

// BackTranslationTag returns the symbol that marks a synthetic source, or -1 in a model from
// another program that has none.
func (m *Model) BackTranslationTag() int32 {
	id, _ := m.ID(backTranslationName)
	return id
}

// WithLanguages returns a model that has a tag for each language. A new tag takes the place of a
// spare symbol, so all ids and the size stay as they are; the model grows only when no spare is left.
func (m *Model) WithLanguages(codes ...string) (*Model, error) {
	pieces := slices.Clone(m.pieces)
	for _, tag := range languageTags(codes) {
		if _, ok := m.reserved[tag.name]; ok {
			continue
		}
		if spare := slices.IndexFunc(pieces, isSpare); spare >= 0 {
			pieces[spare] = tag
		} else {
			pieces = append(pieces, tag)
		}
	}
	return newModel(pieces, m.Piece(m.bos), m.Piece(m.eos))
}

// Decode returns the text of ids. Bytes that do not form UTF-8 each become U+FFFD.
func (m *Model) Decode(ids []int32) string {
	return string(m.appendDecoded(make([]byte, 0, 8*len(ids)), ids))
}

func (m *Model) appendDecoded(out []byte, ids []int32) []byte {
	start, first := len(out), true
	for _, id := range ids {
		p := &m.pieces[id]
		text := p.text
		if first && p.kind == normalKind {
			text = strings.TrimPrefix(text, " ")
		}
		first = first && p.text == ""
		out = append(out, text...)
	}
	if !utf8.Valid(out[start:]) {
		out = append(out[:start], string([]rune(string(out[start:])))...)
	}
	return out
}

// newModel indexes pieces, whose text it fills in, and checks what the encoder relies on.
func newModel(pieces []piece, bos, eos string) (*Model, error) {
	m := &Model{pieces: pieces, byText: newTable[ranked](len(pieces)), reserved: make(map[string]int32, 512)}
	m.encoders.New = func() any { return m.NewEncoder() }
	for id := range pieces {
		p := &pieces[id]
		if err := p.check(); err != nil {
			return nil, err
		}
		if p.kind == normalKind {
			p.text = textOf(p.name)
			m.joined.addAll(p.text)
			*m.byText.insert(p.text) = ranked{int32(id), rankOf(p.score)}
		} else {
			m.reserved[p.name] = int32(id)
		}
		if m.byText.len()+len(m.reserved) <= id {
			return nil, damaged("the piece %q occurs twice", p.name)
		}
	}
	for name := range m.reserved {
		if m.byText.find(textOf(name)) != nil {
			return nil, damaged("the piece %q is both text and a symbol", name)
		}
	}
	for value := range m.byteIDs {
		id, ok := m.reserved[byteName(value)]
		if !ok || pieces[id].kind != byteKind {
			return nil, damaged("the byte %s has no piece", byteName(value))
		}
		m.byteIDs[value] = id
		pieces[id].text = string([]byte{byte(value)})
	}
	if m.byText.find(" ") == nil {
		return nil, unsupported("has no piece for a space")
	}
	for name, id := range map[string]*int32{bos: &m.bos, eos: &m.eos} {
		symbol, ok := m.reserved[name]
		if !ok || !m.IsControl(symbol) {
			return nil, unsupported("lacks a control symbol for the start or the end of a sentence")
		}
		*id = symbol
	}
	return m, nil
}

// check refuses a piece that SentencePiece would treat differently from this package.
func (p *piece) check() error {
	switch {
	case p.name == "" || !utf8.ValidString(p.name):
		return damaged("the piece %q is not text", p.name)
	case p.kind == normalKind:
		if strings.Contains(p.name, " ") || strings.Contains(p.name[1:], spaceMark) {
			return unsupported("has pieces that span a space, such as %q", p.name)
		}
	case p.kind != unknownKind && p.kind != controlKind && p.kind != byteKind:
		return unsupported("has user-defined or unused pieces, such as %q", p.name)
	case utf8.RuneCountInString(p.name) == 1:
		return unsupported("uses the character %q as a control symbol", p.name)
	}
	return nil
}

// reservedPieces returns the pieces that every learned model starts with.
func reservedPieces(languages []string) []piece {
	unknown := piece{name: unknownName, kind: unknownKind}
	pieces := []piece{unknown, control(bosName), control(eosName), control(backTranslationName)}
	pieces = append(pieces, languageTags(languages)...)
	for i := range spareSymbols {
		pieces = append(pieces, control(fmt.Sprintf("%s%d>", sparePrefix, i)))
	}
	for value := range 256 {
		pieces = append(pieces, piece{name: byteName(value), kind: byteKind})
	}
	return pieces
}

// languageTags returns a tag for each distinct code, in sorted order.
func languageTags(codes []string) []piece {
	var tags []piece
	for _, code := range slices.Compact(slices.Sorted(slices.Values(codes))) {
		tags = append(tags, control(tagName(code)))
	}
	return tags
}

func control(name string) piece  { return piece{name: name, kind: controlKind} }
func isSpare(p piece) bool       { return p.kind == controlKind && strings.HasPrefix(p.name, sparePrefix) }
func tagName(code string) string { return "<2" + code + ">" }
func byteName(value int) string  { return fmt.Sprintf("<0x%02X>", value) }

func textOf(name string) string {
	if rest, ok := strings.CutPrefix(name, spaceMark); ok {
		return " " + rest
	}
	return name
}
