package server

import (
	"context"
	"encoding/json"
	"slices"
	"testing"

	"github.com/tolk-mt/tolk/internal/testenv"
	"github.com/tolk-mt/tolk/langid"
	"github.com/tolk-mt/tolk/translate"
)

func TestALanguageIsFoundByAnyOfItsCodes(t *testing.T) {
	models := []Model{
		untrained(t, "en>deu_Latn en>zh-Hans en>pt-BR en>es en>sr-Latn en>sr-Cyrl"), untrained(t, "it>eng de>fr"),
	}
	s := must(New(models, DefaultOptions()))(t)
	s.batcher.run = func(_ context.Context, t task, _ []string) ([]hypotheses, error) {
		return []hypotheses{{{Text: t.direction.From + " " + t.direction.To}}}, nil
	}
	served := start(t, s)
	for asked, want := range map[[2]string]string{
		{"en-GB", "de-DE"}: "en deu_Latn", {"EN", "DE"}: "en deu_Latn", {"eng", "zh"}: "en zh-Hans",
		{"en_US", "pt"}: "en pt-BR", {"it-CH", "en"}: "it eng", {"ita", "es-MX"}: "it es", {"en", "fr"}: "en fr",
		{"de-AT", "de"}: "unchanged", {"en", "en"}: "unchanged",
	} {
		if got := served.ask("unchanged", asked[0], asked[1]).text(); got != want {
			t.Errorf("%v gives %q, not %q", asked, got, want)
		}
	}
	for asked, want := range map[[2]string]string{
		{"en", "gn"}: "gn is not supported", {"zu", "de"}: "zu is not supported",
		{"en", "pt-PT"}: "pt-PT is not supported",
		{"en", "zh-TW"}: "zh-TW is not supported",
		{"en", "sr"}:    "sr-Latn or sr-Cyrl", {"de-AT", "de-CH"}: "not available",
	} {
		served.ask("a", asked[0], asked[1]).expect(t, 400, want)
	}
}

func TestAPivotJoinsModelsThatSpellItDifferently(t *testing.T) {
	deEn, enIt := untrained(t, "de>en"), untrained(t, "eng_Latn>it")
	s := start(t, must(New([]Model{deEn, enIt}, DefaultOptions()))(t))
	english := must(deEn.Translator.Translate(t.Context(), samples["de"], translate.Options{}))(t)
	want := must(enIt.Translator.Translate(t.Context(), english, translate.Options{}))(t)[0]
	if got := s.ask(samples["de"][0], "de", "it").text(); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func confidence(t *testing.T, s *running, text string) float64 {
	t.Helper()
	var ranked []detection
	body := must(json.Marshal(map[string]string{"q": text}))(t)
	check(t, json.Unmarshal([]byte(s.post("/detect", string(body)).body), &ranked))
	return ranked[0].Confidence
}

func TestDetectIsNotSureOfALanguageThatItNeverSaw(t *testing.T) {
	s := startWith(t, DefaultOptions(), shouting)
	for _, text := range []string{"Pies biegnie wzdłuż plaży, szczekając", "Koira juoksee rannalla", "كلب", "42"} {
		if got := confidence(t, s, text); got >= 50 {
			t.Errorf("%q has a confidence of %g", text, got)
		}
	}
}

func TestATrainedModelDetectsAndGivesAlternatives(t *testing.T) {
	dir := translate.ModelDir(testenv.Model(t))
	m := Model{"model", must(translate.Open(dir))(t), must(langid.Load(dir))(t)}
	t.Cleanup(func() { check(t, m.Translator.Close()) })
	s := start(t, must(New([]Model{m}, DefaultOptions()))(t))
	french := confidence(t, s, "Un chien court sur la plage avec une balle dans la gueule.")
	english := confidence(t, s, "A dog runs on the beach with a ball in its mouth.")
	if french > 20 || english < 80 {
		t.Errorf("French has a confidence of %g, and English of %g", french, english)
	}
	var got struct{ Alternatives []string }
	const request = `{"q":"Four men standing near a yellow car.","source":"en","target":"de","alternatives":4}`
	a := s.post("/translate", request)
	check(t, json.Unmarshal([]byte(a.body), &got))
	if len(got.Alternatives) != 4 || slices.Contains(got.Alternatives, a.text()) {
		t.Error(a.body)
	}
}
