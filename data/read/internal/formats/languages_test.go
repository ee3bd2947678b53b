package formats

import (
	"bytes"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
)

const challenge = "deu\teng\tEin Hund\tA dog\ndeu\teng\tEine Katze\tA cat\n"

func TestRowsThatNameTheirLanguages(t *testing.T) {
	const chinese = "cmn_Hans\teng\t狗。\tA dog\ncmn_Hant\teng\t貓。\tA cat\nyue\teng\t佢。\tHe\n"
	checkExamples(t, []example{
		{name: "test.txt", content: challenge, want: twoPairs},
		{name: "a.tsv", content: challenge, request: languages("de-DE en"), want: "Ein Hund=A dog|Eine Katze=A cat"},
		{name: "a.tsv", content: "deu\teng\tGuten Tag.\tGood day.\n", want: "Good day.=Guten Tag."},
		{name: "a.tsv", content: strings.ReplaceAll(challenge, "\n", "\tchecked\tdev\n"), want: twoPairs},
		{name: "a.tsv", content: strings.NewReplacer("deu", "eng", "eng", "Old German").Replace(challenge),
			request: columns("4", "3"), want: twoPairs},
		{name: "a.csv", content: "1,en,A dog,de,Ein Hund\n2,de,Eine Katze,en,A cat\n", want: twoPairs},
		{name: "a.csv", content: "English,German,A dog,Ein Hund\nEnglish,German,A cat,Eine Katze\n", want: twoPairs},
		{name: "a.tsv", content: challenge, request: columns("4", "3"), want: twoPairs},
		{name: "a.tsv", content: "en\tde\tA dog\tEin Hund\nen\tde\tA cat\tEine Katze\n", request: columns("3", "4"),
			want: twoPairs},
		{name: "a.tsv", content: challenge, request: Request{Sides: 2}, want: "Ein Hund=A dog|Eine Katze=A cat"},
		{name: "test.txt", content: challenge, request: everything, want: "Ein Hund=A dog|Eine Katze=A cat"},
		{name: "test.txt", content: challenge, request: languages("en"), want: "A dog|A cat"},
		{name: "test.txt", content: challenge, request: columns("eng"), want: "A dog|A cat"},
		{name: "test.txt", content: challenge, request: Request{Sides: 1}, want: `!it has text for ["deu" "eng"]`},
		{name: "a.csv", content: "1\tdeu\tEin Hund\n2\teng\tA cat\n3\tfra\tUn chat\n", request: languages("en"),
			want: "A cat"},
		{name: "a.tsv", content: chinese, request: languages("zh-Hant en"), want: "貓。=A cat"},
		{name: "a.tsv", content: chinese, request: columns("zh-*", "en"), want: "狗。=A dog|貓。=A cat"},
		{name: "a.tsv", content: strings.Replace(challenge, "deu", "deu_Cyrl", 1), request: columns("en", "de-*"),
			want: twoPairs},
		{name: "a.tsv", content: strings.ReplaceAll(challenge, "deu", "fra"), want: "!has no text for de"},

		// Short words are no codes, and a header is one even above them.
		{name: "a.tsv", content: "dog\tHund\ncat\tKatze\nbee\tBiene\n", want: "dog=Hund|cat=Katze|bee=Biene"},
		{name: "a.tsv", content: "de\ten\nes\tit\nso\tso\nEr geht.\tHe goes.\nJa!\tYes!\n",
			want: "it=es|so=so|He goes.=Er geht.|Yes!=Ja!"},
		{name: "a.csv", content: "en,de,Remarks\nA dog,Ein Hund,fine\nA cat,Eine Katze,look again\n",
			request: everything, want: twoPairs},
	})
}

func TestTabsAloneMakeNoTableOfText(t *testing.T) {
	const numbered = "A cat\t18\nA fox\t19\nA hen\t20\nA cow\t21\n"
	for _, lines := range []string{
		numbered, "Text\tCtrl+T\n" + numbered, "English\t17\n" + numbered, "&Open file\tCtrl+O\n&Save\tCtrl+S\n",
		"1.\tA dog runs.\n2.\tA cat sits.\n", twoRows,
	} {
		content := strings.Repeat(lines, 6)
		whole := strings.ReplaceAll(strings.TrimSpace(content), "\n", "|")
		for _, request := range []Request{languages("en"), {Sides: 1}} {
			checkExamples(t, []example{{"a.en", content, request, whole}})
		}
	}
	asText := languages("en")
	asText.Format = Text
	checkExamples(t, []example{
		{name: "a.txt", content: "en\tde\n" + twoRows, request: languages("en"), want: "A dog|A cat"},
		{name: "a.en", content: "id\ttext\n1\tA dog\n2\tA cat\n", request: Request{Sides: 1}, want: "A dog|A cat"},
		{name: "a.txt", content: "src_lang\ttgt_lang\tsrc\ttgt\n" + challenge, request: languages("en"),
			want: "A dog|A cat"},
		{name: "a.en", content: "1\tA dog\n2\tA cat\n", request: columns("2"), want: "A dog|A cat"},
		{name: "a.txt", content: "fr\tde\n" + twoRows, request: languages("en"), want: "!or set the format to text"},
		{name: "a.txt", content: "en\tde\nA\tB\n", request: asText, want: "en\tde|A\tB"},
		{name: "a.en", content: strings.Repeat("\tA\t\n\n", 6) + "B", request: languages("en"),
			want: strings.Repeat("A||", 6) + "B"},
		{name: "a.csv", content: "en,de\nA dog,#N/A\n#1,#2\n", want: "A dog=|#1=#2"},
	})
}

