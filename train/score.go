package train

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tolk-mt/tolk/data"
	"github.com/tolk-mt/tolk/eval"
	"github.com/tolk-mt/tolk/langid"
	"github.com/tolk-mt/tolk/translate"
)

// chunkLines are translated by each rank between updates of the bar.
const chunkLines = 1024

// Translator is the part of a [translate.Translator], over any system, that scoring uses.
type Translator interface {
	Routes(o translate.Options) []translate.Options
	Route(o translate.Options) (translate.Route, error)
	Translate(ctx context.Context, sentences []string, o translate.Options) ([]string, error)
}

// Scorer translates sets and compares the detokenised output with the untouched references.
type Scorer struct {
	Machine
	Settings eval.Settings
	// Identifier, unless nil, finds the lines that are in the wrong language.
	Identifier *langid.Identifier
}

// Scored is a set with its translations on one route, and their score.
type Scored struct {
	SetScore
	Set          data.Set
	Translations []string

	warnings []string
}

// Score scores each set on each of its routes, which set the languages of the search.
func (s Scorer) Score(ctx context.Context, t Translator, sets []data.Set, search translate.Options) ([]Scored, error) {
	var results []Scored
	for _, set := range sets {
		search.From, search.To = set.Direction.From, set.Direction.To
		for _, routed := range t.Routes(search) {
			result, err := s.scoreSet(ctx, t, set, routed)
			if err != nil {
				return nil, fmt.Errorf("%s %s: %w", set.Name, set.Direction, err)
			}
			results = append(results, result)
		}
	}
	return results, nil
}

func (s Scorer) scoreSet(ctx context.Context, t Translator, set data.Set, search translate.Options) (Scored, error) {
	route, err := t.Route(search)
	if err != nil {
		return Scored{}, err
	}
	result := Scored{Set: set}
	result.SetScore = SetScore{Name: set.Name, Direction: set.Direction, Route: route.Kind, Pivot: route.Pivot}
	result.Translations, err = s.translateSet(ctx, t, set, search)
	if err != nil {
		return Scored{}, err
	}
	if err := s.measure(&result); err != nil {
		return Scored{}, err
	}
	if s.Identifier != nil && s.Identifier.Knows(set.Direction.To) {
		result.WrongLanguage = new(s.Identifier.WrongRate(result.Translations, set.Direction.To))
	}
	return result, nil
}

func (s Scorer) translateSet(ctx context.Context, t Translator, set data.Set, o translate.Options) ([]string, error) {
	bar := s.Progress.Start(fmt.Sprintf("translating %s %s", set.Name, set.Direction), int64(len(set.Sources)))
	defer bar.Finish()
	var lines []string
	for sources := range slices.Chunk(set.Sources, chunkLines*s.Team.Size()) {
		bar.Set(int64(len(lines)), "")
		translations, err := t.Translate(ctx, sources, o)
		if err != nil {
			return nil, err
		}
		lines = append(lines, translations...)
	}
	return lines, nil
}

// measure sets the metrics of some translations, and their warnings.
func (s Scorer) measure(result *Scored) error {
	set := result.Set
	translation := eval.Text{Name: "the translation of " + set.Name, Lines: result.Translations}
	reference := eval.Text{Name: set.Name, Lines: set.References}
	o := eval.Options{Settings: s.Settings, Language: set.Direction.To, Sources: set.Sources}
	compared, err := eval.Compare([]eval.Text{translation}, []eval.Text{reference}, o)
	if err != nil {
		return err
	}
	for _, metric := range compared.Systems[0].Scores {
		result.Metrics.Set(metric.Key, metric.Value.Score)
		result.Signatures.Set(metric.Key, metric.Value.Signature)
	}
	result.warnings = compared.Warnings
	return nil
}

// WithWarnings returns the scores with any reasons to distrust them, and reports each reason once.
func (s Scorer) WithWarnings(results []Scored) Scores {
	scores := Scores{}
	said := map[string]bool{}
	for _, result := range results {
		result.Warning = strings.Join(result.warnings, "\n")
		scores = append(scores, result.SetScore)
		for _, warning := range result.warnings {
			if !said[warning] {
				s.Progress.Printf("warning: %s", warning)
			}
			said[warning] = true
		}
	}
	return scores
}
