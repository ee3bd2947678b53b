package shortlist

import (
	"encoding/binary"
	"hash/crc32"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	_ "github.com/tolk-mt/tolk/internal/seeded"

	"github.com/tolk-mt/tolk/lang"
	"github.com/tolk-mt/tolk/model"
	"github.com/tolk-mt/tolk/model/modeltest"
)

func learned(t *testing.T) (*model.Model, Shortlist) {
	t.Helper()
	m := modeltest.New(t, modeltest.Architectures["gru"], "it", "ro")
	var pairs []Pair
	for _, words := range [][2]string{{"cat", "gatto"}, {"dog", "cane"}, {"book", "libro"}, {"cat dog", "gatto cane"}} {
		pairs = append(pairs, Pair{lang.Direction{From: "en-GB", To: "ita"}, words[0], words[1]})
	}
	s, err := Learn(t.Context(), m, slices.Values(pairs), Options{Best: 10})
	if err != nil {
		t.Fatal(err)
	}
	return m, s
}

func TestASentenceGetsItsOwnTranslations(t *testing.T) {
	m, s := learned(t)
	s, err := Parse(s.Bytes(m.Tokenizer), m.Tokenizer)
	if err != nil || s.Into("ro") != nil || !slices.Equal(s.Into("it").From, []string{"en"}) {
		t.Fatalf("got %d sections, %v", len(s), err)
	}
	pieces := s.Into("it").Pieces(m.Tokenizer.Encode("cat"), []int32{9})
	lacks := func(piece int32) bool { return !slices.Contains(pieces, piece) }
	needed := append(m.Tokenizer.Encode("cat gatto"), m.Template().End(), 9)
	unrelated := m.Tokenizer.Encode("libro")
	if slices.ContainsFunc(needed, lacks) || !slices.ContainsFunc(unrelated, lacks) || !slices.IsSorted(pieces) {
		t.Errorf("cat gets %q", m.Tokenizer.Decode(pieces))
	}
}

func TestADamagedFileIsRefused(t *testing.T) {
	m, s := learned(t)
	whole := s.Bytes(m.Tokenizer)
	sealed := func(at int, value byte) []byte {
		changed := slices.Clone(whole[:len(whole)-crc32.Size])
		changed[at] = value
		return binary.LittleEndian.AppendUint32(changed, crc32.ChecksumIEEE(changed))
	}
	for want, content := range map[string][]byte{
		"upgrade tolk":   sealed(len(magic), 2),
		"other subwords": sealed(len(magic)+1, ^whole[len(magic)+1]),
	} {
		if _, err := Parse(content, m.Tokenizer); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		at := rapid.IntRange(0, len(whole)-crc32.Size-1).Draw(t, "at")
		if _, err := Parse(whole[:at], m.Tokenizer); err == nil {
			t.Fatal("a truncated file was read")
		}
		// With a checksum that fits, whatever is read stays within the vocabulary.
		read, _ := Parse(sealed(at, rapid.Byte().Draw(t, "byte")), m.Tokenizer)
		for _, section := range read {
			largest := slices.Max(append(slices.Concat(section.translations...), section.frequent...))
			if int(largest) >= m.Vocabulary {
				t.Fatalf("it lists piece %d", largest)
			}
		}
	})
}
