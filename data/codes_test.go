package data

import (
	"strings"
	"testing"
)

func TestCodesOfOneLanguageBecomeOne(t *testing.T) {
	for _, c := range []struct{ corpora, asked, base, want string }{
		{"en,de en-GB,DE", "", "", "en>de"},
		{"eng_Latn,deu_Latn", "en>de", "", "en>de"},
		{"en-GB,de-DE", "", "en>de", "en>de"},
		{"EN,deu", "eng>de-AT", "en>de", "en>de"},
		{"en,pt-PT", "", "en>pt-BR", "en>pt-PT"},
		{"en,pt-BR en,pt-PT", "en>pt-BR en>pt-PT", "en>pt", "en>pt-BR en>pt-PT"},
		{"en,pt en,pt-BR", "en>pt en>pt-BR", "", "en>pt en>pt-BR"},
		{"en,pt en,pt-BR en,pt-PT", "", "", "en>pt pt>en en>pt-BR pt-BR>en en>pt-PT pt-PT>en"},
		{"en,zh en,zh-TW", "", "", "en>zh zh>en en>zh-TW zh-TW>en"},
		{"sr,en sr-Latn,en", "", "", "sr>en en>sr sr-Latn>en en>sr-Latn"},
		{"en,pt en,pt-BR en,por", "", "", "en>pt pt>en en>pt-BR pt-BR>en"},
		{"en,pt en,pt-BR", "", "en>pt", "en>pt pt>en en>pt-BR pt-BR>en"},
		{"en,zh en,cmn_Hans", "", "", "en>zh"},
		{"en-GB,de en,de", "en>de", "", "en>de"},
		{"en,zh-Hant", "en>zh", "", "en>zh"},
		{"en,zh", "", "en>zh-Hant", "en>zh-Hant"},
		{"en,en-GB", "", "", "en>en-GB"},
		{"en,es en,gn", "en>es", "", "en>es"},
	} {
		o := Options{Directions: directions(t, c.asked)}
		for languages := range strings.FieldsSeq(c.corpora) {
			o.Train = append(o.Train, Corpus{Languages: strings.Split(languages, ","), Path: "train.{lang}"})
		}
		if c.base != "" {
			o.Base = &Base{Directions: directions(t, c.base)}
		}
		p, err := newLayout(o)
		must(t, err)
		equal(t, c.corpora, p.directions, directions(t, c.want))
	}
}

func TestADirectionTakesOneScript(t *testing.T) {
	for _, c := range []struct{ asked, written, want string }{
		{"zh", "zh-TW zh-CN zh", "zh-TW zh zh"},
		{"sr", "sr-Latn sr", "sr-Latn sr"},
		{"zh-Hant", "zh zh-TW", "zh zh-Hant"},
		{"zh", "zh-TW zh-Hant", "zh zh"},
		{"pt", "pt-BR pt", "pt pt"},
	} {
		o := Options{Directions: directions(t, "en>"+c.asked)}
		for code := range strings.FieldsSeq(c.written) {
			o.Train = append(o.Train, Corpus{Languages: []string{"en", code}})
		}
		var got []string
		for _, corpus := range o.withOneSpelling().withOneSpelling().Train {
			got = append(got, corpus.Languages[1])
		}
		equal(t, c.written, strings.Join(got, " "), c.want)
	}
}

func TestFilesKeepTheCodesThatWereWritten(t *testing.T) {
	f := newFixture(t, 30)
	f.writeCorpus("more", 20, "en-GB", "deu")
	f.writeCorpus("test", 5, "EN", "de_DE")
	f.writeCorpus("news", 5, "de-AT")
	f.Train = append(f.Train, Corpus{
		Languages: []string{"en-GB", "deu"}, Path: "more.{lang}", Directions: directions(t, "en>de"),
	})
	f.Test = []Corpus{{Languages: []string{"EN", "de_DE"}, Paths: []string{"test.EN", "test.de_DE"}}}
	f.Monolingual = []Monolingual{{Language: "de-AT", Path: "news.{lang}"}}
	p := f.prepare()
	equal(t, "directions", p.Directions, directions(t, "en>de"))
	equal(t, "kept", p.Report.Corpora[1].Kept, 20)
	equal(t, "test", p.Test, []Set{{"test", p.Directions[0], numbered("test", "EN", 5), numbered("test", "de_DE", 5)}})
	equal(t, "monolingual", p.Monolingual[0].Language, "de")
	contains(t, f.messages.String(), "data.train: the deu of more is taken for de")

	f.Train[1].Directions, f.Pinned.Version = nil, firstVersion
	trained, err := f.TrainedDirections()
	must(t, err)
	equal(t, "under the first rules", trained, directions(t, "en>de de>en en-GB>deu deu>en-GB"))
}
