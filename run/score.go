package run

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tolk-mt/tolk/data"
	"github.com/tolk-mt/tolk/eval"
	"github.com/tolk-mt/tolk/lang"
	"github.com/tolk-mt/tolk/langid"
	"github.com/tolk-mt/tolk/model"
	"github.com/tolk-mt/tolk/translate"
)

// chunkLines are translated by each rank between updates of the bar.
const chunkLines = 1024

// SetScore is how a model did on one set in one direction.
type SetScore struct {
	Name      string         `json:"name"`
	Direction lang.Direction `json:"direction"`
	Route     lang.Route     `json:"route"`
	// Pivot is the language that the pivot route went through.
	Pivot string `json:"pivot,omitempty"`
	// Loss is the cross-entropy per token, for dev sets only.
	Loss          float64 `json:"loss,omitempty"`
	BLEU          float64 `json:"bleu"`
	ChrF          float64 `json:"chrf"`
	BLEUSignature string  `json:"bleu_signature"`
	ChrFSignature string  `json:"chrf_signature"`
	// WrongLanguage is the fraction of lines that came out in another language. It is measured for
	// models that write several, though not in validation.
	WrongLanguage *float64 `json:"wrong_language,omitempty"`
	// Warning holds any reasons to distrust the scores, one a line. Validation leaves it out.
	Warning string `json:"warning,omitempty"`
}

// TranslationFile returns where a run folder keeps the output behind a test score.
func (s SetScore) TranslationFile() string {
	return filepath.Join(translationsFolder, fmt.Sprintf("%s.%s-%s.%s.txt", s.Name, s.Direction.From, s.Direction.To, s.Route))
}

// scored is a set with its translations and their score.
type scored struct {
	SetScore
	translations []string
	warnings     []string
}

// translator is the part of [translate.Translator] that scoring uses.
type translator interface {
	Model() *model.Model
	Route(o translate.Options) (translate.Route, error)
	Translate(ctx context.Context, sentences []string, o translate.Options) ([]string, error)
}

// scorer translates sets and compares the detokenised output with the untouched references.
type scorer struct {
	Machine
	bleu       eval.BLEUOptions
	identifier *langid.Identifier // may be nil
}

// scoreSets scores each set on each of its routes, which set the languages of search.
func (s scorer) scoreSets(ctx context.Context, translator translator, sets []data.Set, search translate.Options) ([]scored, error) {
	var results []scored
	for _, set := range sets {
		for _, routed := range routesOf(translator.Model(), set.Direction, search) {
			result, err := s.scoreSet(ctx, translator, set, routed)
			if err != nil {
				return nil, fmt.Errorf("%s %s: %w", set.Name, set.Direction, err)
			}
			results = append(results, result)
		}
	}
	return results, nil
}

func (s scorer) scoreSet(ctx context.Context, translator translator, set data.Set, search translate.Options) (scored, error) {
	route, err := translator.Route(search)
	if err != nil {
		return scored{}, err
	}
	bar := s.Progress.Start(fmt.Sprintf("translating %s %s", set.Name, set.Direction), int64(len(set.Sources)))
	defer bar.Finish()
	var lines []string
	for sources := range slices.Chunk(set.Sources, chunkLines*s.Team.Size()) {
		bar.Set(int64(len(lines)), "")
		translations, err := translator.Translate(ctx, sources, search)
		if err != nil {
			return scored{}, err
		}
		lines = append(lines, translations...)
	}
	o := eval.Options{Settings: eval.Settings{Tokenizer: s.bleu.Tokenizer, Lowercase: s.bleu.Lowercase}}
	o.Language = set.Direction.To
	report, err := eval.Compare(
		[]eval.Text{{Name: "the translation of " + set.Name, Lines: lines}}, []eval.Text{{Name: set.Name, Lines: set.References}}, o)
	if err != nil {
		return scored{}, err
	}
	bleu, chrf := report.Systems[0].Scores.Of(eval.KeyBLEU), report.Systems[0].Scores.Of(eval.KeyChrF)
	score := SetScore{
		Name: set.Name, Direction: set.Direction, Route: route.Kind, Pivot: route.Pivot,
		BLEU: bleu.Score, ChrF: chrf.Score, BLEUSignature: bleu.Signature, ChrFSignature: chrf.Signature,
	}
	if s.identifier != nil && s.identifier.Knows(set.Direction.To) {
		score.WrongLanguage = new(s.identifier.WrongRate(lines, set.Direction.To))
	}
	return scored{score, lines, report.Warnings}, nil
}

// report returns the scores, and passes on any reason to distrust one.
func (s scorer) report(results []scored) Scores {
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
