package formats

import (
	"strings"
	"testing"
)

func TestVersion1GivesTheRowsThatItsRunsBeganWith(t *testing.T) {
	examples := []example{
		{name: "a.en", content: " A dog \n", request: languages("en"), want: " A dog "},
		{name: "a.en", content: "A dog\rA cat", request: languages("en"), want: "A dog\rA cat"},
		{name: "a.en", content: "<html>\n", request: languages("en"), want: "<html>"},
		{name: "a.en", content: challenge, request: languages("en"),
			want: strings.Replace(strings.TrimSpace(challenge), "\n", "|", 1)},
		{name: "a.tab", content: "1\tA dog\n", request: languages("tab"), want: "A dog"},
		{name: "a.tsv", content: challenge, request: enDe, want: "eng=deu"},
		{name: "a.csv", content: "en,de\nA dog,#N/A\n", request: enDe, want: "A dog=#N/A"},
		{name: "a.csv", content: "en,Portuguese (Portugal)\na,b\n", request: languages("en pt-BR"), want: "a=b"},
		{name: "a.xlf", content: halfTranslated, request: enDe, want: "A dog A fox A cat=Ein Hund  Eine Katze"},
		{name: "a.xlf", content: withDrafts, request: enDe, want: "A dog=Ein Hund|A fox=Ein Fuchs|A cat=Eine Katze"},
		{name: "a.tmx", content: tmx(`en:a<ph>\tab</ph>b<cp hex="9"/>c<ph/>d|de:&#xD83D;&#xDE00;`), request: enDe,
			want: "abcd=\ufffd\ufffd"},
		{name: "a.tmx", content: tmx("en:a|zh:b", "en:c|cmn:d"), request: languages("en zh"), want: "a=b"},
	}
	for i := range examples {
		examples[i].request.Version = 1
	}
	checkExamples(t, examples)
}
