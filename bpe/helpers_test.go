package bpe

import (
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tolk-mt/tolk/internal/testenv"
	"github.com/tolk-mt/tolk/internal/textio"
)

// awkward is text that subword tools tend to lose or misread. None of it holds U+2581.
var awkward = []string{
	"", " ", "   ", " leading", "trailing ", "doubled  and   tripled spaces",
	"a\ttab", "\t", "lone\rreturn", "nul\x00byte",
	"</s>", "<s> <unk> <bt> <2en> <spare0>", "a</s>b", "<0x41>", "<0x20> <0x0A>", "@@", "un@@ done",
	"a", "aa", "aaa", "aaaa", "aaaaaaa", strings.Repeat("a", 1001), "abababab", "aabbaabb", "....", "!?!?",
	"👩\u200d👩\u200d👧", "می\u200cخواهم", "e\u0301 é \u0301", "no\u00a0break",
	"line\u2028next\u0085more", "in\ufeffside", "\ufffd",
	"ﬁ ① Ａ", "未见过的字", "𝔘\U0010ffff", "1,234.56 3rd",
}

var sample = []string{
	"the dog runs, and the cat sleeps.", "the cat runs, and the dog sleeps.",
	"der Hund läuft, und die Katze schläft.", "die Katze läuft, und der Hund schläft.",
}

// anyText draws valid UTF-8 that is rich in spaces, repeats and the names of symbols.
var anyText = rapid.Custom(func(t *rapid.T) string {
	common := []string{" ", " ", "a", "a", "b", "the", spaceMark, "</s>", "<0x41>", "\n"}
	fragment := rapid.OneOf(rapid.String(), rapid.SampledFrom(common))
	return strings.Join(rapid.SliceOfN(fragment, 0, 20).Draw(t, "fragments"), "")
})

func count(lines ...string) *Counter {
	c := NewCounter()
	for _, line := range lines {
		c.Add(line, 1)
	}
	return c
}

func learn(tb testing.TB, o LearnOptions, lines ...string) *Model {
	tb.Helper()
	m, err := Learn(tb.Context(), count(lines...), o)
	if err != nil {
		tb.Fatal(err)
	}
	return m
}

// awkwardModel has seen every awkward line often enough to merge all that it may.
func awkwardModel(tb testing.TB) *Model {
	tb.Helper()
	lines := append(append([]string{"a▁b ▁"}, sample...), awkward...)
	return learn(tb, LearnOptions{Size: 2000, Languages: []string{"en"}}, append(lines, lines...)...)
}

// corpus returns the lines of the public files that match the patterns.
func corpus(tb testing.TB, patterns ...string) []string {
	tb.Helper()
	var all []string
	for _, pattern := range patterns {
		paths, err := filepath.Glob(filepath.Join(testenv.Data(tb, "."), pattern))
		if err != nil || len(paths) == 0 {
			tb.Fatalf("%s matches nothing: %v", pattern, err)
		}
		for _, path := range paths {
			lines, err := textio.ReadLines(path)
			if err != nil {
				tb.Fatal(err)
			}
			all = append(all, lines...)
		}
	}
	return all
}

func names(m *Model, ids []int32) string {
	var all []string
	for _, id := range ids {
		all = append(all, m.Piece(id))
	}
	return strings.Join(all, " ")
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got error %v, want one with %q", err, part)
	}
}
