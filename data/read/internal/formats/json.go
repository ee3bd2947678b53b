package formats

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/parquet-go/jsonlite"

	"github.com/tolk-mt/tolk/internal/textio"
)

// readJSON reads an object a line. A .json file may instead hold an array of them, or objects of several lines.
func readJSON(r *reading) error {
	u := newUnits(r)
	err := r.withContent(func(content io.Reader) error {
		text := bufio.NewReader(textio.Decode(content))
		start, _ := text.Peek(256) // an error comes again
		first, _, _ := bytes.Cut(bytes.TrimSpace(start), []byte("\n"))
		first = bytes.TrimSpace(first)
		if bytes.HasPrefix(first, []byte("[")) || string(first) == "{" {
			return readJSONStream(u, text, first[0] == '[')
		}
		lines := textio.NewReader(text, r.Name)
		lines.AllowInvalid, lines.OnlyLineFeeds = true, r.isVersion1()
		for lines.Scan() {
			if len(bytes.TrimSpace(lines.Bytes())) == 0 {
				continue
			}
			if err := addObject(u, lines.Number(), lines.Bytes()); err != nil {
				return err
			}
		}
		return lines.Err()
	})
	if err != nil {
		return err
	}
	return u.finish()
}

func readJSONStream(u *units, text io.Reader, isArray bool) error {
	var taken bytes.Buffer // by the decoder, and not yet counted in line
	limited := &io.LimitedReader{R: io.TeeReader(text, &taken), N: textio.MaxLineBytes}
	decoder, line, counted := json.NewDecoder(limited), 1, int64(0)
	var err error
	if isArray {
		_, err = decoder.Token()
	}
	for err == nil && decoder.More() {
		var object json.RawMessage
		err = decoder.Decode(&object)
		if err != nil {
			break
		}
		line += bytes.Count(taken.Next(int(decoder.InputOffset()-counted)), []byte("\n"))
		counted, limited.N = decoder.InputOffset(), textio.MaxLineBytes
		if err := addObject(u, line-bytes.Count(object, []byte("\n")), object); err != nil {
			return err
		}
	}
	if err == nil && isArray {
		_, err = decoder.Token()
	}
	if err == nil {
		_, err = decoder.Token()
		if errors.Is(err, io.EOF) && limited.N > 0 {
			return nil
		}
		if err == nil {
			err = errors.New("more follows its end")
		}
	}
	if limited.N == 0 {
		err = fmt.Errorf("no entry ends within %d MiB", textio.MaxLineBytes>>20)
	}
	return u.errorf(line, "cannot be read as JSON after this line: %w; mend it, or save one object a line", err)
}

func addObject(u *units, line int, text []byte) error {
	if !utf8.Valid(text) { // the decoder would hide that
		return u.flawed(line, string(text), NotUTF8)
	}
	object, err := jsonlite.ParseMaxDepth(string(text), 2)
	// The parser leaves strings and deeper values unchecked.
	if err != nil || object.Kind() != jsonlite.Object || !json.Valid(text) {
		return u.flawed(line, string(text), "the line is not a JSON object")
	}
	var m members
	m.collect("", object)
	if lists, found := u.findLists(m.listPaths, m.paths); found {
		return u.addLists(line, listTexts(m.lists[lists.languages]), listTexts(m.lists[lists.texts]))
	}
	tagged := u.taggingOf(m.paths)
	if tagged != nil {
		return tagged.addRow(u, line, m.texts)
	}
	fields := objectFields(m.paths)
	for i := range fields {
		fields[i].text = m.texts[i]
	}
	if u.isVersion1() {
		version1Direct(&m, fields)
	}
	return u.add(line, fields)
}

// members are the strings, numbers and nulls of an object and of those just inside it, in the file's order.
type members struct {
	paths, texts []string
	// listPaths and lists are its arrays.
	listPaths []string
	lists     []*jsonlite.Value
}

func (m *members) collect(prefix string, object *jsonlite.Value) {
	for name, value := range object.Object {
		switch value.Kind() {
		case jsonlite.Object:
			if prefix == "" {
				m.collect(name+".", value)
			}
		case jsonlite.String, jsonlite.Number, jsonlite.Null:
			m.paths, m.texts = append(m.paths, prefix+name), append(m.texts, scalarText(value.JSON()))
		case jsonlite.Array:
			m.listPaths, m.lists = append(m.listPaths, prefix+name), append(m.lists, value)
		default:
		}
	}
}

func (m *members) text(path string) string {
	if i := slices.Index(m.paths, path); i >= 0 {
		return m.texts[i]
	}
	return ""
}

// listTexts returns the strings of an array, and an empty one for anything else in it.
func listTexts(list *jsonlite.Value) (texts []string) {
	for value := range list.Array {
		text := ""
		if value.Kind() == jsonlite.String {
			text = scalarText(value.JSON())
		}
		texts = append(texts, text)
	}
	return texts
}

// scalarText takes valid JSON. Its escapes go to the standard decoder, which bears half a surrogate pair.
func scalarText(scalar string) string {
	switch {
	case scalar == "null":
		return ""
	case !strings.Contains(scalar, `\`):
		return strings.Trim(scalar, `"`)
	}
	var text string
	_ = json.Unmarshal([]byte(scalar), &text) // it is a valid string
	return text
}