func TestEveryReaderMatchesCodesByOneRule(t *testing.T) {
	for _, c := range []struct {
		label, wanted string
		matches       bool
	}{
		{"cmn_Hans", "zh", true}, {"arb_Arab", "ar", true}, {"nb-NO", "no", true}, {"es-MX", "es-419", true},
		{"kor_Hang", "ko-KR", true}, {"DE", "de-DE", true}, {"Chinese (Traditional)", "zh-TW", true},
		{"es", "gn", false}, {"pt-PT", "pt-BR", false}, {"zh-TW", "zh-Hans", false},
		{"Portuguese (Portugal)", "pt-BR", false}, {"Chinese (Traditional)", "zh-Hans", false},
		{"es (ES)", "es-MX", false}, {"hin_Latn", "hi", false},
	} {
		want := "!" + c.wanted
		if c.matches {
			want = "one=two"
		}
		for name, content := range map[string]string{
			"a.tmx": tmx("en:one|" + c.label + ":two"),
			"a.xlf": strings.Replace(xliff1("<trans-unit><source>one</source><target>two</target></trans-unit>"),
				`"de"`, `"`+c.label+`"`, 1),
			"a.jsonl": `{"en": "one", "` + c.label + `": "two"}`,
			"a.csv":   c.label + ",en\ntwo,one\n",
		} {
			checkExamples(t, []example{{name: name, content: content, request: languages("en " + c.wanted),
				want: want}})
		}
	}
}

func TestListsOfLanguagesAndTranslations(t *testing.T) {
	type lists struct {
		Language    []string `parquet:"language,list"`
		Translation []string `parquet:"translation,list"`
	}
	type variant struct {
		Language    string `parquet:"language"`
		Translation string `parquet:"translation"`
	}
	type ofLists struct {
		ID          string `parquet:"id"`
		Translation *lists `parquet:"translation"`
	}
	type ofVariants struct {
		Variants []variant `parquet:"translations,list"`
	}
	const repeats = 60 // so that a row lies across two readings of a column
	var first []ofLists
	var second []ofVariants
	for range repeats {
		first = append(first,
			ofLists{"1", &lists{[]string{"de", "en", "fr", "fr"},
				[]string{"Ein Hund", "A dog", "Un chien", "Le chien"}}},
			ofLists{"2", &lists{}}, ofLists{"3", nil}, ofLists{"4", &lists{[]string{"en"}, []string{"A fox"}}},
			ofLists{"5", &lists{[]string{"en", "de"}, []string{"A cat", "Eine Katze"}}})
		second = append(second, ofVariants{[]variant{{"de", "Ein Hund"}, {"en", "A dog"}}}, ofVariants{},
			ofVariants{[]variant{{"fr", "Un chat"}, {"en", "A cat"}, {"de", "Eine Katze"}}})
	}
	var a, b bytes.Buffer
	if parquet.Write(&a, first) != nil || parquet.Write(&b, second, parquet.MaxRowsPerRowGroup(7)) != nil {
		t.Fatal("cannot write Parquet")
	}
	want := strings.Repeat("|"+twoPairs, repeats)[1:]
	checkExamples(t, []example{
		{name: "a.parquet", content: a.String(), want: want},
		{name: "b.parquet", content: b.String(), want: want},
		{name: "a.parquet", content: a.String(), request: languages("en it"),
			want: `!no text for it, but for ["de" "en" "fr"]`},
		{name: "a.jsonl",
			content: `{"translation": {"language": ["de", "en"], "translation": ["Ein Hund", "A dog"]}}` + "\n" +
				`{"language": ["de", "en"], "translation": ["A cat"]}`,
			want: "A dog=Ein Hund|line 2: the lists of languages and translations differ in length"},
	})
}
