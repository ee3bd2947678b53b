package backtranslate

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/tolk-mt/tolk/lang"
	"github.com/tolk-mt/tolk/translate"
)

// numbers is that many lines of German.
type numbers int

func (n numbers) Len() int { return int(n) }

func (n numbers) From(first int) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		for i := first; i < int(n) && yield(fmt.Sprint("Nummer ", i), nil); {
			i++
		}
	}
}

func identify(sentence string) string {
	if strings.Contains(sentence, "Hund") {
		return "de"
	}
	return "en"
}

// newJob has a model that tells each sentence's place, and copies every hundredth.
func newJob(t *testing.T) Job {
	return Job{
		Folder: t.TempDir(), Name: "news", Direction: lang.Direction{From: "en", To: "de"}, Text: numbers(2*chunkLines + 5),
		Search: translate.Options{Sampling: &translate.Sampling{}}, Identify: identify, Pause: func() error { return nil },
		Translate: func(_ context.Context, sentences []string, o translate.Options) (out []string, _ error) {
			for i, sentence := range sentences {
				if place := o.Sampling.First + i; place%100 > 0 {
					sentence = fmt.Sprintf("%s to %s, number %d", o.From, o.To, place)
				}
				out = append(out, sentence)
			}
			return out, nil
		},
	}
}

func complete(t *testing.T, j Job) (counts Counts, sides [2]string) {
	t.Helper()
	counts, err := j.Run(t.Context())
	for side, path := range j.files() {
		content, readErr := os.ReadFile(path)
		sides[side], err = string(content), errors.Join(err, readErr)
	}
	if err != nil {
		t.Fatal(err)
	}
	return counts, sides
}

func TestAnInterruptedCorpusEndsTheSame(t *testing.T) {
	wantCounts, want := complete(t, newJob(t))
	if wantCounts.String() != "news en>de: kept 4059 of 4101, 42 copied" ||
		!strings.HasSuffix(want[0], "\nde to en, number 4099\n") || !strings.HasSuffix(want[1], "\nNummer 4099\n") {
		t.Fatalf("got %s", wantCounts)
	}
	for name, damage := range map[string]func(path string) error{
		"none":             func(string) error { return nil },
		"half a chunk":     func(path string) error { return os.Truncate(path, 1<<20) },
		"lost text":        func(path string) error { return os.Truncate(path, 10) },
		"a removed corpus": os.Remove,
	} {
		stopped, timeIsUp := newJob(t), errors.New("time is up")
		j := stopped
		stopped.Pause = func() error { return timeIsUp }
		if counts, err := stopped.Run(t.Context()); !errors.Is(err, timeIsUp) || counts.Read != chunkLines {
			t.Fatalf("got %v after %s", err, counts)
		}
		if err := damage(j.Corpus().Source); err != nil {
			t.Fatal(err)
		}
		if counts, got := complete(t, j); got != want || !reflect.DeepEqual(counts, wantCounts) {
			t.Errorf("%s: another corpus, with %s", name, counts)
		}
		j.Translate = nil // a finished corpus needs no model
		complete(t, j)
	}
}

func TestFaults(t *testing.T) {
	j := newJob(t)
	for _, c := range []struct {
		translation, original string
		want                  Fault
	}{
		{"A dog runs.", "Ein Hund rennt.", ""},
		{"Anna Berg in New York.", "Anna Berg ist heute in New York.", ""},
		{"No, no, no!", "Nein!", ""},
		{"ha ha ha ha ha ha ha ha", "hi hi hi hi hi hi hi hi", ""},
		{" ... ", "Ein Hund.", Empty},
		{"A man in a red in a red in a red hat.", "Ein Mann mit Hut.", Looping},
		{"狗在跑在跑在跑在跑在跑", "Ein Hund rennt.", Looping},
		{"ein Mann, rennt", "Ein Mann rennt.", Copied},
		{"Der Hund läuft.", "Ein Tier rennt.", WrongLanguage},
	} {
		if got := j.judge(c.translation, c.original); got != c.want {
			t.Errorf("%q for %q is %q, want %q", c.translation, c.original, got, c.want)
		}
	}
}
