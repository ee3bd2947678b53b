package server

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/tolk-mt/tolk/lang"
	"github.com/tolk-mt/tolk/translate/system"
)

// auto is the source that asks for detection.
const auto = "auto"

type translation struct {
	Text         any `json:"translatedText"`
	Detected     any `json:"detectedLanguage,omitempty"`
	Alternatives any `json:"alternatives,omitempty"`
}

func (s *Server) translate(ctx context.Context, p parameters) (any, error) {
	if err := p.checkTranslation(); err != nil {
		return nil, err
	}
	asked, err := s.catalog.direction(p.Source, p.Target)
	if err != nil {
		return nil, err
	}
	documents, sentences := parseAll(p, s.options.MaxQueue)
	release, err := s.batcher.admit(sentences)
	if err != nil {
		return nil, err
	}
	defer release()

	sources, err := s.catalog.sourcesOf(documents, asked)
	if err != nil {
		return nil, err
	}
	bySource := map[string][]*document{}
	for i, source := range sources {
		bySource[source.Language] = append(bySource[source.Language], documents[i])
	}
	delete(bySource, asked.To) // what is in the target language already is returned as it came
	for _, from := range slices.Sorted(maps.Keys(bySource)) {
		t := task{direction: lang.Direction{From: from, To: asked.To}, nBest: 1 + int(p.Alternatives)}
		if err := s.fill(ctx, t, bySource[from]); err != nil {
			return nil, err
		}
	}

	answer := answerWith(documents, p)
	if asked.From == auto {
		answer.Detected = shapedLike(p.Q, sources)
	}
	return answer, nil
}

// parseAll returns a request's documents and their weight. It stops once that is over the most.
func parseAll(p parameters, most int) (documents []*document, sentences int) {
	parse := formats[p.format()]
	sentences = len(p.Q.values) // a blank text counts too
	for i := 0; i < len(p.Q.values) && sentences <= most; i++ {
		d := parse(p.Q.values[i])
		documents = append(documents, d)
		sentences += max(0, weight(d.sentences...)-1)
	}
	return documents, sentences
}

func answerWith(documents []*document, p parameters) translation {
	best := make([]string, len(documents))
	others := make([][]string, len(documents))
	for i, d := range documents {
		versions := d.versions()
		best[i], others[i] = versions[0], versions[1:]
	}
	answer := translation{Text: shapedLike(p.Q, best)}
	if p.Alternatives > 0 {
		answer.Alternatives = shapedLike(p.Q, others)
	}
	return answer
}

// fill gives documents their translations.
func (s *Server) fill(ctx context.Context, t task, documents []*document) error {
	var sentences []string
	for _, d := range documents {
		sentences = append(sentences, d.sentences...)
		t.links = t.links || d.hasInlineElements()
	}
	lists, err := s.batcher.do(ctx, t, sentences)
	if err != nil {
		return err
	}
	for _, d := range documents {
		d.translations = lists[:len(d.sentences)]
		lists = lists[len(d.sentences):]
	}
	return nil
}

func (s *Server) runBatch(ctx context.Context, t task, sentences []string) ([]hypotheses, error) {
	path, search := s.catalog.paths[t.direction], s.options.Search
	search.Alignments = t.links && path.Can(system.Align) // without links, inline elements go to the first words
	lists, err := path.NBest(ctx, sentences, t.count(search.Beam), search)
	if err == nil {
		s.metrics.countBatch(t.direction, len(sentences))
	} else if !errors.Is(err, context.Canceled) {
		s.options.Logf("translating %s: %v", t.direction, err)
	}
	return lists, err
}
