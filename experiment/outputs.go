package experiment

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/tolk-mt/tolk/data"
	"github.com/tolk-mt/tolk/internal/textio"
	"github.com/tolk-mt/tolk/lang"
	"github.com/tolk-mt/tolk/run"
	"github.com/tolk-mt/tolk/run/folder"
	"github.com/tolk-mt/tolk/translate"
)

// output is a test set as one seed of a row translated it.
type output struct {
	data.Set
	lines []string
	// wrongLanguage is nil where it was not measured.
	wrongLanguage *float64
}

// gatherer finds the translations of finished runs, and makes those of chains.
type gatherer struct {
	*runner
	sets map[string][]data.Set // by run folder
}

// newGatherer reads the test sets of all runs, and refuses held-out ones that differ.
func (r *runner) newGatherer(ctx context.Context) (*gatherer, error) {
	g := &gatherer{r, map[string][]data.Set{}}
	var seen testSets
	for _, j := range r.jobs() {
		sets, err := run.TestSets(ctx, j.Folder, j.data())
		if err != nil {
			return nil, fmt.Errorf("%s: %w", j, err)
		}
		err = seen.add(j, sets)
		if err != nil {
			return nil, err
		}
		g.sets[j.Folder] = sets
	}
	return g, nil
}

// outputs returns a source's translation of each test set in its direction, for the seed at that place in the list.
func (g *gatherer) outputs(ctx context.Context, r row, s source, seed int) ([]output, error) {
	if s.second != nil {
		return g.chainOutputs(ctx, s, r.Pivot, seed)
	}
	dir := s.first.Runs[seed].Folder
	var outputs []output
	for _, set := range g.sets[dir] {
		if set.Direction != s.direction {
			continue
		}
		out, err := g.storedOutput(dir, r, set)
		if err != nil {
			return nil, err
		}
		outputs = append(outputs, out)
	}
	return outputs, nil
}

// storedOutput reads the translation that a run made of a test set by a row's route.
func (g *gatherer) storedOutput(dir string, r row, set data.Set) (output, error) {
	const remedy = "delete that run's results.json, and the same command scores it again"
	withdrew := len(g.withdrawn(dir)) > 0
	routes := g.scoredRoutes(dir, set.Direction)
	if withdrew && len(routes) == 0 {
		return output{}, errWithdrawn
	}
	route := r.Route
	hadRounds := len(g.results[dir].Rounds) > 0
	if hadRounds && !slices.Contains(routes, route) {
		var err error
		route, err = g.ownRoute(dir, r, set.Direction)
		if err != nil {
			return output{}, err
		}
	}

	for _, score := range g.results[dir].Tests {
		if score.Name != set.Name || score.Direction != set.Direction || score.Route != route {
			continue
		}
		lines, err := readTranslation(filepath.Join(dir, folder.TranslationFile(score)), set)
		if err != nil {
			return output{}, fmt.Errorf("%w; %s", err, remedy)
		}
		return output{set, lines, score.WrongLanguage}, nil
	}
	if withdrew {
		return output{}, errWithdrawn
	}
	return output{}, fmt.Errorf("%s has no score for %s %s; %s", dir, set.Name, set.Direction, remedy)
}

// scoredRoutes returns those by which a run was tested in a direction.
func (g *gatherer) scoredRoutes(dir string, d lang.Direction) []lang.Route {
	var routes []lang.Route
	for _, score := range g.results[dir].Tests {
		if score.Direction == d {
			routes = append(routes, score.Route)
		}
	}
	return routes
}

// errWithdrawn says that a fine-tuned model lacks a direction that it was meant to have.
var errWithdrawn = errors.New("a model did not learn it, or forgot it")

func (g *gatherer) withdrawn(dir string) []lang.Direction {
	return slices.Concat(g.results[dir].Unlearned, g.results[dir].Forgotten)
}

// ownRoute is the choice of a kept model, to which back-translation did not give the row's route.
func (g *gatherer) ownRoute(dir string, r row, d lang.Direction) (lang.Route, error) {
	translator, err := g.OpenModels(dir)
	if err != nil {
		return "", err
	}
	route, err := translator.Route(translate.Options{From: d.From, To: d.To})
	if err == nil {
		g.Progress.Printf("%s kept a model without synthetic pairs for %s, so the row %s shows its %s route",
			dir, d, r.Name, route.Kind)
	}
	return route.Kind, errors.Join(err, translator.Close())
}

func readTranslation(path string, set data.Set) ([]string, error) {
	lines, err := textio.ReadLines(path)
	if err == nil && len(lines) != len(set.Sources) {
		err = fmt.Errorf("%s has %d lines, not %d", path, len(lines), len(set.Sources))
	}
	return lines, err
}
