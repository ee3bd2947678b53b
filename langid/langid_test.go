package langid

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	_ "github.com/tolk-mt/tolk/internal/seeded"

	"github.com/tolk-mt/tolk/internal/testenv"
	"github.com/tolk-mt/tolk/internal/textio"
)

func small() *Identifier {
	return Learn([]Sample{
		{"en", slices.Values([]string{"The cat sees the dog.", "A girl reads with the teacher."})},
		{"it", slices.Values([]string{"Il gatto vede il cane.", "Una ragazza legge con la maestra."})},
		{"zh", slices.Values([]string{"猫看见狗。"})},
	})
}

func TestIdentify(t *testing.T) {
	id := small()
	for sentence, want := range map[string]string{
		"THE TEACHER": "en", "la gatta": "it", "狗": "zh", "": "", "12, 3!": "", "кот": "",
	} {
		if got := id.Identify(sentence); got != want {
			t.Errorf("%q: got %q, want %q", sentence, got, want)
		}
	}
	if got := id.WrongRate([]string{"the dog", "il cane", "", "42"}, "en"); got != 0.25 {
		t.Errorf("the wrong rate is %g", got)
	}
}

func TestOnlyABoundedStartIsRead(t *testing.T) {
	for _, sentence := range []string{"", "again and again"} {
		Learn([]Sample{{"en", func(yield func(string) bool) {
			for read := 0; yield(sentence); read += 1 + len(sentence) {
				if read > SampleBytes {
					t.Fatalf("read %d bytes of %q", read, sentence)
				}
			}
		}}})
	}
	if got := small().Identify(strings.Repeat("il cane ", 200) + strings.Repeat("the dog ", 100_000)); got != "it" {
		t.Errorf("got %q", got)
	}
}

func TestAStoredIdentifierIsTheSame(t *testing.T) {
	id := small()
	content, _ := id.MarshalJSON()
	if again, _ := small().MarshalJSON(); !bytes.Equal(content, again) {
		t.Error("two identifiers of the same samples differ")
	}
	parsed, err := Parse(content)
	if err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(t *rapid.T) {
		if sentence := rapid.String().Draw(t, "sentence"); parsed.Identify(sentence) != id.Identify(sentence) {
			t.Fatal("they differ")
		}
	})
	for text, want := range map[string]string{
		string(content[:50]): "damaged", `{}`: "not a language identifier",
		`{"format_version": 2, "languages": 1}`:                                  "upgrade",
		`{"format_version": 1, "languages": [{"total": 0, "counts": {"a": 1}}]}`: "do not fit",
	} {
		if _, err := Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestErrorOnRealText(t *testing.T) {
	for _, corpus := range []struct{ folder, dev, languages string }{
		{"multi30k/raw/", "val", "en de fr cs"}, {"bible/", "dev", "en it ro"},
	} {
		read := func(set, language string) []string {
			lines, err := textio.ReadLines(testenv.Data(t, corpus.folder+set+"."+language+".gz"))
			if err != nil {
				t.Fatal(err)
			}
			return lines
		}
		var samples []Sample
		for language := range strings.FieldsSeq(corpus.languages) {
			samples = append(samples, Sample{language, slices.Values(read("train", language))})
		}
		id := Learn(samples)
		for _, s := range samples {
			lines := read(corpus.dev, s.Language)
			rate := id.WrongRate(lines, s.Language)
			if t.Logf("%s%s: %.0f of %d wrong", corpus.folder, s.Language, rate*float64(len(lines)), len(lines)); rate > 0.005 {
				t.Fail()
			}
		}
	}
}
