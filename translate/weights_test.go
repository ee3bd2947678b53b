package translate_test

import (
	"slices"
	"testing"

	"github.com/tolk-mt/tolk/lang"
	"github.com/tolk-mt/tolk/model"
	"github.com/tolk-mt/tolk/model/modeltest"
	"github.com/tolk-mt/tolk/translate"
)

func translatorOf(t *testing.T, m *model.Model, precision string) *translate.Translator {
	t.Helper()
	translator, err := translate.New(m, translate.WithDevice("cpu"), translate.WithPrecision(precision))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = translator.Close() })
	return translator
}

func TestNewWeightsTranslateAsANewTranslatorDoes(t *testing.T) {
	output := func(translator *translate.Translator) []string {
		lines, err := translator.Translate(t.Context(), []string{"The cat.", "A dog runs."}, translate.Options{Beam: 2})
		if err != nil {
			t.Fatal(err)
		}
		return lines
	}
	other := modeltest.New(t, modeltest.Architectures["post-norm"])
	for _, name := range []string{"pre-norm", "gru"} {
		for _, precision := range []string{"float32", "int8"} {
			m := modeltest.New(t, modeltest.Architectures[name])
			later := m.Initialized(77)
			warm := translatorOf(t, m.Initialized(76), precision)
			before := output(warm)
			if err := warm.SetWeights(later); err != nil {
				t.Fatal(err)
			}
			got, want := output(warm), output(translatorOf(t, later, precision))
			if !slices.Equal(got, want) || slices.Equal(got, before) {
				t.Errorf("%s in %s gave %q, and now %q; want %q", name, precision, before, got, want)
			}
			if warm.SetWeights(other) == nil {
				t.Errorf("%s took the weights of another architecture", name)
			}
		}
	}
}

func TestAnEnsembleMatchesLanguagesByAnyOfTheirCodes(t *testing.T) {
	first := modeltest.New(t, modeltest.Architectures["pre-norm"]).Initialized(1)
	for to, fits := range map[string]bool{"ita_Latn": true, "IT": true, "es": false} {
		second := first.Initialized(2)
		second.Directions = []lang.Direction{{From: "eng", To: to}}
		e, err := model.Ensemble(first, second)
		if fits != (err == nil) || fits && !slices.Equal(e.Directions, first.Directions[:1]) {
			t.Errorf("with eng>%s: %v", to, err)
		}
	}
}
