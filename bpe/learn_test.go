package bpe

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// merges returns the text of the pieces longer than a character, in order.
func merges(m *Model) []string {
	var texts []string
	for _, p := range m.pieces {
		if p.kind == normalKind && len([]rune(p.text)) > 1 {
			texts = append(texts, p.text)
		}
	}
	return texts
}

// slowMerges is BPE as published: count every pair, merge the best, and start over.
func slowMerges(words []string) []string {
	alphabet, _ := countAlphabet(count(words...))
	symbols := strings.Split(string(alphabet), "")
	var split [][]string
	for _, word := range words {
		split = append(split, strings.Split(" "+word, ""))
	}
	for {
		counts := map[[2]string]int{}
		for _, word := range split {
			for i := range len(word) - 1 {
				counts[[2]string(word[i:])]++
			}
		}
		best, bestCount := [2]string{}, minPairCount-1
		for _, left := range symbols {
			for _, right := range symbols {
				if pair := [2]string{left, right}; counts[pair] > bestCount && len(left+right) <= maxPieceCharacters {
					best, bestCount = pair, counts[pair]
				}
			}
		}
		if bestCount < minPairCount {
			return symbols[len(alphabet):]
		}
		symbols = append(symbols, best[0]+best[1])
		for w, word := range split {
			for i := 0; i+1 < len(word); i++ { // word shrinks meanwhile
				if [2]string(word[i:]) == best {
					word = slices.Replace(word, i, i+2, best[0]+best[1])
				}
			}
			split[w] = word
		}
	}
}

func TestLearnAgreesWithThePublishedAlgorithm(t *testing.T) {
	word := rapid.StringOfN(rapid.RuneFrom([]rune("aabc")), 1, 40, -1)
	rapid.Check(t, func(rt *rapid.T) {
		words := rapid.SliceOfN(word, 1, 30).Draw(rt, "words")
		if got, want := merges(learn(t, LearnOptions{Merges: 10000}, words...)), slowMerges(words); !slices.Equal(got, want) {
			rt.Fatalf("got %q, want %q", got, want)
		}
	})
}

func TestPiecesKeepToOneScript(t *testing.T) {
	for text, want := range map[string]string{
		`"dog..."`:    `▁" dog ..."`,
		"3rd 1,000":   "▁3 rd ▁1 , 000",
		"abcабв":      "▁abc абв",
		"食べるコーヒー。":    "▁食べるコーヒー 。",
		"हिन्दी।":     "▁हिन्दी ।",
		"Hawaiʻi":     "▁Hawaiʻi",
		"می\u200cروم": "▁می\u200cروم",
	} {
		m := learn(t, LearnOptions{Size: 1000}, text, text)
		if got := names(m, m.Encode(text)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestSizeAboveTheCorpusIsCapped(t *testing.T) {
	for _, o := range []LearnOptions{{Size: 1 << 30}, {Merges: 1 << 30}} {
		var notices []string
		o.Notice = func(message string) { notices = append(notices, message) }
		m := learn(t, o, sample...)
		reached := m.Size()
		if o.Merges > 0 {
			reached = len(merges(m))
		}
		if len(notices) != 1 || !strings.Contains(notices[0], fmt.Sprintf("only %d ", reached)) {
			t.Errorf("reached %d with the notices %q", reached, notices)
		}
	}
}

func TestSizeBelowTheAlphabetNamesTheMinimum(t *testing.T) {
	minimum := len(reservedPieces(nil)) + len(" abc")
	_, err := Learn(t.Context(), count("abc abc"), LearnOptions{Size: minimum - 1})
	wantError(t, err, fmt.Sprint("at least ", minimum))
	for size := minimum; size < minimum+3; size++ {
		o := LearnOptions{Size: size, Notice: func(message string) { t.Error(message) }}
		if got := learn(t, o, "abc abc").Size(); got != size {
			t.Errorf("got %d pieces, want %d", got, size)
		}
	}
}

func TestRareCharactersOfAHugeAlphabetBecomeBytes(t *testing.T) {
	c := NewCounter()
	for i := range rune(10000) {
		weight := int64(1)
		if i < 1000 {
			weight = 10000
		}
		c.Add(string([]rune{'一' + i, '一' + i/2, '一' + i/3}), weight)
	}
	var notice string
	m, err := Learn(t.Context(), c, LearnOptions{Size: 4000, Notice: func(message string) { notice = message }})
	if err != nil {
		t.Fatal(err)
	}
	if m.Size() != 4000 || len(merges(m)) < 1800 || !strings.Contains(notice, "encoded as bytes") {
		t.Errorf("got %d pieces, %d merges and the notice %q", m.Size(), len(merges(m)), notice)
	}
	if _, ok := m.ID(string('一' + 999)); !ok {
		t.Error("a frequent character has no piece")
	}
	if ids := m.Encode(string('一' + 9999)); len(ids) != 4 {
		t.Errorf("a rare character became %s", names(m, ids))
	}
}

func TestTiedCountsGiveOneModelOnAnyThreadCount(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(5))
	var lines []string // every word of three letters, in enough text for several batches
	for i := range 26 * 26 * 26 {
		word := string([]rune{' ', rune('a' + i%26), rune('a' + i/26%26), rune('a' + i/676)})
		lines = append(lines, strings.Repeat(word, 8))
	}
	o, folder := LearnOptions{Size: 3000, Languages: []string{"en", "de"}}, t.TempDir()
	want := learn(t, o, lines...).Bytes()
	slices.Reverse(lines)
	slices.Reverse(o.Languages)
	out := filepath.Join(folder, FileName)
	text := func(yield func(string, error) bool) {
		for _, line := range lines {
			if !yield(line, nil) {
				return
			}
		}
	}
	for _, threads := range []int{1, 2, 5} {
		if _, err := LearnLines(t.Context(), text, nil, out, threads, o); err != nil {
			t.Fatal(err)
		}
		if got, err := os.ReadFile(out); err != nil || !bytes.Equal(got, want) {
			t.Errorf("%d threads gave another model (%v)", threads, err)
		}
	}
}

func TestWeightRepeatsALine(t *testing.T) {
	c := count("cd cd")
	c.Add("ab", 3)
	c.Add("never", 0)
	m, err := Learn(t.Context(), c, LearnOptions{Merges: 3})
	if err != nil || !bytes.Equal(m.Bytes(), learn(t, LearnOptions{Merges: 3}, "ab ab ab cd cd").Bytes()) {
		t.Errorf("weights gave another model than repeats (%v)", err)
	}
}

func TestLearnFromOneHugeWord(t *testing.T) {
	m := learn(t, LearnOptions{Merges: 100}, strings.Repeat("a", 1<<20))
	if got := merges(m); len(got) != 4 || len(got[3]) != maxPieceCharacters {
		t.Errorf("got the merges %q", got)
	}
}

func TestLearnRefuses(t *testing.T) {
	for part, o := range map[string]LearnOptions{
		"either":        {Size: 400, Merges: 10},
		"give":          {},
		"negative":      {Size: -1},
		"language code": {Size: 400, Languages: []string{""}},
		"no text":       {Size: 400},
	} {
		_, err := Learn(t.Context(), count("", "  "), o)
		wantError(t, err, part)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Learn(ctx, count(sample...), LearnOptions{Size: 400}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v after cancelling", err)
	}
}
