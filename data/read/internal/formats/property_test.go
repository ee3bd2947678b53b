package formats

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	_ "github.com/tolk-mt/tolk/internal/seeded"
)

// pairs draws sentences full of the signs that formats use.
var pairs = rapid.SliceOfN(rapid.SliceOfN(
	rapid.StringMatching(`["'<ș犬😀a]([a-c ,;|"'<>&\\#ü\x{2028}]|&amp;){3,12}[".>!z]`), 2, 2), 1, 12)

func escaped(text string) string {
	var out strings.Builder
	_ = xml.EscapeText(&out, []byte(text)) // a builder takes all
	return out.String()
}

func joined(rows [][]string, start, end string, write func(i int, en, de string) string) string {
	for i, row := range rows {
		start += write(i, row[0], row[1])
	}
	return start + end
}

func parquetOf(rows [][]string) string {
	type translation struct {
		German  string `parquet:"de,optional,snappy"`
		English string `parquet:"en,optional,dict"`
	}
	type record struct {
		ID          int64        `parquet:"id"`
		Translation *translation `parquet:"translation"`
	}
	var records []record
	for i, row := range rows {
		records = append(records, record{int64(i), &translation{row[1], row[0]}})
	}
	var file bytes.Buffer
	_ = parquet.Write(&file, records, parquet.MaxRowsPerRowGroup(5)) // a failure shows in reading
	return file.String()
}

// spreadsheet saves rows with any separator, title, header, blank rows and further columns.
func spreadsheet(t *rapid.T, rows [][]string) string {
	headers := [][]string{{"en", "de"}, {"ENGLISH", "german"}, {"Source", "Target"}, {"EN-GB", "Deutsch"}}
	header := rapid.SampledFrom(headers).Draw(t, "header")
	blankAt := rapid.IntRange(0, len(rows)).Draw(t, "blank")
	all := slices.Insert(slices.Concat([][]string{header}, rows), blankAt, []string{"", ""})
	numbered, swapped := rapid.Bool().Draw(t, "numbered"), rapid.Bool().Draw(t, "swapped")
	var file strings.Builder
	w := csv.NewWriter(&file)
	w.Comma = rapid.SampledFrom([]rune(",;\t")).Draw(t, "separator")
	if rapid.Bool().Draw(t, "titled") {
		_ = w.Write([]string{"Sentences of 2024", ""}) // a builder takes all
	}
	for i, row := range all {
		if row = slices.Clone(row); swapped {
			slices.Reverse(row)
		}
		if numbered && row[0] != "" {
			row = slices.Insert(row, 0, fmt.Sprint(i))
		}
		_ = w.Write(row)
	}
	w.Flush()
	return file.String()
}

func TestEveryFormatGivesBackItsPairs(t *testing.T) {
	dir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		rows := pairs.Draw(t, "pairs")
		files := map[string]string{
			"a.csv": spreadsheet(t, rows),
			"a.jsonl": joined(rows, "", "", func(_ int, en, de string) string {
				line, _ := json.Marshal(map[string]any{"translation": map[string]string{"en": en, "de": de}})
				return string(line) + "\n"
			}),
			"a.tmx": joined(rows, "<tmx><body>", "</body></tmx>", func(_ int, en, de string) string {
				return fmt.Sprintf("<tu><tuv lang='DE'><seg>%s<ph>x</ph></seg></tuv>"+
					"<tuv xml:lang='en-GB'><seg><![CDATA[%s]]></seg></tuv></tu>\n", escaped(de), en)
			}),
			"a.xliff": joined(rows, "<xliff><file source-language='en' target-language='de'>", "</file></xliff>",
				func(_ int, en, de string) string {
					return fmt.Sprintf("<trans-unit><source><g>%s</g></source><target>%s</target></trans-unit>\n",
						escaped(en), escaped(de))
				}),
			"a.xml": joined(rows, "<dataset>", "</dataset>", func(i int, en, de string) string {
				return fmt.Sprintf("<doc><src lang='en'><seg id='%d'>%s</seg></src>"+
					"<ref lang='de'><seg id='%[1]d'>%[3]s</seg></ref></doc>\n", i, escaped(en), escaped(de))
			}),
			// One bare quotation mark shows that those of a TSV file are text.
			"a.tsv": joined(rows, "a \"title\n", "", func(_ int, en, de string) string { return en + "\t" + de + "\n" }),
		}
		save := rapid.SampledFrom([]func(string) string{
			func(text string) string { return strings.TrimSuffix(text, "\n") },
			func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") },
			func(text string) string {
				wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
				return wide
			},
		}).Draw(t, "saved")
		for name, content := range files {
			files[name] = save(content)
		}
		files["a.parquet"] = parquetOf(rows)
		for name, content := range files {
			if r := readIn(dir, name, content, enDe); r.err != nil || !reflect.DeepEqual(r.rows, rows) {
				t.Fatalf("%s %q:\n got %q, %v\nwant %q", name, content, r.rows, r.err, rows)
			}
		}
	})
}

