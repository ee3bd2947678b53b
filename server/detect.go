package server

import (
	"context"
	"math"
	"slices"

	"github.com/tolk-mt/tolk/lang"
	"github.com/tolk-mt/tolk/langid"
)

type detection struct {
	// Confidence is in percent. Under 50 the language is not known, and at 0 it is merely assumed.
	Confidence float64 `json:"confidence"`
	Language   string  `json:"language"`
}

// detect ranks the served languages for all the texts together.
func (s *Server) detect(_ context.Context, p parameters) (any, error) {
	if err := p.Q.check(); err != nil {
		return nil, err
	}
	all := document{sentences: p.Q.values}
	return s.catalog.detect(all.sample(), s.catalog.sources(""), s.catalog.languages)
}

// sourcesOf returns the language of each document: the one that was asked for, unless that is [auto].
func (c *catalog) sourcesOf(documents []*document, asked lang.Direction) (sources []detection, err error) {
	sources = slices.Repeat([]detection{{Language: asked.From}}, len(documents))
	if asked.From != auto {
		return sources, nil
	}
	for i, d := range documents {
		sources[i], err = c.detectSource(d.sample(), asked.To)
		if err != nil {
			return nil, err
		}
	}
	return sources, nil
}

// detectSource chooses among the target and the languages that are translated into it.
func (c *catalog) detectSource(text, target string) (detection, error) {
	sources := c.sources(target)
	ranked, err := c.detect(text, sources, append(slices.Clip(sources), target))
	if err != nil {
		return detection{}, err
	}
	return ranked[0], nil
}

// detect ranks the candidates. It assumes the first of the sources if the text gives no hint, or if
// that is the only one and the identifier lacks it.
func (c *catalog) detect(text string, sources, candidates []string) (ranked []detection, err error) {
	assumed := []detection{{Language: sources[0]}}
	if i := slices.IndexFunc(sources, func(code string) bool { return !c.identifier.Knows(code) }); i >= 0 {
		if len(sources) > 1 {
			return nil, invalid("cannot detect the language, as no model has a %s that knows %s; name the source",
				langid.FileName, sources[i])
		}
		return assumed, nil
	}
	for i, guess := range c.identifier.Rank(text, c.withoutSynonyms(candidates)) {
		if percent := math.Round(100 * guess.Probability); i == 0 || percent > 0 {
			ranked = append(ranked, detection{percent, guess.Language})
		}
	}
	if ranked == nil {
		return assumed, nil
	}
	return ranked, nil
}

// withoutSynonyms keeps the first known code of each language, so that its spellings do not share its probability.
func (c *catalog) withoutSynonyms(codes []string) (kept []string) {
	for _, code := range codes {
		if c.identifier.Knows(code) && len(matching(code, kept)) == 0 {
			kept = append(kept, code)
		}
	}
	return kept
}
