package run

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/tolk-mt/tolk/data"
	"github.com/tolk-mt/tolk/eval"
	"github.com/tolk-mt/tolk/lang"
	"github.com/tolk-mt/tolk/translate"
)

const (
	analysisFile = "analysis.json"
	// exampleCount is how many of the best lines are kept, and of the worst.
	exampleCount = 4
	// longestExample is in characters.
	longestExample = 600
	attentionMaps  = 2
	// A heat map is legible for a source of about this many bytes, and is cut off at mappedPieces.
	mappedBytes  = 50
	mappedPieces = 60
	// bootstrapSeed is the default of tolk score, which so gives the same intervals.
	bootstrapSeed = 1
)

// analysis is what the report shows of the test sets beyond their scores. Without any, it is of the dev sets.
type analysis struct {
	Dev       bool          `json:"dev,omitempty"`
	Sets      []setAnalysis `json:"sets"`
	Attention []attention   `json:"attention"`
}

type setAnalysis struct {
	Name      string         `json:"name"`
	Direction lang.Direction `json:"direction"`
	Route     lang.Route     `json:"route"`
	// SHA256 is that of the set's text. Runs of version 1 lack it.
	SHA256 string `json:"sha256,omitempty"`
	// The intervals hold the middle 95% of the bootstrap's scores.
	BLEUInterval [2]float64 `json:"bleu_interval"`
	ChrFInterval [2]float64 `json:"chrf_interval"`
	Best         []example  `json:"best"`
	Worst        []example  `json:"worst"`
}

type example struct {
	// Line counts from 1.
	Line        int     `json:"line"`
	ChrF        float64 `json:"chrf"`
	Source      string  `json:"source"`
	Translation string  `json:"translation"`
	Reference   string  `json:"reference"`
}

// attention has Weights[target][source] for the pieces of a line.
type attention struct {
	Name      string         `json:"name"`
	Direction lang.Direction `json:"direction"`
	Line      int            `json:"line"`
	Source    []string       `json:"source"`
	Target    []string       `json:"target"`
	Weights   [][]float32    `json:"weights"`
}

// analyse writes analysis.json.
func (r *run) analyse(ctx context.Context, s scorer, translator *translate.Translator, results []scored) (err error) {
	a, sets := analysis{Dev: len(results) == 0}, r.corpus.Test
	if a.Dev {
		sets = r.corpus.Dev
		if results, err = s.scoreSets(ctx, translator, sets, translate.Options{Beam: 1}); err != nil {
			return err
		}
	}
	for _, result := range results {
		set := sets[slices.IndexFunc(sets, func(set data.Set) bool { return setKey{set.Name, set.Direction} == result.key() })]
		found, ranked, err := analyseSet(set, result, s.bleu)
		if err != nil {
			return err
		}
		if a.Sets = append(a.Sets, found); result.Route != lang.Direct || len(a.Attention) == attentionMaps || len(ranked) == 0 {
			continue
		}
		maps, err := attend(ctx, translator, set, ranked)
		if err != nil {
			return err
		}
		a.Attention = append(a.Attention, maps...)
	}
	return r.folder.writeJSON(analysisFile, a)
}

// analyseSet also returns the lines that are not blank, best first.
func analyseSet(set data.Set, result scored, o eval.BLEUOptions) (a setAnalysis, ranked []example, err error) {
	o.Language = set.Direction.To
	references := [][]string{set.References}
	bleu, bleuErr := eval.NewBLEU(references, o)
	chrf, chrfErr := eval.NewChrF(references, eval.ChrFOptions{Lowercase: o.Lowercase})
	if err := cmp.Or(bleuErr, chrfErr); err != nil {
		return a, nil, err
	}
	bleuLines, bleuErr := bleu.Lines(result.translations)
	chrfLines, chrfErr := chrf.Lines(result.translations)
	if err := cmp.Or(bleuErr, chrfErr); err != nil {
		return a, nil, err
	}
	for i, stats := range chrfLines {
		if strings.TrimSpace(set.Sources[i]) != "" && strings.TrimSpace(set.References[i]) != "" {
			ranked = append(ranked, example{i + 1, chrf.Value(stats), shorten(set.Sources[i]), shorten(result.translations[i]), shorten(set.References[i])})
		}
	}
	// Of equal lines, a longer one says more.
	slices.SortStableFunc(ranked, func(a, b example) int { return cmp.Or(cmp.Compare(b.ChrF, a.ChrF), len(b.Source)-len(a.Source)) })
	best := min(exampleCount, (len(ranked)+1)/2)
	a = setAnalysis{
		Name: set.Name, Direction: set.Direction, Route: result.Route,
		SHA256:       fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %q", set.Sources, set.References))),
		BLEUInterval: *eval.Bootstrap(bleu, [][]eval.Stats{bleuLines}, bootstrapSeed)[0].Interval,
		ChrFInterval: *eval.Bootstrap(chrf, [][]eval.Stats{chrfLines}, bootstrapSeed)[0].Interval,
		Best:         ranked[:best], Worst: slices.Clone(ranked[max(best, len(ranked)-exampleCount):]),
	}
	slices.Reverse(a.Worst)
	return a, ranked, nil
}

func shorten(text string) string {
	if runes := []rune(text); len(runes) > longestExample {
		return string(runes[:longestExample]) + "…"
	}
	return text
}

// attend maps the line of the most legible length among the better tenth. It returns one map or none.
func attend(ctx context.Context, translator *translate.Translator, set data.Set, ranked []example) ([]attention, error) {
	misfit := func(e example) int { return max(len(e.Source)-mappedBytes, mappedBytes-len(e.Source)) }
	line := slices.MinFunc(ranked[:len(ranked)/10+1], func(a, b example) int { return misfit(a) - misfit(b) })
	search := translate.Options{From: set.Direction.From, To: set.Direction.To, Alignments: true}
	lists, err := translator.NBest(ctx, []string{line.Source}, 1, search)
	if err != nil || len(lists[0][0].Attention) == 0 {
		return nil, err
	}
	first := lists[0][0].Attention[0]
	a := attention{Name: set.Name, Direction: set.Direction, Line: line.Line, Source: mapped(first.Source), Target: mapped(first.Target)}
	for _, weights := range mapped(first.Weights) {
		a.Weights = append(a.Weights, mapped(weights))
	}
	return []attention{a}, nil
}

func mapped[T any](pieces []T) []T { return pieces[:min(len(pieces), mappedPieces)] }

// sound reports whether there is a weight for each pair of pieces.
func (a attention) sound() bool {
	return len(a.Weights) == len(a.Target) && !slices.ContainsFunc(a.Weights, func(row []float32) bool { return len(row) != len(a.Source) })
}
