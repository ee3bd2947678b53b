package server

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"mime/multipart"
	"slices"
	"strings"
	"testing"

	"github.com/tolk-mt/tolk/lang"
	"github.com/tolk-mt/tolk/model"
	"github.com/tolk-mt/tolk/translate"
)

const form = "application/x-www-form-urlencoded"

func TestTranslateSpeaksLibreTranslate(t *testing.T) {
	s := startWith(t, DefaultOptions(), shouting)
	for _, c := range []struct {
		body   string
		status int
		want   string
	}{
		{`{"q":"a cat","source":"en","target":"it"}`, 200, `{"translatedText":"A CAT"}`},
		{`{"q":"a cat","source":"EN","target":"It","format":null,"alternatives":null,"api_key":"unneeded","secret":1}`, 200,
			`{"translatedText":"A CAT"}`},
		{"\uFEFF" + `{"q":"a\r\n \nb\n","source":"en","target":"it","format":""}`, 200,
			`{"translatedText":"A\r\n \nB\n"}`},
		{`{"q":"  a cat\r\n\tb \r\n\r\n","source":"en","target":"it"}`, 200, `"  A CAT\r\n\tB \r\n\r\n"}`},
		{`{"q":"\u3000a\r  b","source":"en","target":"it","alternatives":1}`, 200, `["　A!\r  B!"]}`},
		{`{"q":["a","","b"],"source":"en","target":"it"}`, 200, `{"translatedText":["A","","B"]}`},
		{`{"q":["a"],"source":"de","target":"it"}`, 200, `{"translatedText":["A"]}`},
		{`{"q":"a cat","source":"en","target":"en"}`, 200, `{"translatedText":"a cat"}`},
		{`{"q":"a\nb","source":"en","target":"it","alternatives":2}`, 200,
			`{"translatedText":"A\nB","alternatives":["A!\nB!","A!!\nB!!"]}`},
		{`{"q":["a"," "],"source":"en","target":"it","alternatives":"1"}`, 200,
			`{"translatedText":["A"," "],"alternatives":[["A!"],[]]}`},
		{`{"q":"<p class=x>a &lt;b <i>c</i> d e</p>","source":"en","target":"it","format":"html"}`, 200,
			`{"translatedText":"<p class=x>A &lt;B <i>C</i> D E</p>"}`},
		{`{"q":"Il gatto vede il cane nel giardino","source":"auto","target":"en"}`, 200,
			`GIARDINO","detectedLanguage":{"confidence":100,"language":"it"}}`},
		{`{"q":["Die Katze sieht den Hund","The girls read a book near the school","12"],"source":"auto","target":"en"}`, 200,
			`HUND","The girls read a book near the school","12"],"detectedLanguage":[{"confidence":100,"language":"de"},` +
				`{"confidence":100,"language":"en"},{"confidence":0,"language":"it"}]}`},

		{`{"source":"en","target":"it"}`, 400, "missing q"},
		{`{"q":"","source":"en","target":"it"}`, 400, "missing q"},
		{`{"q":[],"source":"en","target":"it"}`, 400, "missing q"},
		{`{"q":"a","target":"it"}`, 400, "missing source"},
		{`{"q":"a","source":"en"}`, 400, "missing target"},
		{`{"q":["a",1],"source":"en","target":"it"}`, 400, "q must be a string or an array of strings"},
		{`{"q":"a","source":7,"target":"it"}`, 400, "source cannot be a JSON number"},
		{`[]`, 400, "the body cannot be a JSON array"},
		{`{"q":"a"`, 400, "Invalid request"},
		{"{\"q\":\"caf\xe9\",\"source\":\"en\",\"target\":\"it\"}", 400, "not UTF-8"},
		{`{"q":"a","source":"fr","target":"it"}`, 400, "fr is not supported; choose from de, en, it"},
		{`{"q":"a","source":"auto","target":"de"}`, 400, "de is not available as a target"},
		{`{"q":"a","source":"en","target":"it","format":"pdf"}`, 400, "pdf format is not supported"},
		{`{"q":"a","source":"en","target":"it","alternatives":11}`, 400, "<= 10"},
		{`{"q":"a","source":"en","target":"it","alternatives":"many"}`, 400, "not a number"},
	} {
		s.post("/translate", c.body).expect(t, c.status, c.want)
	}
}

