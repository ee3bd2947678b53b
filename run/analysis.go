package run

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/tolk-mt/tolk/data"
	"github.com/tolk-mt/tolk/eval"
	"github.com/tolk-mt/tolk/lang"
	"github.com/tolk-mt/tolk/run/folder"
	"github.com/tolk-mt/tolk/train"
	"github.com/tolk-mt/tolk/translate"
	"github.com/tolk-mt/tolk/translate/system"
)

const (
	// exampleCount is how many of the best lines are kept, and of the worst.
	exampleCount = 4
	// longestExample is in characters.
	longestExample = 600
	attentionMaps  = 2
	// A heat map is legible for a source of about this many bytes, and is cut off at mappedSubwords.
	mappedBytes    = 50
	mappedSubwords = 60
	// bootstrapSeed is the default of tolk score, which so gives the same intervals.
	bootstrapSeed = 1
)

// writeAnalysis analyses some scored tests or, without any, the dev sets.
func (t *tester) writeAnalysis(ctx context.Context, scored []train.Scored) (err error) {
	a := folder.Analysis{Dev: len(scored) == 0}
	if a.Dev {
		scored, err = t.scorer.Score(ctx, t.translator, t.dev, greedy)
		if err != nil {
			return err
		}
	}
	for _, result := range scored {
		set, ranked, err := analyseSet(result, t.scorer.Settings)
		if err != nil {
			return err
		}
		a.Sets = append(a.Sets, set)
		wantsMap := result.Route == lang.Direct && len(a.Attention) < attentionMaps
		if !wantsMap || len(ranked) == 0 {
			continue
		}
		attention, err := attend(ctx, t.translator.Translator, result.Set, ranked)
		if err != nil {
			return err
		}
		a.Attention = append(a.Attention, attention...)
	}
	return t.folder.WriteJSON(folder.AnalysisFile, a)
}

// analyseSet also returns the lines that are not blank, best first.
func analyseSet(result train.Scored, s eval.Settings) (a folder.SetAnalysis, ranked []folder.Example, err error) {
	set := result.Set
	a.AnalysedSet = folder.AnalysedSet{Name: set.Name, Direction: set.Direction, Route: result.Route}
	a.SHA256 = folder.Hash(fmt.Appendf(nil, "%q %q", set.Sources, set.References))
	references := [][]string{set.References}
	metrics, err := s.New(eval.Set{Language: set.Direction.To, Sources: set.Sources, References: references})
	if err != nil {
		return a, nil, err
	}
	for _, metric := range metrics {
		lines, err := metric.Value.Lines(result.Translations)
		if err != nil {
			return a, nil, err
		}
		estimate := eval.Bootstrap(metric.Value, [][]eval.Stats{lines}, bootstrapSeed)[0]
		a.Intervals.Set(metric.Key, *estimate.Interval)
	}
	ranked, err = rankLines(result, s.Lowercase)
	best := min(exampleCount, (len(ranked)+1)/2)
	a.Best = ranked[:best]
	a.Worst = slices.Clone(ranked[max(best, len(ranked)-exampleCount):])
	slices.Reverse(a.Worst)
	return a, ranked, err
}

// rankLines goes by chrF, which suits single lines. Of equal lines, a longer one says more.
func rankLines(result train.Scored, lowercase bool) ([]folder.Example, error) {
	set := result.Set
	chrf, err := eval.NewChrF([][]string{set.References}, eval.ChrFOptions{Lowercase: lowercase})
	if err != nil {
		return nil, err
	}
	lines, err := chrf.Lines(result.Translations)
	if err != nil {
		return nil, err
	}
	var ranked []folder.Example
	for i, stats := range lines {
		if isBlank(set.Sources[i]) || isBlank(set.References[i]) {
			continue
		}
		ranked = append(ranked, folder.Example{
			Line:        i + 1,
			ChrF:        chrf.Value(stats),
			Source:      shorten(set.Sources[i]),
			Translation: shorten(result.Translations[i]),
			Reference:   shorten(set.References[i]),
		})
	}
	slices.SortStableFunc(ranked, func(a, b folder.Example) int {
		return cmp.Or(cmp.Compare(b.ChrF, a.ChrF), len(b.Source)-len(a.Source))
	})
	return ranked, nil
}

func shorten(text string) string {
	if runes := []rune(text); len(runes) > longestExample {
		return string(runes[:longestExample]) + "…"
	}
	return text
}

// attend maps the line of the most legible length among the better tenth. It returns one map or none.
func attend(ctx context.Context, t *translate.Translator, set data.Set, ranked []folder.Example) (
	[]folder.Attention, error,
) {
	if !t.Describe().Can(system.Align) {
		return nil, nil
	}
	misfit := func(e folder.Example) int { return max(len(e.Source)-mappedBytes, mappedBytes-len(e.Source)) }
	line := slices.MinFunc(ranked[:len(ranked)/10+1], func(a, b folder.Example) int { return misfit(a) - misfit(b) })
	search := translate.Options{From: set.Direction.From, To: set.Direction.To, Alignments: true}
	lists, err := t.NBest(ctx, []string{line.Source}, 1, search)
	if err != nil || len(lists[0][0].Attention) == 0 {
		return nil, err
	}
	first := lists[0][0].Attention[0]
	a := folder.Attention{Name: set.Name, Direction: set.Direction, Line: line.Line}
	a.Source, a.Target = mapped(first.Source), mapped(first.Target)
	for _, row := range mapped(first.Weights) {
		a.Weights = append(a.Weights, mapped(row))
	}
	return []folder.Attention{a}, nil
}

func mapped[T any](subwords []T) []T { return subwords[:min(len(subwords), mappedSubwords)] }
