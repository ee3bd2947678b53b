package clean

import (
	"strings"
	"testing"

	"golang.org/x/text/unicode/norm"
	"pgregory.net/rapid"
)

func foldPlainly(text string) string {
	folded := strings.Map(foldRune, norm.NFKC.String(text))
	return strings.NewReplacer("\x00", "", "ß", "ss").Replace(folded)
}

func TestFoldingIsTheSameWithoutItsShortcuts(t *testing.T) {
	// Each first character can join some that follow it.
	for _, first := range []string{"", "A", "\u1100", "\u09c7", "\u0bc6", "\u0dd9", "\u1025", "\u1b05", "ệ"} {
		for r := range rune(len(commonFolds()) + 100) {
			text := first + string(r) + " b"
			if got, want := fold(text), foldPlainly(text); got != want {
				t.Fatalf("%+q gives %+q, not %+q", text, got, want)
			}
		}
	}
	parts := []string{"a", "Z", " ", "\x00", "ẞ", "Ⱥ", "é", "\u0301", "\u00a0", "ﬁ", "’", "中", "\xff", "ΟΣ"}
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(rapid.SampledFrom(parts)).Draw(t, "parts"), "")
		if got, want := string(appendFolded([]byte("x"), text)), "x"+foldPlainly(text); got != want {
			t.Fatalf("got %+q, want %+q", got, want)
		}
	})
}
