package translate

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode"

	"pgregory.net/rapid"

	"github.com/tolk-mt/tolk/internal/testenv"
	"github.com/tolk-mt/tolk/model/modeltest"
)

// trained opens the model that TOLK_MODEL names.
func trained(t testing.TB) *Translator {
	t.Helper()
	translator, err := Open(testenv.Model(t), WithDevice("cpu"))
	check(t, err)
	t.Cleanup(func() { check(t, translator.Close()) })
	return translator
}

func differentTexts(list []Hypothesis) int {
	texts := map[string]bool{}
	for _, h := range list {
		texts[h.Text] = true
	}
	return len(texts)
}

func TestNoControlCharacterOrStrayByteIsWritten(t *testing.T) {
	m := modeltest.New(t, modeltest.Architectures["gru"])
	// These bytes spell a bell, a tab, U+0085, U+2028, a pound sign and much that is not UTF-8.
	for _, value := range []byte("\a\t\u0085\u2028£") {
		id, _ := modeltest.BPE(t, m).ID(fmt.Sprintf("<0x%02X>", value))
		m.Weights["output.bias"].Data[id] = 6
	}
	translator, pounds := open(t, m), 0
	for _, o := range []Options{{Sampling: &Sampling{}, Alignments: true}, {Beam: 30}} {
		for _, h := range slices.Concat(nBest(t, translator, modeltest.Text, 30, o)...) {
			control := strings.ContainsFunc(h.Text, unicode.IsControl) || strings.Contains(h.Text, "\u2028")
			stray := strings.Contains(h.Text, "\uFFFD") && h.Text != "\uFFFD"
			if control || stray || h.Text == "" {
				t.Fatalf("%+v wrote %q", o, h.Text)
			}
			pounds += strings.Count(h.Text, "£")
		}
	}
	if pounds == 0 {
		t.Error("no character was spelled in bytes")
	}
}

func TestAPrefixsLastWordIsCompletedUnlessItHasEnded(t *testing.T) {
	m, _ := trainedFor(t, 80, "pre-norm")
	translator := withShortlist(t, m, 100)
	for _, o := range []Options{{}, {Beam: 1}, {Shortlist: true}} {
		for i, want := range modeltest.Text[3:] {
			for end := range len(want) + 1 {
				o.Prefix = &Prefix{All: want[:end]}
				if got := nBest(t, translator, modeltest.Text[i:i+1], 1, o)[0][0].Text; got != want {
					t.Errorf("with a beam of %d, %q became %q", o.Beam, o.Prefix.All, got)
				}
			}
		}
	}
	translator = withShortlist(t, m, 5)
	rapid.Check(t, func(t *rapid.T) {
		parts := rapid.SampledFrom([]string{"Il", " ga", "tto", " ", "c", ".", "猫", "\t", strings.Repeat("ne", 20)})
		prefix := "U" + strings.Join(rapid.SliceOfN(parts, 0, 5).Draw(t, "parts"), "")
		options := []Options{{}, {Shortlist: true, NoRepeat: 1}, {Sampling: &Sampling{}}}
		o := rapid.SampledFrom(options).Draw(t, "options")
		o.Prefix = &Prefix{All: prefix}
		lists, err := translator.NBest(t.Context(), modeltest.Text[:2], 3, o)
		if err != nil {
			t.Fatal(err)
		}
		want := strings.TrimSpace(prefix)
		if want != prefix {
			want += " "
		}
		for _, h := range slices.Concat(lists...) {
			if !strings.HasPrefix(h.Text+" ", want) {
				t.Fatalf("%q became %q", prefix, h.Text)
			}
		}
	})
}

func TestATrainedModelCompletesHalfAWord(t *testing.T) {
	translator := trained(t)
	for prefix, want := range map[string]string{
		"Ein Hu": "Ein Hund ", "Ein Hund läuft am Str": "Ein Hund läuft am Strand.", "Ein H ": "Ein H ", "Ei ": "Ei ",
	} {
		got := nBest(t, translator, []string{"A dog runs on the beach."}, 1, Options{Prefix: &Prefix{All: prefix}})
		if !strings.HasPrefix(got[0][0].Text, want) {
			t.Errorf("%q became %q", prefix, got[0][0].Text)
		}
	}
}

func TestAListHasAsManyDifferentTextsAsWereAskedFor(t *testing.T) {
	wantDifferent := func(t *testing.T, translator *Translator, sources []string) {
		for _, n := range []int{2, 5, 150} {
			for i, list := range nBest(t, translator, sources, n, Options{}) {
				if len(list) != n || differentTexts(list) != n {
					t.Errorf("the %d best of %q have %d texts", n, sources[i], differentTexts(list))
				}
			}
		}
	}
	t.Run("small", func(t *testing.T) {
		m, _ := halfTrained(t, "pre-norm")
		wantDifferent(t, open(t, m), slices.Concat(modeltest.Text, unseen))
	})
	t.Run("trained", func(t *testing.T) {
		wantDifferent(t, trained(t), []string{"Four men standing near a yellow car.", "Two skateboarders rest."})
	})
}

// BenchmarkWideBeam shows how the time of a list grows with its length.
func BenchmarkWideBeam(b *testing.B) {
	translator, lines := trained(b), testenv.Lines(b, "multi30k/raw/val.en.gz")[:10]
	for _, beam := range []int{100, 1000} {
		b.Run(fmt.Sprint(beam), func(b *testing.B) {
			for b.Loop() {
				nBest(b, translator, lines, beam, Options{Beam: beam})
			}
		})
	}
}
