package data

import (
	"strings"
	"testing"
)

func TestFileNamesMatchCodesByTheOneRule(t *testing.T) {
	f := newFixture(t, 0)
	f.writeEach("a.en:one a.de:eins b/eng_Latn.dev:one b/deu_Latn.dev:eins b/deu_Latn.devtest:no")
	f.writeEach("c/EN/p.txt:one c/DE/p.txt:eins")
	f.writeBytes("d.eng.gz", gzipped(t, "one"))
	f.writeBytes("d.ger.gz", gzipped(t, "eins"))
	f.writeBytes("e.zip", zipOf(t, "x.en-de.en_GB", "one", "x.en-de.deu", "eins"))
	const paths = "a.{lang} b/{lang}.dev c/{lang}/*.txt d.{lang} e.zip/x.en-de.{lang} e.zip/*.{lang}"
	for path := range strings.FieldsSeq(paths) {
		f.Train[0] = Corpus{Languages: []string{"en-GB", "de-DE"}, Path: path}
		equal(t, path, f.pairsRead(), "one=eins")
	}
	f.writeEach("a.pt-PT:um a.pt-BR:um a.es:uno")
	for languages, message := range map[string]string{
		"en gn": "a.gn does not exist", "en pt-AO": "a.pt-AO does not exist", "en pt": "pt-BR or pt-PT",
		"en-US en-GB": "a.en would be the text of both",
	} {
		f.Train[0] = Corpus{Languages: strings.Fields(languages), Path: "a.{lang}"}
		f.refuses(message)
	}
}

func TestBlankLinesAtTheEndOfADevFile(t *testing.T) {
	f := newFixture(t, 5)
	f.writeEach("dev.en:one,two,, dev.de:eins,zwei")
	f.Dev = []Corpus{pathCorpus("dev")}
	equal(t, "sources", f.prepare().Dev[0].Sources, []string{"one", "two"})
}
