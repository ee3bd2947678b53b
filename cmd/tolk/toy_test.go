package main

import (
	"context"
	"iter"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tolk-mt/tolk/data"
	"github.com/tolk-mt/tolk/eval"
	"github.com/tolk-mt/tolk/lang"
	"github.com/tolk-mt/tolk/run"
	"github.com/tolk-mt/tolk/run/backtranslate"
	"github.com/tolk-mt/tolk/server"
	"github.com/tolk-mt/tolk/translate"
	"github.com/tolk-mt/tolk/translate/system"
)

// toy is a System with no model behind it: it translates English into Italian word by word.
type toy struct{}

var toyWords = strings.NewReplacer("the", "il", "cat", "gatto", "dog", "cane", "sees", "vede", "follows", "segue")

func (toy) Describe() system.Description {
	return system.Description{Directions: lang.Directions{{From: "en", To: "it"}}}
}

func (toy) Translate(_ context.Context, segments []system.Segment, _ system.Request) ([][]system.Hypothesis, error) {
	var lists [][]system.Hypothesis
	for _, s := range segments {
		lists = append(lists, []system.Hypothesis{{Text: toyWords.Replace(s.Text)}})
	}
	return lists, nil
}

const (
	toyEnglish = "the cat sees the dog\nthe dog follows the cat\n"
	toyItalian = "il gatto vede il cane\nil cane segue il gatto\n"
)

func TestAToySystemTranslates(t *testing.T) {
	var out strings.Builder
	o := translate.StreamOptions{Options: translate.Options{To: "ita"}}
	err := translate.FromSystem(toy{}).Stream(t.Context(), &out, strings.NewReader(toyEnglish), o)
	if err != nil || out.String() != toyItalian {
		t.Errorf("got %q, %v", &out, err)
	}
}

func TestAToySystemIsEvaluated(t *testing.T) {
	var o run.EvaluateOptions
	o.Data = data.Options{Root: t.TempDir(), CacheDir: t.TempDir()}
	for name, italian := range map[string]string{"same": toyItalian, "other": strings.ReplaceAll(toyItalian, "il", "un")} {
		for code, text := range map[string]string{"en": toyEnglish, "it": italian} {
			if err := os.WriteFile(filepath.Join(o.Data.Root, name+"."+code), []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		o.Data.Test = append(o.Data.Test, data.Corpus{Languages: []string{"en", "it"}, Path: name + ".{lang}"})
	}
	o.Data = o.Data.TestFiles(toy{}.Describe().Directions)
	scores, err := run.Evaluate(t.Context(), translate.FromSystem(toy{}), o)
	if err != nil || len(scores) != 2 {
		t.Fatalf("got %v, %v", scores, err)
	}
	for _, score := range scores {
		chrF := score.Metrics.Of(eval.KeyChrF)
		if score.Route != lang.Direct || chrF < 30 || (chrF == 100) != (score.Name == "same") {
			t.Errorf("got %+v", score)
		}
	}
}

func TestAToySystemIsServed(t *testing.T) {
	s, err := server.New([]server.Model{{Name: "toy", Translator: translate.FromSystem(toy{})}}, server.DefaultOptions())
	if err != nil {
		t.Fatal(err)
	}
	for query, want := range map[string]string{
		"source=en&q=the+dog":                  `{"translatedText":"il cane"}`,
		"source=auto&q=the+dog&alternatives=2": `"il cane","detectedLanguage":{"confidence":0,"language":"en"}`,
		// The toy has no links to place the tags by.
		"source=en&format=html&q=" + url.QueryEscape("<p><b>the</b> dog</p>"): `"<p><b>il</b> cane</p>"`,
	} {
		answer := httptest.NewRecorder()
		s.ServeHTTP(answer, httptest.NewRequest(http.MethodPost, "/translate?target=it&"+query, nil))
		if !strings.Contains(answer.Body.String(), want) {
			t.Errorf("%s gave %s", query, answer.Body)
		}
	}
}

// monolingual is a [backtranslate.Text] in memory.
type monolingual []string

func (m monolingual) Len() int { return len(m) }

func (m monolingual) From(first int) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		for _, line := range m[first:] {
			if !yield(line, nil) {
				return
			}
		}
	}
}

func TestAToySystemBackTranslates(t *testing.T) {
	job := backtranslate.Job{
		Folder: t.TempDir(), Name: "pets", Direction: lang.Direction{From: "it", To: "en"},
		Text:      monolingual(strings.Split(strings.TrimSpace(toyEnglish), "\n")),
		Translate: translate.FromSystem(toy{}).Translate,
	}
	counts, err := job.Run(t.Context())
	if err != nil || counts.Kept != 2 {
		t.Fatalf("got %v, %v", counts, err)
	}
	for path, want := range map[string]string{job.Corpus().Source: toyItalian, job.Corpus().Target: toyEnglish} {
		got, err := os.ReadFile(path)
		if err != nil || string(got) != want {
			t.Errorf("%s holds %q, %v", path, got, err)
		}
	}
}
