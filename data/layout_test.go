package data

import (
	"errors"
	"math"
	"strings"
	"testing"
)

func TestDirections(t *testing.T) {
	two, three := pathCorpus("a"), Corpus{Languages: []string{"en", "de", "pt-BR"}, Path: "b.{lang}"}
	reversed, limited := Corpus{Languages: []string{"de", "en"}, Path: "c.{lang}"}, three
	limited.Directions = directions(t, "pt-BR>en")
	for want, o := range map[string]Options{
		"en>de":                {Train: []Corpus{two, reversed}},
		"de>en":                {Train: []Corpus{three}, Directions: directions(t, "de>en de>en")},
		"de>en en>de":          {Train: []Corpus{reversed}, AllDirections: true},
		"pt-BR>en":             {Train: []Corpus{limited}},
		"en>de de>en pt-BR>en": {Train: []Corpus{two, limited}},
		"en>de en>pt-BR de>en de>pt-BR pt-BR>en pt-BR>de": {Train: []Corpus{three}},
	} {
		p, err := newLayout(o)
		must(t, err)
		equal(t, "directions", p.directions, directions(t, want))
	}
}

func TestDefaultNames(t *testing.T) {
	named, err := checkAndName(roleTrain, []Corpus{
		pathCorpus("a/news"), pathCorpus("b/news"),
		{Languages: enDe, Path: "{lang}.txt"},
		{Languages: enDe, Path: "test_2016.{lang}.tok.gz"},
		{Languages: enDe, Paths: []string{"https://example.org/ted.en?key=1", "ted.de"}},
	})
	must(t, err)
	for i, want := range []string{"news", "news-2", "train", "test_2016.tok", "ted"} {
		equal(t, "name", named[i].Name, want)
	}
}

func TestMistakenOptionsAreRefused(t *testing.T) {
	for want, spoil := range map[string]func(*Options){
		"lists no corpus":           func(o *Options) { o.Train = nil },
		"2 languages and 1 columns": func(o *Options) { o.Train[0].Columns = []string{"1"} },
		"either a path":             func(o *Options) { o.Train[0].Paths = []string{"a", "b"} },
		"2 languages and 1 paths":   func(o *Options) { o.Train[0].Path, o.Train[0].Paths = "", []string{"a"} },
		"two or more languages":     func(o *Options) { o.Train[0].Languages = enDe[:1] },
		"en is listed twice":        func(o *Options) { o.Train[0].Languages = []string{"en", "en"} },
		"not a language code":       func(o *Options) { o.Train[0].Languages = []string{"en de"} },
		"leave out slashes":         func(o *Options) { o.Train[0].Name = "a/b" },
		"positive number":           func(o *Options) { o.Train[0].Weight = math.NaN() },
		"not between two":           func(o *Options) { o.Train[0].Directions = directions(t, "en>fr") },
		"no training corpus has":    func(o *Options) { o.Directions = directions(t, "en>fr") },
		"only one of alpha":         func(o *Options) { o.Train[0].Weight, o.Sampling.Temperature = 2, 2 },
		"not negative":              func(o *Options) { o.Sampling.Alpha = new(-1.0) },
		"only one of size":          func(o *Options) { o.BPE = BPEOptions{Size: 1000, Merges: 10} },
		"64 hexadecimal":            func(o *Options) { o.Checksums = []Checksum{{"train.en", "abc"}} },
		"one of: train":             func(o *Options) { o.Dev = []Corpus{{Corpus: "trian", Holdout: 5}} },
		"how many lines":            func(o *Options) { o.Dev = []Corpus{{Corpus: "train"}} },
		"two entries named":         func(o *Options) { o.Test = []Corpus{{Name: "a", Holdout: 1}, {Name: "a", Holdout: 1}} },
		"any of the trained direct": func(o *Options) { o.Dev = []Corpus{{Languages: []string{"en", "fr"}, Path: "{lang}"}} },
	} {
		o := Options{Train: []Corpus{pathCorpus("train")}}
		spoil(&o)
		if err := o.Validate(); err == nil {
			t.Errorf("no error; want %q", want)
		} else {
			contains(t, err.Error(), want)
		}
	}
}

func TestAMistakeNamesItsKeyAndEntry(t *testing.T) {
	sound := pathCorpus("train")
	for want, o := range map[OptionError]Options{
		{Key: "data.train"}:           {},
		{Key: "data.train", Entry: 2}: {Train: []Corpus{sound, {}}},
		{Key: "data.dev", Entry: 1}:   {Train: []Corpus{sound}, Dev: []Corpus{{Corpus: "other", Holdout: 1}}},
		{Key: "directions"}:           {Train: []Corpus{sound}, Directions: directions(t, "en>fr")},
		{Key: "train.denoising"}:      {Train: []Corpus{sound}, Denoising: 0.1},
	} {
		got, found := errors.AsType[*OptionError](o.Validate())
		if !found || got.Key != want.Key || got.Entry != want.Entry || !strings.HasPrefix(got.Error(), got.Key) {
			t.Errorf("%s, entry %d: got %#v", want.Key, want.Entry, got)
		}
	}
}