func TestAStrayTabCostsOnlyItsRow(t *testing.T) {
	dir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		var rows [][]string
		for i := range rapid.IntRange(3, 9).Draw(t, "rows") {
			rows = append(rows, []string{fmt.Sprint("dog number ", i), fmt.Sprint("Hund Nummer ", i)})
		}
		bad := rapid.IntRange(0, len(rows)-1).Draw(t, "bad")
		end := rapid.SampledFrom([]string{"\n", licence, "\t\n"}).Draw(t, "end")
		r := readIn(dir, "a.tsv", joined(rows, "", "", func(i int, en, de string) string {
			if line := en + "\t" + de; i == bad {
				at := rapid.IntRange(1, len(line)-1).Draw(t, "at")
				return line[:at] + "\t" + line[at:] + end
			}
			return en + "\t" + de + end
		}), enDe)
		if r.err != nil || len(r.rows) != len(rows) || !strings.HasPrefix(r.rows[bad][0], fmt.Sprintf("line %d: ", bad+1)) ||
			!reflect.DeepEqual(slices.Delete(r.rows, bad, bad+1), slices.Delete(rows, bad, bad+1)) {
			t.Fatalf("got %q, %v", r.rows, r.err)
		}
	})
}

// fuzz checks that any content gives an error that names the file, or rows of the right shape.
func fuzz(f *testing.F, examples []example, names ...string) {
	f.Helper()
	requests := []Request{enDe, languages("en"), languages("en de pt-BR"), columns("2", "1"), columns("src", "en-*"),
		everything, {Sides: 1}, {Sides: 2}}
	for i, e := range examples {
		f.Add(e.content, uint8(i))
		f.Add(e.content, uint8(0))
	}
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, content string, choice uint8) {
		request, name := requests[int(choice)%len(requests)], names[int(choice)/len(requests)%len(names)]
		r := readIn(dir, name, content, request)
		if r.err != nil && !strings.HasPrefix(r.err.Error(), name) {
			t.Fatalf("the error names no file: %v", r.err)
		}
		for _, row := range r.rows {
			flawed := len(row) == 1 && strings.HasPrefix(row[0], "line ")
			if !flawed && request.sides() > 0 && len(row) != request.sides() || strings.Contains(strings.Join(row, ""), "\n") {
				t.Fatalf("got the row %q", row)
			}
		}
	})
}

func FuzzTable(f *testing.F) { fuzz(f, tableExamples, "a.tsv", "a.csv") }
func FuzzXML(f *testing.F)   { fuzz(f, xmlExamples, "a.xml") }
func FuzzJSON(f *testing.F)  { fuzz(f, jsonExamples, "a.json") }
func FuzzLines(f *testing.F) { fuzz(f, sgmlExamples, "a.sgm", "train.tags.en", "a.en") }

func FuzzParquet(f *testing.F) {
	fuzz(f, []example{{content: parquetOf([][]string{{"A dog", "Ein Hund"}, {"A cat", ""}})}}, "a.parquet")
}
