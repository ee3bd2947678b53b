package shortlist

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"unicode"

	"github.com/tolk-mt/tolk/subword"
)

// FileName is where a model folder keeps its shortlist.
const FileName = "shortlist.bin"

// The file is the magic line, a version byte, the SHA-256 of the pieces' texts, a section for each
// target language, and a CRC-32 of all that. A section is lists of uvarints, each after its length: the
// characters of the language's code, those of each source language's and an empty list, the frequent
// pieces, and the translations of each piece.
const (
	magic   = "tolk shortlist\n"
	version = 1
)

func fingerprint(subwords subword.Tokenizer) []byte {
	var texts []byte
	for id := range int32(subwords.Size()) {
		text := subwords.Text(id)
		texts = binary.AppendUvarint(texts, uint64(len(text)))
		texts = append(texts, text...)
	}
	sum := sha256.Sum256(texts)
	return sum[:]
}

// Bytes returns the content of the file.
func (s Shortlist) Bytes(subwords subword.Tokenizer) []byte {
	content := append(append([]byte(magic), version), fingerprint(subwords)...)
	add := func(list []int32) {
		content = binary.AppendUvarint(content, uint64(len(list)))
		for _, value := range list {
			content = binary.AppendUvarint(content, uint64(value))
		}
	}
	for _, section := range s {
		for _, code := range slices.Concat([]string{section.To}, section.From, []string{""}) {
			add([]rune(code))
		}
		add(section.frequent)
		for _, list := range section.translations {
			add(list)
		}
	}
	return binary.LittleEndian.AppendUint32(content, crc32.ChecksumIEEE(content))
}

var errDamaged = errors.New("the file is damaged or is not a shortlist; make it again with tolk shortlist")

// Parse reads the file of a model with the given subwords.
func Parse(content []byte, subwords subword.Tokenizer) (Shortlist, error) {
	rest, known := bytes.CutPrefix(content, []byte(magic))
	switch {
	case known && len(rest) > 0 && rest[0] > version:
		return nil, fmt.Errorf("its format is version %d, and this tolk reads up to %d; upgrade tolk", rest[0], version)
	case !known || len(rest) < 1+sha256.Size+crc32.Size || !intact(content):
		return nil, errDamaged
	case !bytes.HasPrefix(rest[1:], fingerprint(subwords)):
		return nil, errors.New("it was made for other subwords; make it again with tolk shortlist")
	}
	r := reader{rest: rest[1+sha256.Size : len(rest)-crc32.Size]}
	r.values = make([]int32, 0, len(r.rest))
	var s Shortlist
	for len(r.rest) > 0 && !r.failed {
		section := Section{To: r.code(), translations: make([][]int32, subwords.Size())}
		for code := r.code(); code != ""; code = r.code() {
			section.From = append(section.From, code)
		}
		section.frequent = r.list(subwords.Size())
		for piece := range section.translations {
			section.translations[piece] = r.list(subwords.Size())
		}
		s = append(s, section)
	}
	if r.failed {
		return nil, errDamaged
	}
	return s, nil
}

// intact reports whether content ends with the checksum of the rest.
func intact(content []byte) bool {
	end := len(content) - crc32.Size
	return binary.LittleEndian.Uint32(content[end:]) == crc32.ChecksumIEEE(content[:end])
}

// reader yields zeros once it has failed.
type reader struct {
	rest   []byte
	values []int32 // of all lists
	failed bool
}

func (r *reader) below(limit int) int {
	value, length := binary.Uvarint(r.rest)
	if r.failed || length <= 0 || value >= uint64(limit) {
		r.failed = true
		return 0
	}
	r.rest = r.rest[length:]
	return int(value)
}

func (r *reader) list(limit int) []int32 {
	first := len(r.values)
	for range r.below(len(r.rest)) {
		r.values = append(r.values, int32(r.below(limit)))
	}
	return r.values[first:]
}

func (r *reader) code() string { return string(r.list(unicode.MaxRune + 1)) }
