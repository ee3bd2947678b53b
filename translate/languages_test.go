package translate

import (
	"reflect"
	"strings"
	"testing"

	"github.com/tolk-mt/tolk/lang"
	"github.com/tolk-mt/tolk/model/modeltest"
)

// speaking returns an untrained model of directions such as "en>it it>en".
func speaking(t *testing.T, directions string) *Translator {
	t.Helper()
	var all []lang.Direction
	var targets []string
	for text := range strings.FieldsSeq(directions) {
		d, err := lang.ParseDirection(text)
		check(t, err)
		all, targets = append(all, d), append(targets, d.To)
	}
	m := modeltest.New(t, modeltest.Architectures["gru"], targets...)
	m.Directions, m.Search.MaxLengthRatio = all, 0.2
	return open(t, m)
}

func TestALanguageIsFoundByAnyOfItsCodes(t *testing.T) {
	translator := speaking(t, "en>deu_Latn deu_Latn>en en>zh-Hans en>pt-BR en>es en>sr-Latn en>sr-Cyrl")
	for asked, meant := range map[Options]Options{
		{From: "en-GB", To: "de-DE"}:           {From: "en", To: "deu_Latn"},
		{From: "eng", To: "DE"}:                {From: "en", To: "deu_Latn"},
		{From: "de", To: "zh"}:                 {From: "deu_Latn", To: "zh-Hans"},
		{From: "de", To: "pt", Pivot: "EN-us"}: {From: "deu_Latn", To: "pt-BR", Pivot: "en"},
	} {
		got, want := nBest(t, translator, unseen, 1, asked), nBest(t, translator, unseen, 1, meant)
		route, err := translator.Route(asked)
		check(t, err)
		wantRoute, err := translator.Route(meant)
		check(t, err)
		if !reflect.DeepEqual(got, want) || route != wantRoute {
			t.Errorf("%s>%s gave %v by %v, want %v by %v", asked.From, asked.To, got, route, want, wantRoute)
		}
	}
	for o, want := range map[Options]string{
		{To: "gn"}:                             `into "gn"`,
		{To: "pt-PT"}:                          `into "pt-PT"`,
		{To: "zh-TW"}:                          `into "zh-TW"`,
		{From: "zu", To: "de"}:                 `from "zu"`,
		{To: "sr"}:                             "sr-Latn or sr-Cyrl",
		{From: "de", To: "DE"}:                 "both deu_Latn",
		{From: "en", To: "de", Pivot: "de-AT"}: "a third language",
	} {
		if _, err := translator.Translate(t.Context(), nil, o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s>%s: got %v, want %q", o.From, o.To, err, want)
		}
	}
}

func TestModelsThatSpellALanguageDifferentlyWorkTogether(t *testing.T) {
	first := speaking(t, "de>en")
	_, err := Chain{first, speaking(t, "eng_Latn>fr")}.Translate(t.Context(), unseen, Options{Pivot: "en"})
	check(t, err)
	_, err = first.Translate(t.Context(), unseen, Options{Rerank: &Reranking{Reverse: speaking(t, "en-US>deu")}})
	check(t, err)
	_, err = Chain{speaking(t, "en>pt-BR"), speaking(t, "pt-PT>fr")}.Translate(t.Context(), unseen, Options{Pivot: "pt"})
	if err == nil || !strings.Contains(err.Error(), "only write pt-BR") {
		t.Errorf("a pivot across two regions gave %v", err)
	}
}
