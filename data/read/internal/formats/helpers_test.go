package formats

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
)

var enDe = Request{Languages: []string{"en", "de"}}

// result is what a file reads to. A row with a flaw is "line N: flaw" alone.
type result struct {
	rows    [][]string
	notices []string
	err     error
}

func readIn(dir, name, content string, request Request) (r result) {
	local := filepath.Join(dir, "content")
	if r.err = os.WriteFile(local, []byte(content), 0o666); r.err != nil {
		return r
	}
	request.Notice = func(text string) { r.notices = append(r.notices, text) }
	r.err = Read(File{name, local}, request, func(row Row) error {
		if row.Flaw != "" {
			row.Sides = []string{fmt.Sprintf("line %d: %s", row.Line, row.Flaw)}
		}
		r.rows = append(r.rows, slices.Clone(row.Sides))
		return nil
	})
	return r
}

// example is a file, and either its rows, written "a=b|c=d", or after ! a part of its error.
type example struct {
	name, content string
	request       Request
	want          string
}

func checkExamples(t *testing.T, examples []example) {
	t.Helper()
	dir := t.TempDir()
	for _, e := range examples {
		if reflect.DeepEqual(e.request, Request{}) {
			e.request = enDe
		}
		r := readIn(dir, e.name, e.content, e.request)
		var rows []string
		for _, row := range r.rows {
			rows = append(rows, strings.Join(row, "="))
		}
		part, fails := strings.CutPrefix(e.want, "!")
		got := strings.Join(rows, "|")
		isRight := r.err == nil && got == e.want
		if fails {
			isRight = r.err != nil && strings.Contains(r.err.Error(), part)
		}
		if !isRight {
			t.Errorf("%s %.300q:\n got %.300q, %v\nwant %q", e.name, e.content, got, r.err, e.want)
		}
	}
}

func languages(codes string) Request { return Request{Languages: strings.Fields(codes)} }

func columns(names ...string) Request {
	return Request{Languages: enDe.Languages[:len(names)], Columns: names}
}

// everything asks for all the text of a file.
var everything = Request{Remedy: "choose"}
