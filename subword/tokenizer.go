// Package subword stands between text and a neural network. A [Tokenizer] maps text to the ids of its
// pieces, and a [Template] puts around those the symbols that the network reads and writes.
//
// A tokenizer adds no symbol, and no text encodes to one. All that training and decoding must agree on
// about symbols is the template's: the tags, the start and the end, and the pieces that are never written.
package subword

// Tokenizer maps text to ids and back. It is safe for concurrent use. The bpe package has tolk's own.
type Tokenizer interface {
	// Size returns the number of pieces. Ids run from 0 to Size-1.
	Size() int
	// Encode returns the ids of text, in new memory.
	Encode(text string) []int32
	// Decode returns the text of ids.
	Decode(ids []int32) string
	// Text returns the bytes that a piece decodes to in the middle of a sentence. The first piece of a
	// word starts with a space, and a symbol has none.
	Text(id int32) string
	// Piece returns the name of a piece, such as "▁the" or "</s>".
	Piece(id int32) string
	// IsControl reports whether id is a symbol, which stands for no text.
	IsControl(id int32) bool
	// Bytes returns the content of the tokenizer's file.
	Bytes() []byte
}
