package eval

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	_ "github.com/tolk-mt/tolk/internal/seeded"
)

func near(got, want float64) bool { return math.Abs(got-want) < 1e-9 }

func mustLines(tb testing.TB, m Metric, hyps []string) []Stats {
	tb.Helper()
	lines, err := m.Lines(hyps)
	if err != nil {
		tb.Fatal(err)
	}
	return lines
}

func ExampleBLEU() {
	hyps := []string{"The cat sat on the mat.", "It purred."}
	refs := [][]string{{"The cat sat on a mat.", "It purred."}}
	score, err := BLEU(hyps, refs, BLEUOptions{})
	if err != nil {
		panic(err)
	}
	fmt.Printf("%.2f %s\n", score.Score, score.Signature)
	// Output: 53.90 nrefs:1|case:mixed|eff:no|tok:13a|smooth:exp|version:tolk-1
}

func ExampleNewChrF() {
	chrf, err := NewChrF([][]string{{"abc", "abc"}}, ChrFOptions{})
	if err != nil {
		panic(err)
	}
	lines, err := chrf.Lines([]string{"abc", "xyz"})
	if err != nil {
		panic(err)
	}
	fmt.Println(chrf.Value(lines[0]), chrf.Value(lines[1]), chrf.Value(Sum(lines)))
	// Output: 100 0 50
}

func TestKnownValues(t *testing.T) {
	bleu, chrf := setting{Tokenizer: "13a"}, setting{}
	geometric := func(product float64) float64 { return 100 * math.Pow(product, 0.25) }
	f2 := func(precision, recall float64) float64 { return 500 * precision * recall / (4*precision + recall) }
	for _, c := range []struct {
		name    string
		setting setting
		hyp     string
		refs    []string
		want    float64
	}{
		{"one word wrong", bleu, "a b c d x", []string{"a b c d e"}, geometric(4. / 5 * 3 / 4 * 2 / 3 * 1 / 2)},
		{"too short", bleu, "a b c d", []string{"a b c d e f"}, 100 * math.Exp(-0.5)},
		{"clipped and smoothed", bleu, "a a a a", []string{"a a b c", "a d e f"}, geometric(2. / 4 * 1 / 3 * 0.5 / 2 * 0.25)},
		{"the shorter of two near references", bleu, "a b c d e", []string{"a b c d e f", "a b c d"}, 100},
		{"no 4-gram", bleu, "a b c", []string{"a b c"}, 0},
		{"no match", bleu, "a b c d", []string{"A B C D"}, 0},
		{"lower case", setting{Tokenizer: "13a", Lowercase: true}, "a b c οδος", []string{"A B C ΟΔΟΣ"}, 100},
		{"empty hypothesis", bleu, "", []string{"a b c d"}, 0},
		{"empty reference", bleu, "a b c d", []string{""}, 0},
		{"characters", chrf, "a b", []string{"abc"}, f2(1, (2./3+1./2)/2)},
		{"the best reference", chrf, "abc", []string{"abx", "abc"}, 100},
		{"words", setting{WordOrder: 2}, "a b", []string{"ab"}, f2(2./3, 2./3)},
		{"empty hypothesis", chrf, "", []string{"abc"}, 0},
		{"all empty", chrf, "", []string{""}, 0},
	} {
		m := c.setting.metric(t, slices.Collect(slices.Chunk(c.refs, 1)))
		if got, err := scoreWhole(m, []string{c.hyp}); err != nil || !near(got.Score, c.want) {
			t.Errorf("%s, %s: got %v, %v; want %v", m.Name(), c.name, got.Score, err, c.want)
		}
	}
}

