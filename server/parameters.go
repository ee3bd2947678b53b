package server

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"mime"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// maxAlternatives bounds the beam that a client can ask for.
const maxAlternatives = 10

// parameters are those of LibreTranslate's requests.
type parameters struct {
	Q            texts  `json:"q"`
	Source       string `json:"source"`
	Target       string `json:"target"`
	Format       string `json:"format"`
	Alternatives count  `json:"alternatives"`
	APIKey       string `json:"api_key"`
}

func (p parameters) format() string { return cmp.Or(p.Format, "text") }

// checkTranslation refuses parameters that /translate cannot take.
func (p parameters) checkTranslation() error {
	if err := p.Q.check(); err != nil {
		return err
	}
	switch {
	case p.Source == "":
		return missing("source")
	case p.Target == "":
		return missing("target")
	case p.Alternatives > maxAlternatives:
		return invalid("Invalid request: alternatives parameter must be <= %d", maxAlternatives)
	case formats[p.format()] == nil:
		return invalid("%s format is not supported; choose text or html", p.Format)
	}
	return nil
}

// texts is a string or an array of them. The answer has the same shape.
type texts struct {
	values []string
	many   bool
}

func (t *texts) UnmarshalJSON(content []byte) error {
	*t = texts{values: make([]string, 1), many: content[0] == '['}
	var target any = &t.values[0]
	if t.many {
		target = &t.values
	}
	if json.Unmarshal(content, target) != nil {
		return errors.New("q must be a string or an array of strings")
	}
	return nil
}

func (t texts) check() error {
	emptyString := !t.many && slices.Equal(t.values, []string{""})
	switch {
	case len(t.values) == 0 || emptyString:
		return missing("q")
	case slices.ContainsFunc(t.values, func(text string) bool { return !utf8.ValidString(text) }):
		return invalid("Invalid request: q is not UTF-8")
	}
	return nil
}

// shapedLike returns one value for each text, as an array or alone.
func shapedLike[T any](t texts, values []T) any {
	if t.many {
		return values
	}
	return values[0]
}

func missing(name string) error { return invalid("Invalid request: missing %s parameter", name) }

// count is a whole number, which clients also send as a string.
type count int

func (c *count) UnmarshalJSON(content []byte) error {
	text := strings.Trim(string(content), `"`)
	if text == "" || text == "null" {
		return nil
	}
	n, err := strconv.Atoi(text)
	if err != nil {
		return errors.New("alternatives parameter is not a number")
	}
	*c = count(max(0, n))
	return nil
}

// readParameters takes JSON, either kind of form, or the URL's query.
func readParameters(w http.ResponseWriter, r *http.Request, limit int64) (p parameters, err error) {
	body, err := readBody(w, r, limit)
	if err != nil {
		return p, err
	}
	kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	labelledJSON := kind == "application/json" && len(body) > 0
	looksLikeJSON := bytes.HasPrefix(bytes.TrimSpace(body), []byte("{")) // curl -d labels JSON a form
	switch {
	case labelledJSON || looksLikeJSON:
		err = p.fromJSON(body)
		p.APIKey = cmp.Or(p.APIKey, r.URL.Query().Get("api_key"))
	case kind == "application/x-www-form-urlencoded" || kind == "multipart/form-data" || len(body) == 0:
		err = p.fromForm(r, body)
	default:
		return p, refusal(http.StatusUnsupportedMediaType, "send JSON or a form, and say which in Content-Type")
	}
	if err != nil {
		return p, invalid("Invalid request: %v", err)
	}
	return p, nil
}

// readBody leaves out a byte-order mark.
func readBody(w http.ResponseWriter, r *http.Request, limit int64) ([]byte, error) {
	tooLarge := refusal(http.StatusRequestEntityTooLarge,
		"the request has more than %d bytes; send the text in parts", limit)
	if r.ContentLength > limit {
		return nil, tooLarge
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, limit))
	_, overLimit := errors.AsType[*http.MaxBytesError](err)
	switch {
	case overLimit:
		return nil, tooLarge
	case errors.Is(err, os.ErrDeadlineExceeded):
		return nil, refusal(http.StatusRequestTimeout, "the request did not arrive within %s", transferTimeout)
	case err != nil:
		return nil, invalid("Invalid request: %v", err)
	}
	return bytes.TrimPrefix(body, []byte("\uFEFF")), nil
}

func (p *parameters) fromJSON(body []byte) error {
	if !utf8.Valid(body) {
		return errors.New("the body is not UTF-8")
	}
	err := json.Unmarshal(body, p)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return errors.New(cmp.Or(wrong.Field, "the body") + " cannot be a JSON " + wrong.Value)
	}
	return err
}

func (p *parameters) fromForm(r *http.Request, body []byte) error {
	r = r.Clone(r.Context())
	// Such a reader lifts ParseForm's own limit.
	r.Body = http.MaxBytesReader(nil, io.NopCloser(bytes.NewReader(body)), int64(len(body)))
	if err := r.ParseForm(); err != nil {
		return err
	}
	if err := r.ParseMultipartForm(int64(len(body))); err != nil && !errors.Is(err, http.ErrNotMultipart) {
		return err
	}
	form := r.Form
	*p = parameters{
		Q:      texts{slices.Concat(form["q"], form["q[]"]), len(form["q"]) > 1 || form.Has("q[]")},
		Source: form.Get("source"), Target: form.Get("target"), Format: form.Get("format"), APIKey: form.Get("api_key"),
	}
	return p.Alternatives.UnmarshalJSON([]byte(form.Get("alternatives")))
}
