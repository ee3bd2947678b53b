package clean

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

import _ "github.com/tolk-mt/tolk/internal/seeded"

func TestLineSetIsExactWhateverTheHash(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		texts, mask := rapid.SliceOf(rapid.Uint64Range(0, 20)).Draw(t, "texts"), rapid.Uint64().Draw(t, "mask")
		set := newLineSet(len(texts))
		for line, text := range texts {
			hash := ^(text * 0x9e3779b97f4a7c15 & mask)
			isNew := set.add(hash, line, func(earlier int) bool { return texts[earlier] == text })
			if isNew != (slices.Index(texts, text) == line) {
				t.Fatalf("line %d is new: %t", line, isNew)
			}
		}
	})
}
