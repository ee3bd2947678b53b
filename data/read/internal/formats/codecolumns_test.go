package formats

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
)

// mixedRows are two pairs in opposite directions, and one with French.
var mixedRows = [][]string{
	{"en", "de", "A dog", "Ein Hund"}, {"en", "fr", "A fox", "Un renard"}, {"deu", "eng", "Eine Katze", "A cat"},
}

// inRecordFormats writes rows under some labels as a file of each format, by its name.
func inRecordFormats(t *testing.T, labels []string, rows [][]string) map[string]string {
	t.Helper()
	table, objects := strings.Join(labels, "\t")+"\n", ""
	group := parquet.Group{}
	for _, label := range labels {
		group[label] = parquet.String()
	}
	var packed bytes.Buffer
	writer := parquet.NewWriter(&packed, parquet.NewSchema("row", group))
	for _, row := range rows {
		object := map[string]any{}
		for i, label := range labels {
			object[label] = row[i]
		}
		line, err := json.Marshal(object)
		if err != nil || writer.Write(object) != nil {
			t.Fatal("cannot write", row)
		}
		table, objects = table+strings.Join(row, "\t")+"\n", objects+string(line)+"\n"
	}
	if err := writer.Close(); err != nil {
		t.Fatal(err)
	}
	return map[string]string{
		"a.tsv": table, "a.csv": strings.ReplaceAll(table, "\t", ","), "a.jsonl": objects, "a.parquet": packed.String(),
	}
}

func checkRecordFormats(t *testing.T, labels string, rows [][]string, request Request, want string) {
	t.Helper()
	for name, content := range inRecordFormats(t, strings.Split(labels, ","), rows) {
		checkExamples(t, []example{{name, content, request, want}})
	}
}

func TestRowsAreReadByTheirCodesUnderAnyUsualLabel(t *testing.T) {
	for _, labels := range []string{
		"source_lang,target_lang,source,target", "src_lang,tgt_lang,src,tgt", "from,to,source,target",
		"sourceLang,targetlang,sourceString,targetString", "lang1,lang2,text1,text2", "sl,tl,text,translation",
		"Source language,Target language,Source text,Target text", "input_locale,output_locale,input,output",
	} {
		checkRecordFormats(t, labels, mixedRows, enDe, twoPairs)
	}
	const labels = "src_lang,tgt_lang,src,tgt"
	checkRecordFormats(t, labels, mixedRows, languages("fr en"), "Un renard=A fox")
	checkRecordFormats(t, labels, mixedRows, languages("de"), "Ein Hund|Eine Katze")
	checkRecordFormats(t, labels, mixedRows, Request{Sides: 2}, twoPairs)
	checkRecordFormats(t, labels, mixedRows, columns("en-*", "de"), twoPairs)
	checkRecordFormats(t, labels, mixedRows, languages("en it"), "!has no text for it")

	const asTheyStand = "A dog=Ein Hund|A fox=Un renard|Eine Katze=A cat"
	checkRecordFormats(t, labels, mixedRows, columns("src", "tgt"), asTheyStand)
	checkRecordFormats(t, labels, mixedRows, Request{Languages: enDe.Languages, Version: 1}, asTheyStand)
}

func TestRowsWithFewerCodesThanTexts(t *testing.T) {
	rows := func(first, second, third string) [][]string {
		return [][]string{{first, "A dog", "Ein Hund"}, {second, "A fox", "Un renard"}, {third, "A cat", "Eine Katze"}}
	}
	checkRecordFormats(t, "target_language,source,target", rows("de", "fr", ""), enDe, twoPairs)
	checkRecordFormats(t, "lp,src,ref", rows("en-de", "en-fr", "eng_Latn-deu_Latn"), enDe, twoPairs)
	checkRecordFormats(t, "lang,note,text", rows("de", "fr", "de"), languages("de"), "Ein Hund|Eine Katze")

	checkExamples(t, []example{
		{name: "a.tsv", content: "en-de\tA dog\tEin Hund\nen-fr\tA fox\tUn renard\nde-en\tEine Katze\tA cat\n",
			want: twoPairs},
		{name: "a.csv", content: "1,Ein Hund,A dog,de2en\n2,Eine Katze,A cat,de2en\n", want: twoPairs},
	})

	// These say in which language a text was first written, and nothing of the columns.
	const all = "A dog=Ein Hund|A fox=Un renard|A cat=Eine Katze"
	checkRecordFormats(t, "original_language,source,target", rows("de", "fr", "en"), enDe, all)
	checkRecordFormats(t, "source_lang,en,de", rows("de", "fr", "en"), enDe, all)

	checkExamples(t, []example{{name: "a.jsonl", want: twoPairs, content: `{"source": "A dog", "target": "Ein Hund"}
		{"source": {"lang": "de", "text": "Eine Katze"}, "target": {"lang": "en", "text": "A cat"}}`}})
}
