package run

import (
	"context"
	"slices"
	"strings"

	"github.com/tolk-mt/tolk/data"
	"github.com/tolk-mt/tolk/run/folder"
	"github.com/tolk-mt/tolk/translate"
)

const (
	sampleCount = 3
	// longestSample is in bytes.
	longestSample = 300
)

// samples translates a few lines of the first set in a trained direction, then one of the first that needs a pivot.
func samples(ctx context.Context, translator *translate.Translator, sets []data.Set) ([]folder.Sample, error) {
	var direct, pivoted []folder.Sample
	for _, set := range sets {
		for _, route := range translator.Routes(translate.Options{From: set.Direction.From, To: set.Direction.To}) {
			isDirect := route.Pivot == "" && !route.ZeroShot
			if isDirect && len(direct) == 0 {
				direct = printable(set, "", sampleCount)
			}
			if route.Pivot != "" && len(pivoted) == 0 {
				pivoted = printable(set, route.Pivot, 1)
			}
		}
	}
	chosen := []folder.Sample{}
	for _, s := range slices.Concat(direct, pivoted) {
		route := translate.Options{From: s.Direction.From, To: s.Direction.To, Pivot: s.Pivot}
		translations, err := translator.Translate(ctx, []string{s.Source}, route)
		if err != nil {
			return nil, err
		}
		s.Translation = translations[0]
		chosen = append(chosen, s)
	}
	return chosen, nil
}

// printable returns the first lines of a set that are fit to print, untranslated.
func printable(set data.Set, pivot string, count int) []folder.Sample {
	var lines []folder.Sample
	for i, source := range set.Sources {
		if len(lines) == count {
			break
		}
		if !isBlank(source) && len(source) <= longestSample {
			lines = append(lines, folder.Sample{
				Direction: set.Direction, Pivot: pivot, Source: source, Reference: set.References[i],
			})
		}
	}
	return lines
}

func isBlank(text string) bool { return strings.TrimSpace(text) == "" }