func TestTokenizers(t *testing.T) {
	for _, c := range []struct{ tokenizer, text, want string }{
		{"13a", `It's "3.5", a well-known 1-2.`, `It's " 3.5 " , a well-known 1 - 2 .`},
		{"13a", "&amp;lt;b&gt; <skipped>“x”", "< b > “x”"},
		{"intl", "“It's” 3,5€ in 2020.", "“ It ' s ” 3,5 € in 2020."},
		{"zh", "他说“OK”，3.5元。", "他 说 “ OK ” ， 3.5 元 。"},
		{"char", "ab 猫。", "a b 猫 。"},
		{"none", "a,\u00a0b\x1cc\u200bd", "a, b c\u200bd"},
	} {
		var words []string
		eachWord(tokenizers[c.tokenizer](new(spacer), c.text), func(word string) { words = append(words, word) })
		if got := strings.Join(words, " "); got != c.want {
			t.Errorf("%s(%q) = %q, want %q", c.tokenizer, c.text, got, c.want)
		}
	}
}

func TestMatchesEqualPlainCounting(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		text := rapid.StringOf(rapid.RuneFrom([]rune("abc")))
		hyp, ref := text.Draw(rt, "hyp"), text.Draw(rt, "ref")
		stats := mustLines(t, setting{}.metric(t, [][]string{{ref}}), []string{hyp})[0]
		for n := 1; n <= charOrder; n++ {
			unused, want := map[string]int{}, int64(0)
			for end := n; end <= len(ref); end++ {
				unused[ref[end-n:end]]++
			}
			for end := n; end <= len(hyp); end++ {
				unused[hyp[end-n:end]]--
				if unused[hyp[end-n:end]] >= 0 {
					want++
				}
			}
			if got := stats.NGrams[n-1].Matched; got != want {
				rt.Fatalf("%d-grams: %d matched, want %d", n, got, want)
			}
		}
	})
}

// hugeLine returns different words, over a megabyte of them.
func hugeLine() string {
	words := make([]string, 200_000)
	for i := range words {
		words[i] = strconv.Itoa(i)
	}
	return strings.Join(words, " ")
}

func TestALineScoresTheSameInAnyCompany(t *testing.T) {
	hyps := append([]string{hugeLine()}, slices.Repeat([]string{"1 2 3 4, 5", "", "2 2 2"}, 30)...)
	refs := append([]string{hyps[0]}, slices.Repeat([]string{"1 2 3 4 6", "2 2"}, 45)...)
	for _, s := range []setting{{Tokenizer: "13a"}, {WordOrder: 2}} {
		m := s.metric(t, [][]string{refs})
		together := mustLines(t, m, hyps)
		if got := m.Value(together[0]); !near(got, 100) {
			t.Errorf("%s of a huge line against itself is %v", m.Name(), got)
		}
		for i := 1; i < len(hyps); i++ {
			if alone := mustLines(t, s.metric(t, [][]string{refs[i : i+1]}), hyps[i:i+1]); alone[0] != together[i] {
				t.Fatalf("%s, line %d: %v alone, %v with others", m.Name(), i, alone[0], together[i])
			}
		}
	}
}

func TestBadArguments(t *testing.T) {
	one, two := []string{"a"}, []string{"a", "b"}
	failure := func(_ any, err error) error { return err }
	for want, err := range map[string]error{
		"translation has 1 line but the reference has 2": failure(BLEU(one, [][]string{two}, BLEUOptions{})),
		"reference 2 has 2 lines but reference 1 has 1":  failure(ChrF(one, [][]string{one, two}, ChrFOptions{})),
		"no reference":              failure(BLEU(one, nil, BLEUOptions{})),
		"no lines":                  failure(ChrF(nil, [][]string{nil}, ChrFOptions{})),
		"13a, char, intl, none, zh": failure(BLEU(one, [][]string{one}, BLEUOptions{Tokenizer: "moses"})),
		"no word order 3":           failure(ChrF(one, [][]string{one}, ChrFOptions{WordOrder: 3})),
		"no translation":            failure(Compare(nil, []Text{{"ref", one}}, Options{})),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func BenchmarkHugeLine(b *testing.B) {
	for name, line := range map[string]string{"words": hugeLine(), "one word": strings.Repeat("a", 1<<20)} {
		b.Run(name, func(b *testing.B) {
			texts := []Text{{name, []string{line}}}
			b.SetBytes(int64(len(line)))
			for b.Loop() {
				if _, err := Compare(texts, texts, Options{}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
