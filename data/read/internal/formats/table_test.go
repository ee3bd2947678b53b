package formats

import (
	"strings"
	"testing"
)

const (
	twoPairs = "A dog=Ein Hund|A cat=Eine Katze"
	twoRows  = "A dog\tEin Hund\nA cat\tEine Katze\n"
	licence  = "\tCC-BY 2.0 (France) Attribution: tatoeba.org #1 (CM)\n"
)

var tableExamples = []example{
	{name: "a.txt", content: twoRows, want: twoPairs},
	{name: "a.TSV", content: "My corpus\t\n\t\n\nEN\tDE\n\n" + twoRows + "\t\nEN\tDE\n", want: twoPairs},
	{name: "a.tsv", content: "My corpus\n" + twoRows, want: twoPairs},
	{name: "a.tsv", content: strings.ReplaceAll(twoRows, "\n", licence), want: twoPairs},
	{name: "a.tsv", content: "A dog\tEin Hund" + licence + "A cat\tEine Katze\nA fox\tEin Fuchs" + licence,
		want: twoPairs + "|A fox=Ein Fuchs"},
	{name: "a.tsv", content: "1\tA dog\t77\tEin Hund\n2\tA cat\t78\tEine Katze\n", want: twoPairs},
	{name: "a.tsv", content: "A dog\tEin Hund\t\nA cat\tEine Katze\n", want: twoPairs},
	{name: "a.txt", content: "A dog ||| Ein Hund\nA cat ||| Eine Katze\n", want: twoPairs},
	{name: "a.csv", content: "sep=;\nNo;Deutsch;English (UK);Note\n1;Ein Hund;A dog;a remark\n2;Eine Katze;A cat\n",
		want: twoPairs},
	{name: "a.csv", content: "Exported,2024-01-01\nid,text_de,text_en\n1,Ein Hund,A dog\n2,Eine Katze,A cat\n",
		want: twoPairs},
	{name: "a.csv", content: "Englisch, Deutsch\nA dog, \"Ein Hund\"\nA cat, Eine Katze\n", want: twoPairs},
	{name: "a.csv", content: "Target text,Source text\nEin Hund,A dog\nEine Katze,A cat\n", want: twoPairs},
	{name: "a.csv", content: "Oh, a dog;Ein Hund\nA cat;Oh, eine Katze\n",
		want: "Oh, a dog=Ein Hund|A cat=Oh, eine Katze"},
	{name: "a.csv", content: "\"A\r\ndog\",Ein Hund\n\"A \"\"cat\"\"\",5\" Katze\n",
		want: "A dog=Ein Hund|A \"cat\"=5\" Katze"},
	{name: "a.tsv", content: "it\tes\nyou\tdu\n", request: columns("2", "1"), want: "du=you"},
	{name: "a.tsv", content: "Frage\tAntwort\n" + twoRows, request: columns("frage", "ANTWORT"), want: twoPairs},
	{name: "a.csv", content: "id,text\n1,A dog\n2,English\n", request: languages("en"), want: "A dog|English"},
	{name: "a.tsv", content: "Oh, a dog\nOh, a cat\n", request: languages("en"), want: "Oh, a dog|Oh, a cat"},
	{name: "a.tsv", content: "id\tEnglish\tGerman\n1\tA dog\tEin Hund\n2\tA cat\tEine Katze\n", request: everything,
		want: twoPairs},

	{name: "a.csv", content: "\"A\n\tdog\",Ein Hund\nA cat,Eine Katze\n", want: twoPairs},
	{name: "a.csv", content: "\ufeffen,de\nA dog,Ein Hund\n\ufeff\"en\",de\nA cat,Eine Katze\n", want: twoPairs},

	// A table of one column stays in step with its translation.
	{name: "a.csv", content: "text\n\n\"A\ndog\"\n\"\"\n\nA cat\n\n", request: languages("en"), want: "A dog|||A cat"},

	// A row's number is not Indonesian or Norwegian.
	{name: "a.csv", content: "ID,English,Indonesian\n1,Dog,Anjing\n", request: languages("en id"), want: "Dog=Anjing"},
	{name: "a.csv", content: "No,English,Norwegian\n1,Dog,Hund\n", request: languages("en no"), want: "Dog=Hund"},
	{name: "a.csv", content: "id,en,Bahasa\n1,Dog,Anjing\n", request: languages("en id"),
		want: `!the column "id" holds numbers`},
	{name: "a.csv", content: "id,text\n1,Anjing\n", request: languages("ind"), want: "Anjing"},
	{name: "a.csv", content: "No,id,en\n1,Anjing,Dog\n", request: languages("en id"), want: "Dog=Anjing"},
	{name: "a.csv", content: "id,text\n1,Anjing\n", request: columns("id"), want: "1"},

	// Quotation marks in TSV are text, unless a spreadsheet has doubled them.
	{name: "a.tsv", content: "\"Look,\" he said\t\"Schau\"\n\"Go\tGeh\nNow\tJetzt\"\n",
		want: "\"Look,\" he said=\"Schau\"|\"Go=Geh|Now=Jetzt\""},
	{name: "a.tsv", content: "\"Go\tGeh\nNow\tJetzt\"\n", want: "\"Go=Geh|Now=Jetzt\""},
	{name: "a.tsv", content: "\"Hi\"\t\"Hallo\"\n" + twoRows, want: "\"Hi\"=\"Hallo\"|" + twoPairs},
	{name: "a.tsv", content: "\"\"\"Look,\"\" he said\"\t\"Oh, schau\"\n", want: "\"Look,\" he said=Oh, schau"},

	// A piece of the source never becomes the target.
	{name: "a.tsv", content: "A\tfox\tEin Fuchs\n" + twoRows,
		want: "line 1: the row has 3 cells, not 2: a stray tab or separator|" + twoPairs},
	{name: "a.tsv", content: "en\tde\nA\tfox\tEin Fuchs\n",
		want: "line 2: the row has 3 cells, not 2: a stray tab or separator"},
	{name: "a.tsv", content: strings.ReplaceAll(twoRows+"A\tfox\tEin Fuchs\nA fox Ein Fuchs\n", "\n", licence),
		want: twoPairs + "|line 3: the row has 4 cells, not 3: a stray tab or separator|" +
			"line 4: the row has 2 cells, not 3: a missing tab or separator"},
	{name: "a.csv", content: "A dog,Ein Hund,\nA cat,Eine Katze,\nOh,a fox,Ein Fuchs\n",
		want: twoPairs + "|line 3: the row has text in column 3, where others have none: a stray tab or separator"},
	{name: "a.csv", content: "A dog,Ein Hund\n\"A fox,Ein Fuchs\nA cat,Eine Katze\n",
		want: "A dog=Ein Hund|line 2: the row has a stray quotation mark, or too many cells|A cat=Eine Katze"},

	{name: "a.tsv", content: "A dog\tEin Hund\tUn chien\nA cat\tEine Katze\tUn chat\n",
		want: "!a.tsv:1: the columns are ambiguous: it has 3 columns of text"},
	{name: "a.tsv", content: "A dog" + licence + "A cat" + licence, want: "!1 column of text for 2 languages"},
	{name: "a.tsv", content: "English\tFrench\n" + twoRows, want: "!does not name each of"},
	{name: "a.tsv", content: "fr\tes\n" + twoRows, want: "!does not name each of"},
	{name: "a.tsv", content: "en-GB\ten-US\tde\na\tb\tc\n", want: `!en is ambiguous: it may be "en-GB" or "en-US"`},
	{name: "a.tsv", content: "en\tEN\tde\na\tb\tc\n", want: "!two are headed"},
	{name: "a.tsv", content: twoRows, request: columns("English", "German"), want: "!no header has the columns"},
	{name: "a.tsv", content: twoRows, request: columns("1", "3"), want: "!there is no column 3"},
	{name: "a.en", content: "A dog\nOh, a cat\nA fox\n", want: "!is not a table"},
	{name: "a.csv", content: "A dog,Ein Hund\rA cat,Eine Katze\n", want: "!CR alone"},
	{name: "a.csv", content: "en,de\rA dog,Ein Hund\rA cat,Eine Katze\r", want: twoPairs},
	{name: "a.tsv", content: "A\x00 \x00d\x00o\x00g\x00\t\x00H\x00", want: "!UTF-16 without a byte-order mark"},
	{name: "a.xlsx", content: "PK", want: "!save it as CSV"},
	{name: "a.csv", content: strings.Repeat("a,", 2000), want: "!more than 1000 columns"},
}

