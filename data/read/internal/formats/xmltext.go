package formats

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/transform"

	"github.com/tolk-mt/tolk/internal/textio"
)

var (
	declaredEncoding   = regexp.MustCompile(`^<\?xml[^>]*encoding=["']([\w-]+)["']`)
	characterReference = regexp.MustCompile(`^&#(?:[xX]([0-9a-fA-F]{1,8})|([0-9]{1,9}));`)
)

// xmlText returns UTF-8, by the byte-order mark or else by the encoding that the file declares.
func xmlText(content io.Reader, version1 bool) io.Reader {
	buffered := bufio.NewReader(content)
	start, _ := buffered.Peek(200) // an error comes again
	text := textio.Decode(buffered)
	declared := declaredEncoding.FindSubmatch(start)
	if declared != nil && !bytes.HasPrefix(bytes.ToLower(declared[1]), []byte("utf")) {
		if encoding, err := htmlindex.Get(string(declared[1])); err == nil {
			text = encoding.NewDecoder().Reader(buffered)
		}
	}
	return &tagLimit{Reader: transform.NewReader(text, lenient{onlyControls: version1})}
}

// These noncharacters carry through the decoder what it would refuse: a byte that is not UTF-8,
// and a reference to something that is no character.
const (
	invalidMark   = "\ufdd0"
	forbiddenMark = "\ufdd1"
)

// flagForbidden gives a row with a forbiddenMark its flaw.
func flagForbidden(use func(Row) error) func(Row) error {
	return func(row Row) error {
		for i, text := range row.Sides {
			if strings.Contains(text, forbiddenMark) {
				row.Sides[i] = strings.ReplaceAll(text, forbiddenMark, string(utf8.RuneError))
				row.Flaw = "the entry refers to a character that does not exist, such as U+FFFF or half a surrogate pair"
			}
		}
		return use(row)
	}
}

// usable returns what stands for a character in a sentence.
func usable(c rune) string {
	switch {
	case !utf8.ValidRune(c), c == 0xfffe, c == 0xffff:
		return forbiddenMark
	case c < ' ':
		return " "
	}
	return string(c)
}

func isForbiddenControl(c rune) bool { return c < ' ' && c != '\t' && c != '\n' && c != '\r' }

// lenient keeps one bad character from costing a whole file. Control characters, which XML forbids
// but translation tools write, become spaces.
type lenient struct {
	transform.NopResetter
	onlyControls bool // among references
}

func (l lenient) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	const longestReferences = 2 * len("&#x0000D83D;")
	for read < len(src) {
		rest := src[read:]
		if len(dst)-written < utf8.UTFMax {
			return written, read, transform.ErrShortDst
		}
		if b := rest[0]; b >= ' ' && b < utf8.RuneSelf && b != '&' {
			dst[written], written, read = b, written+1, read+1
			continue
		}
		if !atEOF && len(rest) < longestReferences {
			return written, read, transform.ErrShortSrc
		}
		r, size := utf8.DecodeRune(rest)
		out := rest[:size]
		switch {
		case r == utf8.RuneError && size == 1:
			out = []byte(invalidMark)
		case isForbiddenControl(r), r == 0xfffe, r == 0xffff:
			out = []byte(" ")
		case bytes.HasPrefix(rest, []byte("&#")):
			out, size = l.mend(rest[:min(len(rest), longestReferences)])
		}
		written, read = written+copy(dst[written:], out), read+size
	}
	return written, read, nil
}

// mend returns what replaces how many bytes at the start of text. It leaves a sound reference to the decoder.
func (l lenient) mend(text []byte) (out []byte, size int) {
	c, size := readReference(text)
	switch {
	case size > 0 && isForbiddenControl(c):
		return []byte(" "), size
	case size == 0 || l.onlyControls || usable(c) != forbiddenMark:
		return text[:1], 1
	}
	second, secondSize := readReference(text[size:])
	joined := utf16.DecodeRune(c, second)
	if joined != utf8.RuneError {
		return []byte(string(joined)), size + secondSize
	}
	return []byte(forbiddenMark), size
}

// readReference returns the number in a character reference at the start of text, and its size or 0.
func readReference(text []byte) (c rune, size int) {
	parts := characterReference.FindSubmatch(text)
	if parts == nil {
		return 0, 0
	}
	digits, base := parts[1], 16
	if digits == nil {
		digits, base = parts[2], 10
	}
	number, _ := strconv.ParseInt(string(digits), base, 32) // the largest, if it is too large
	return rune(number), len(parts[0])
}

// maxTagBytes bounds the attributes of an element, which take the decoder many times their size.
const maxTagBytes = 64 << 10

// tagLimit fails in a start tag that is longer than maxTagBytes.
type tagLimit struct {
	io.Reader
	length int  // of the tag so far, or 0 outside one
	quote  byte // that opened the attribute's value
}

func (t *tagLimit) Read(p []byte) (int, error) {
	n, err := t.Reader.Read(p)
	for i, b := range p[:n] {
		switch {
		case b == '<':
			t.length, t.quote = 1, 0
			continue
		case t.length == 0:
			continue
		case t.length == 1 && (b == '!' || b == '?'), b == '>' && t.quote == 0:
			t.length = 0
			continue
		case b == t.quote:
			t.quote = 0
		case t.quote == 0 && (b == '"' || b == '\''):
			t.quote = b
		}
		t.length++
		if t.length > maxTagBytes {
			return i, fmt.Errorf("a tag is longer than %d KiB", maxTagBytes>>10)
		}
	}
	return n, err
}
