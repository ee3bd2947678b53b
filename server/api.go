package server

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"golang.org/x/text/language"
	"golang.org/x/text/language/display"

	"github.com/tolk-mt/tolk/lang"
)

// auto is the source that asks for detection.
const auto = "auto"

type translation struct {
	Text         any `json:"translatedText"`
	Detected     any `json:"detectedLanguage,omitempty"`
	Alternatives any `json:"alternatives,omitempty"`
}

func (s *Server) translate(ctx context.Context, p parameters) (any, error) {
	parse, ok := formats[cmp.Or(p.Format, "text")]
	switch err := p.Q.check(); {
	case err != nil:
		return nil, err
	case p.Source == "":
		return nil, missing("source")
	case p.Target == "":
		return nil, missing("target")
	case p.Alternatives > maxAlternatives:
		return nil, invalid("Invalid request: alternatives parameter must be <= %d", maxAlternatives)
	case !ok:
		return nil, invalid("%s format is not supported; choose text or html", p.Format)
	}
	asked, err := s.catalog.direction(p.Source, p.Target)
	if err != nil {
		return nil, err
	}
	var documents []*document
	size := len(p.Q.values) // a blank text counts too
	for i := 0; i < len(p.Q.values) && size <= s.options.MaxQueue; i++ {
		documents = append(documents, parse(p.Q.values[i]))
		size += max(0, weight(documents[i].sentences...)-1)
	}
	release, err := s.batcher.admit(size)
	if err != nil {
		return nil, err
	}
	defer release()

	detected, bySource := make([]detection, len(documents)), map[string][]*document{}
	for i, d := range documents {
		if detected[i].Language = asked.From; asked.From == auto {
			if detected[i], err = s.catalog.detectSource(d.sample(), asked.To); err != nil {
				return nil, err
			}
		}
		bySource[detected[i].Language] = append(bySource[detected[i].Language], d)
	}
	delete(bySource, asked.To) // what is in the target language already is returned as it came
	for _, from := range slices.Sorted(maps.Keys(bySource)) {
		if err := s.fill(ctx, task{direction: lang.Direction{From: from, To: asked.To}, nBest: 1 + int(p.Alternatives)}, bySource[from]); err != nil {
			return nil, err
		}
	}

	best, others := make([]string, len(documents)), make([][]string, len(documents))
	for i, d := range documents {
		versions := d.versions()
		best[i], others[i] = versions[0], versions[1:]
	}
	answer := translation{Text: shapedLike(p.Q, best)}
	if asked.From == auto {
		answer.Detected = shapedLike(p.Q, detected)
	}
	if p.Alternatives > 0 {
		answer.Alternatives = shapedLike(p.Q, others)
	}
	return answer, nil
}

// fill gives documents their translations.
func (s *Server) fill(ctx context.Context, t task, documents []*document) error {
	var sentences []string
	for _, d := range documents {
		sentences = append(sentences, d.sentences...)
		t.links = t.links || slices.ContainsFunc(d.markup, func(elements []element) bool { return len(elements) > 0 })
	}
	lists, err := s.batcher.do(ctx, t, sentences)
	if err != nil {
		return err
	}
	for _, d := range documents {
		d.translations, lists = lists[:len(d.sentences)], lists[len(d.sentences):]
	}
	return nil
}

func (s *Server) runBatch(ctx context.Context, t task, sentences []string) ([]hypotheses, error) {
	r := s.catalog.routes[t.direction]
	r.options.Alignments = t.links
	lists, err := r.engine.NBest(ctx, sentences, t.count(r.options.Beam), r.options)
	if err == nil {
		s.metrics.countBatch(t.direction, len(sentences))
	} else if !errors.Is(err, context.Canceled) {
		s.options.Logf("translating %s: %v", t.direction, err)
	}
	return lists, err
}

// detect ranks the served languages for all the texts together.
func (s *Server) detect(_ context.Context, p parameters) (any, error) {
	if err := p.Q.check(); err != nil {
		return nil, err
	}
	return s.catalog.detect((&document{sentences: p.Q.values}).sample(), s.catalog.sources(""), s.catalog.languages)
}

type listedLanguage struct {
	Code    string   `json:"code"`
	Name    string   `json:"name"`
	Targets []string `json:"targets"`
}

func (s *Server) languages() (list []listedLanguage) {
	for _, code := range s.catalog.languages {
		list = append(list, s.listed(code))
	}
	return list
}

func (s *Server) listed(code string) listedLanguage {
	l := listedLanguage{code, code, s.catalog.targets(code)}
	if tag, err := language.Parse(code); err == nil {
		l.Name = cmp.Or(display.English.Tags().Name(tag), code)
	}
	return l
}

// settings tells a client's interface what to offer.
func (s *Server) settings() map[string]any {
	keyed, first := s.options.APIKey != "", s.catalog.directions[0]
	return map[string]any{
		"apiKeys": keyed, "keyRequired": keyed, "charLimit": -1, "frontendTimeout": 300,
		"suggestions": false, "filesTranslation": false, "supportedFilesFormat": []string{},
		"language": map[string]any{"source": s.listed(first.From), "target": s.listed(first.To)},
	}
}