func TestEveryKindOfBodyIsRead(t *testing.T) {
	s := startWith(t, DefaultOptions(), shouting)
	var body bytes.Buffer
	parts := multipart.NewWriter(&body)
	for name, value := range map[string]string{"q": "é & a\r\nb", "source": "en", "target": "it", "alternatives": "0"} {
		check(t, parts.WriteField(name, value))
	}
	check(t, parts.Close())
	const query, want = "q=%C3%A9+%26+a%0D%0Ab&source=en&target=it", `{"translatedText":"É & A\r\nB"}`
	s.post("/translate", body.String(), "Content-Type", parts.FormDataContentType()).expect(t, 200, want)
	s.post("/translate", query, "Content-Type", form+"; charset=UTF-8").expect(t, 200, want)
	s.send(t.Context(), "POST /translate?"+query, nil).expect(t, 200, want)
	s.post("/translate?"+query, "").expect(t, 200, want)
	s.post("/translate", `{"q":"é & a\r\nb","source":"en","target":"it"}`, "Content-Type", form).expect(t, 200, want)
	s.post("/translate", query+"&q=c", "Content-Type", form).expect(t, 200, `["É & A\r\nB","C"]`)
	s.post("/translate", "q=caf%E9&source=en&target=it", "Content-Type", form).expect(t, 400, "not UTF-8")
	s.post("/translate", "q=100%&source=en&target=it", "Content-Type", form).expect(t, 400, "invalid URL escape")
	s.post("/translate", "<q/>", "Content-Type", "text/xml").expect(t, 415, "JSON or a form")
}

func TestTheOtherEndpoints(t *testing.T) {
	s := startWith(t, DefaultOptions(), shouting)
	const languages = `[{"code":"de","name":"German","targets":["en","it"]},` +
		`{"code":"en","name":"English","targets":["it"]},{"code":"it","name":"Italian","targets":["en"]}]`
	s.get("/languages").expect(t, 200, languages)
	s.post("/languages", "").expect(t, 200, languages)
	s.post("/detect", `{"q":"Il gatto vede il cane nel giardino"}`).expect(t, 200, `[{"confidence":100,"language":"it"}]`)
	s.post("/detect", `{}`).expect(t, 400, "missing q")
	s.get("/health").expect(t, 200, `{"status":"ok"}`)
	s.get("/frontend/settings").expect(t, 200, `"keyRequired":false`)
	s.get("/").expect(t, 200, "<textarea")
	s.get("/translate").expect(t, 405, "takes POST")
	s.get("/page/index.html").expect(t, 404, "no such endpoint")
	s.get("/metrics").expect(t, 200, `tolk_requests_total{code="400",path="/detect"} 1`)
	for code, name := range map[string]string{
		"pt-BR": "Brazilian Portuguese", "eng_Latn": "English", "no": "Norwegian", "my-dialect!": "my-dialect!",
	} {
		if got := s.listed(code); got.Code != code || !strings.HasPrefix(got.Name, name) {
			t.Errorf("%s is listed as %v", code, got)
		}
	}
}

func TestDetectionWithoutAnIdentifier(t *testing.T) {
	m := untrained(t, "en>it de>it it>en")
	m.Identifier = nil
	s := start(t, must(New([]Model{m}, DefaultOptions()))(t))
	s.ask("a", "auto", "it").expect(t, 400, "name the source")
	m = untrained(t, "en>it")
	m.Identifier = nil
	alone := start(t, must(New([]Model{m}, DefaultOptions()))(t))
	alone.ask("a", "auto", "it").expect(t, 200, `{"confidence":0,"language":"en"}`)
}

func TestLimitsOnOneRequest(t *testing.T) {
	o := DefaultOptions()
	o.MaxBody, o.MaxQueue = 1000, 3
	s := startWith(t, o, shouting)
	s.ask(strings.Repeat("a", 1000), "en", "it").expect(t, 413, "more than 1000 bytes")
	unsized := io.MultiReader(strings.NewReader("q=" + strings.Repeat("a", 1000)))
	s.send(t.Context(), "POST /translate", unsized, "Content-Type", form).expect(t, 413, "more than 1000 bytes")
	s.ask("a\nb\nc\nd", "en", "it").expect(t, 413, "more than 3 sentences")
	s.ask(strings.Repeat("a", 601), "en", "it").expect(t, 413, "more than 3 sentences")
	s.ask(make([]string, 4), "en", "it").expect(t, 413, "more than 3 sentences")
	s.ask(strings.Repeat("a", 600), "en", "it").expect(t, 200, "AAA")
}

func TestAModelsFailureIsAServerError(t *testing.T) {
	o := DefaultOptions()
	o.BatchSize = 1
	s := startWith(t, o, func(ctx context.Context, t task, sentences []string) ([]hypotheses, error) {
		if sentences[0] == "bad" {
			return nil, errors.New("the device is gone")
		}
		return shouting(ctx, t, sentences)
	})
	s.ask("good\nbad\nbad\ngood", "en", "it").expect(t, 500, "the device is gone")
	s.ask("good", "en", "it").expect(t, 200, "GOOD")
}