func TestTables(t *testing.T) { checkExamples(t, tableExamples) }

func TestPairsAboveAHeaderAreNoticed(t *testing.T) {
	for above, notices := range map[string]int{twoRows: 1, "My corpus\t\n": 0} {
		if r := readIn(t.TempDir(), "a.tsv", above+"en\tde\n"+twoRows, enDe); len(r.notices) != notices || len(r.rows) != 2 {
			t.Errorf("after %q: got %q and the notices %q", above, r.rows, r.notices)
		}
	}
}

func TestLanguageLabels(t *testing.T) {
	for wanted, labels := range map[string][2]string{ // those that match, and those that do not
		"en": {"EN|EN-GB|en_US|eng|eng_Latn|English|english text|Source (English)|sentence_en",
			"de|End|English.|enm|source|"},
		"pt-BR":    {"pt_br|pt|Portuguese|Brazilian Portuguese", "pt-PT"},
		"zh-Hant":  {"zh-TW|ZH-HK|zho_Hant|zh", "zh-CN|zh-Hans"},
		"eng_Latn": {"en|English|ENG-LATN", "deu_Latn"},
		"ro":       {"Română|ron|ro-RO|Romanian", "rom"},
		"no":       {"Norwegian|Norsk", "Danish"},
		"bn":       {"Bengali|Bangla", "Hindi"},
		"tl":       {"Tagalog|Filipino", "Thai"},
		"en-*":     {"en|en-GB|EN-us", "de-DE"},
		"my_talk":  {"My-Talk", "talk"},
	} {
		for i, list := range labels {
			for label := range strings.SplitSeq(list, "|") {
				if matches := (Request{}).closeness(label, wanted, nil) != unrelated; matches != (i == 0) {
					t.Errorf("%q matches %s: %t", label, wanted, matches)
				}
			}
		}
	}
}
