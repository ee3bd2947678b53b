package run

import (
	"context"
	"io"
	"path/filepath"
	"slices"

	"github.com/tolk-mt/tolk/internal/textio"
	"github.com/tolk-mt/tolk/lang"
	"github.com/tolk-mt/tolk/langid"
	"github.com/tolk-mt/tolk/model"
	"github.com/tolk-mt/tolk/translate"
)

// routesOf returns search once for each route on which a direction is scored.
func routesOf(m *model.Model, d lang.Direction, search translate.Options) []translate.Options {
	search.From, search.To = d.From, d.To
	if slices.Contains(m.Directions, d) {
		return []translate.Options{search}
	}
	zeroShot, pivot := search, search
	zeroShot.ZeroShot, pivot.Pivot = true, lang.PivotFor(m.Directions, d)
	if pivot.Pivot == "" {
		return []translate.Options{zeroShot}
	}
	return []translate.Options{zeroShot, pivot}
}

// chooseRoutes scores the dev sets of untrained directions, greedily as validation does, and saves
// the better route of each with the model.
func (r *run) chooseRoutes(ctx context.Context, s scorer, translator translator, m *model.Model) (Scores, error) {
	results, err := s.scoreSets(ctx, translator, r.corpus.UntrainedDev, translate.Options{Beam: 1})
	if err != nil || len(results) == 0 {
		return nil, err
	}
	scores, routed := s.report(results), m.With(m.Weights)
	routed.Routes = betterRoutes(scores, r.Select.Metric)
	return scores, r.folder.saveModel(routed)
}

// betterRoutes goes by BLEU if that is the metric, and otherwise by chrF. The pivot wins a tie.
func betterRoutes(scores Scores, metric string) []model.Route {
	var routes []model.Route
	lead := map[lang.Direction]float64{} // of the pivot, summed over sets
	for _, s := range scores {
		if s.Route == lang.Direct { // a direction that fine-tuning left out
			continue
		}
		score := s.ChrF
		if metric == "bleu" {
			score = s.BLEU
		}
		if s.Route == lang.ZeroShot {
			lead[s.Direction] -= score
			continue
		}
		lead[s.Direction] += score
		if route := (model.Route{Direction: s.Direction, Kind: lang.Pivot, Pivot: s.Pivot}); !slices.Contains(routes, route) {
			routes = append(routes, route)
		}
	}
	for i, route := range routes {
		if lead[route.Direction] < 0 {
			routes[i] = model.Route{Direction: route.Direction, Kind: lang.ZeroShot}
		}
	}
	return routes
}

// identifier tells apart the languages of the corpus and of the base.
func (r *run) identifier() *langid.Identifier {
	return langid.Merge(r.corpus.LearnIdentifier(), r.BaseIdentifier)
}

// learnIdentifier saves an identifier beside the model. It returns it only if the model writes
// several languages, and so can write the wrong one.
func (r *run) learnIdentifier() (*langid.Identifier, error) {
	identifier := r.identifier()
	err := r.folder.write(filepath.Join(modelFolder, langid.FileName), func(w io.Writer) error {
		return textio.NewJSONEncoder(w, "").Encode(identifier)
	})
	if !r.corpus.Tagged {
		return nil, err
	}
	return identifier, err
}