func TestTheKeyGuardsWorkAndMetrics(t *testing.T) {
	o := DefaultOptions()
	o.APIKey = "sesame"
	s := startWith(t, o, shouting)
	const request = "q=a&source=en&target=it"
	for _, path := range []string{"/translate", "/detect"} {
		s.post(path, request, "Content-Type", form).expect(t, 403, "needs an API key")
		s.post(path, request+"&api_key=sesam", "Content-Type", form).expect(t, 403, "Invalid API key")
		s.post(path, request+"&api_key=sesame", "Content-Type", form).expect(t, 200, "")
		s.post(path, request, "Content-Type", form, "Authorization", "Bearer sesame").expect(t, 200, "")
		const keyed = `{"q":"a","source":"en","target":"it","api_key":"sesame"}`
		s.post(path, keyed, "Origin", "https://site.test", "Host", "mt.test").expect(t, 200, "")
	}
	s.get("/metrics").expect(t, 403, "needs an API key")
	s.get("/metrics", "Authorization", "Bearer sesame").expect(t, 200, "tolk_queue_sentences 0")
	s.get("/health").expect(t, 200, "ok")
	s.get("/languages").expect(t, 200, "English")
}

func TestOtherSitesNeedPermission(t *testing.T) {
	o := DefaultOptions()
	o.Origins = []string{"https://Friend.test/"}
	s := startWith(t, o, shouting)
	const request, allowed = `{"q":"a","source":"en","target":"it"}`, "Access-Control-Allow-Origin"
	s.post("/translate", request, "Origin", s.url).expect(t, 200, "A")
	s.post("/translate", request, "Host", "localhost:5000").expect(t, 200, "A")
	s.post("/translate", request, "Host", "[::1]:5000").expect(t, 200, "A")
	s.post("/translate", request, "Host", "friend.test").expect(t, 200, "A")
	s.post("/translate", request, "Host", "stranger.test:5000").expect(t, 403, "--allow-origin")
	s.post("/translate", request, "Origin", "https://stranger.test").expect(t, 403, "--allow-origin")
	s.post("/translate", request, "Origin", "https://friend.test", "Sec-Fetch-Site", "cross-site").expect(t, 200, "A")
	answers := map[string]string{"https://friend.test": "https://friend.test", "https://stranger.test": ""}
	for origin, want := range answers {
		a := s.send(t.Context(), "OPTIONS /translate", nil, "Origin", origin)
		if a.status != 204 || a.header.Get(allowed) != want {
			t.Errorf("the preflight from %s gets %v", origin, a)
		}
	}
}

func TestRoutesAcrossModels(t *testing.T) {
	zeroShot := model.Route{Direction: lang.Direction{From: "it", To: "ro"}, Kind: lang.ZeroShot}
	many := untrained(t, "en>it it>en en>ro ro>en", zeroShot)
	deEn, frEs := untrained(t, "de>en it>en"), untrained(t, "fr>es ca>pt")
	many.Name, deEn.Name, frEs.Name = "many", "de-en", "fr-es"
	s := start(t, must(New([]Model{many, deEn, frEs}, DefaultOptions()))(t))
	for _, want := range []string{
		"it>en: many", "de>en: de-en", "it>ro: many, zero-shot", "ro>it: many, through en",
		"de>it: de-en and many, through en", "fr>pt: fr-es, zero-shot",
	} {
		if !slices.Contains(s.Routes(), want) {
			t.Errorf("%q is not among %q", want, s.Routes())
		}
	}
	const text = "The cat sees the dog."
	alone := func(m Model, text, from, to string) string {
		return must(m.Translator.Translate(t.Context(), []string{text}, translate.Options{From: from, To: to}))(t)[0]
	}
	for d, want := range map[[2]string]string{
		{"it", "ro"}: alone(many, text, "it", "ro"), {"ro", "it"}: alone(many, text, "ro", "it"),
		{"de", "it"}: alone(many, alone(deEn, text, "de", "en"), "en", "it"),
	} {
		if got := s.ask(text, d[0], d[1]).text(); got != want {
			t.Errorf("%v gives %q, not %q", d, got, want)
		}
	}
	s.ask(text, "fr", "it").expect(t, 400, "it is not available as a target language from fr")
	s.get("/metrics").expect(t, 200, `tolk_sentences_total{source="de",target="it"} 1`)
}

func TestAlternativesWidenOnlyTheModelsOwnBeam(t *testing.T) {
	m := untrained(t, "en>it")
	for beam, want := range map[int]int{0: 10, 3: 2, 1: 0} {
		o := DefaultOptions()
		o.Search.Beam = beam
		served := start(t, must(New([]Model{m}, o))(t))
		a := served.post("/translate", `{"q":"A dog","source":"en","target":"it","alternatives":10}`)
		var got struct{ Alternatives []string }
		check(t, json.Unmarshal([]byte(a.body), &got))
		if a.status != 200 || len(got.Alternatives) != want {
			t.Errorf("with a beam of %d: %v", beam, a)
		}
	}
}
