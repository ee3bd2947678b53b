package server

import (
	"context"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/tolk-mt/tolk/align"
	"github.com/tolk-mt/tolk/lang"
	"github.com/tolk-mt/tolk/langid"
	"github.com/tolk-mt/tolk/model"
	"github.com/tolk-mt/tolk/model/modeltest"
	"github.com/tolk-mt/tolk/translate"
)

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(tb testing.TB) T {
		tb.Helper()
		check(tb, err)
		return value
	}
}

var samples = map[string][]string{
	"en": modeltest.Text[:3], "it": modeltest.Text[3:], "de": {"Die Katze sieht den Hund."},
}

// untrained returns a small model of directions such as "en>it it>en", which is also its name.
func untrained(t *testing.T, directions string, routes ...model.Route) Model {
	d := model.Description{}
	for text := range strings.FieldsSeq(directions) {
		d.Directions = append(d.Directions, must(lang.ParseDirection(text))(t))
	}
	m := modeltest.New(t, modeltest.Architectures["post-norm"], d.Directions.Targets()...)
	m.Directions, m.Routes, m.Search.MaxLengthRatio = d.Directions, routes, 0.2
	var known []langid.Sample
	for _, code := range slices.Concat(d.Directions.Sources(), d.Directions.Targets()) {
		known = append(known, langid.Sample{Language: code, Sentences: slices.Values(samples[code])})
	}
	translator := must(translate.New(m, translate.WithDevice("cpu"), translate.WithThreads(1)))(t)
	t.Cleanup(func() { check(t, translator.Close()) })
	return Model{directions, translator, langid.Learn(known)}
}

// shouting stands in for a model where a test must know the translation: the text in capitals, and
// as alternatives that with more and more exclamation marks.
func shouting(_ context.Context, t task, sentences []string) (lists []hypotheses, _ error) {
	for _, sentence := range sentences {
		var list hypotheses
		for rank := range t.nBest {
			h := translate.Hypothesis{Text: strings.ToUpper(sentence) + strings.Repeat("!", rank)}
			for i := 0; t.links && i < len(strings.Fields(sentence)); i++ {
				h.Links = append(h.Links, align.Link{Source: i, Target: i})
			}
			list = append(list, h)
		}
		lists = append(lists, list)
	}
	return lists, nil
}

// running is a server on loopback.
type running struct {
	*Server
	tb     testing.TB
	url    string
	client *http.Client
	// stop begins the shutdown. stopped is closed at its end.
	stop    context.CancelFunc
	stopped chan struct{}
}

func start(tb testing.TB, s *Server) *running {
	tb.Helper()
	listener := must(net.Listen("tcp", "127.0.0.1:0"))(tb)
	ctx, stop := context.WithCancel(context.Background())
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64}}
	r := &running{s, tb, "http://" + listener.Addr().String(), client, stop, make(chan struct{})}
	go func() {
		defer close(r.stopped)
		if err := s.Serve(ctx, listener); err != nil {
			tb.Error(err)
		}
	}()
	tb.Cleanup(func() {
		r.client.CloseIdleConnections()
		stop()
		<-r.stopped
	})
	return r
}

// startWith serves en>it, it>en and de>en, with run in place of the models.
func startWith(t *testing.T, o Options, run runner) *running {
	s := must(New([]Model{untrained(t, "en>it it>en"), untrained(t, "de>en")}, o))(t)
	s.batcher.run = run
	return start(t, s)
}

type answer struct {
	status int
	header http.Header
	body   string
}

// send takes a request line such as "GET /health", and headers as names and values in turn. A
// failure to connect is status 0.
func (r *running) send(ctx context.Context, line string, body io.Reader, headers ...string) answer {
	method, path, _ := strings.Cut(line, " ")
	request := must(http.NewRequestWithContext(ctx, method, r.url+path, body))(r.tb)
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	request.Host = request.Header.Get("Host")
	response, err := r.client.Do(request)
	if err != nil {
		return answer{body: err.Error()}
	}
	defer response.Body.Close() //nolint:errcheck // only read
	content, _ := io.ReadAll(response.Body)
	return answer{response.StatusCode, response.Header, strings.TrimSpace(string(content))}
}

func (r *running) get(path string, headers ...string) answer {
	return r.send(r.tb.Context(), "GET "+path, nil, headers...)
}

func (r *running) post(path, body string, headers ...string) answer {
	headers = append([]string{"Content-Type", "application/json"}, headers...)
	return r.send(r.tb.Context(), "POST "+path, strings.NewReader(body), headers...)
}

func (r *running) ask(q any, source, target string) answer {
	body := must(json.Marshal(map[string]any{"q": q, "source": source, "target": target}))(r.tb)
	return r.post("/translate", string(body))
}

// text returns the translation, or else the whole answer.
func (a answer) text() string {
	var parsed struct{ TranslatedText string }
	if json.Unmarshal([]byte(a.body), &parsed) != nil || a.status != http.StatusOK {
		return a.body
	}
	return parsed.TranslatedText
}

// expect checks the status and a part of the body, and that a refusal has LibreTranslate's shape.
func (a answer) expect(tb testing.TB, status int, part string) {
	tb.Helper()
	var refused map[string]string
	err := json.Unmarshal([]byte(a.body), &refused)
	isRefusal := err == nil && refused["error"] != "" && a.header.Get("Content-Type") == "application/json"
	shaped := status < 400 || isRefusal
	if a.status != status || !strings.Contains(a.body, part) || !shaped {
		tb.Errorf("got  %d %s\nwant %d %s", a.status, a.body, status, part)
	}
}
