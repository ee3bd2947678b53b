package translate

import (
	"reflect"
	"strings"
	"testing"

	"github.com/tolk-mt/tolk/lang"
	"github.com/tolk-mt/tolk/model"
	"github.com/tolk-mt/tolk/model/modeltest"
)

// englishCentric knows en>it, it>en, en>ro and ro>en, and de>it.
func englishCentric(t *testing.T) *model.Model {
	t.Helper()
	m := modeltest.New(t, modeltest.Architectures["gru"], "it", "ro", "en")
	m.Directions = []lang.Direction{
		{From: "en", To: "it"}, {From: "it", To: "en"}, {From: "en", To: "ro"}, {From: "ro", To: "en"},
		{From: "de", To: "it"},
	}
	m.Routes = []model.Route{{Direction: lang.Direction{From: "ro", To: "it"}, Kind: lang.ZeroShot}}
	m.Search.MaxLengthRatio = 0.2
	return m
}

func TestRoutes(t *testing.T) {
	translator := open(t, englishCentric(t))
	for o, want := range map[Options]Route{
		{From: "en", To: "it"}:                 {Kind: lang.Direct},
		{From: "en", To: "it", ZeroShot: true}: {Kind: lang.Direct},
		{From: "it", To: "ro"}:                 {lang.Pivot, "en", "no dev set compared"},
		{From: "it", To: "ro", ZeroShot: true}: {Kind: lang.ZeroShot},
		{From: "ro", To: "it"}:                 {lang.ZeroShot, "", "better on dev data"},
		{From: "ro", To: "it", Pivot: "en"}:    {Kind: lang.Pivot, Pivot: "en"},
		{From: "de", To: "ro"}:                 {lang.ZeroShot, "", "no language links"},
		{To: "ro"}:                             {lang.Direct, "", "zero-shot from it, de"},
		{To: "ro", Pivot: "en"}:                {Kind: lang.Pivot, Pivot: "en"},
	} {
		got, err := translator.Route(o)
		check(t, err)
		noticed := strings.Contains(got.Notice, want.Notice) && (got.Notice == "") == (want.Notice == "")
		if got.Kind != want.Kind || got.Pivot != want.Pivot || !noticed {
			t.Errorf("%+v: got %+v, want %+v", o, got, want)
		}
	}
	for o, want := range map[Options]string{
		{From: "it", To: "it"}:                  "both it",
		{From: "it", To: "ro", Pivot: "de"}:     "choose from it, en, ro",
		{From: "it", To: "ro", Pivot: "ro"}:     "a third language",
		{To: "ro", Pivot: "en", ZeroShot: true}: "alternatives",
	} {
		if _, err := translator.Translate(t.Context(), nil, o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want %q", o, err, want)
		}
	}
}

func TestAPivotIsTwoTranslations(t *testing.T) {
	one, other := open(t, englishCentric(t)), open(t, modeltest.New(t, modeltest.Architectures["post-norm"], "ro"))
	english, err := one.Translate(t.Context(), sentences, Options{From: "it", To: "en"})
	check(t, err)
	want := nBest(t, one, english, 2, Options{From: "en", To: "ro"})
	if got := nBest(t, one, sentences, 2, Options{From: "it", To: "ro"}); !reflect.DeepEqual(got, want) {
		t.Errorf("one model gave %v, want %v", got, want)
	}
	if reflect.DeepEqual(nBest(t, one, sentences, 2, Options{From: "it", To: "ro", ZeroShot: true}), want) {
		t.Error("zero-shot changed nothing")
	}
	got, err := Chain{one, other}.NBest(t.Context(), sentences, 2, Options{Pivot: "en"})
	check(t, err)
	if want := nBest(t, other, english, 2, Options{}); !reflect.DeepEqual(got, want) {
		t.Errorf("two models gave %v, want %v", got, want)
	}
	_, err = (Chain{other, other}).Translate(t.Context(), sentences, Options{Pivot: "en"})
	if err == nil || !strings.Contains(err.Error(), "only write ro") {
		t.Errorf("models that do not meet gave %v", err)
	}
}

func TestAStoredRouteIsChecked(t *testing.T) {
	m, dir := englishCentric(t), t.TempDir()
	m.Routes[0].Kind, m.Routes[0].Pivot = lang.Pivot, "fr"
	check(t, m.Save(dir))
	if _, err := Open(dir); err == nil || !strings.Contains(err.Error(), "its route for ro>it") {
		t.Errorf("got %v", err)
	}
}
