package experiment

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tolk-mt/tolk/data"
	"github.com/tolk-mt/tolk/internal/atomicfile"
	"github.com/tolk-mt/tolk/internal/textio"
	"github.com/tolk-mt/tolk/lang"
	"github.com/tolk-mt/tolk/model"
	"github.com/tolk-mt/tolk/run"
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
		sets, err := run.TestSets(ctx, j.Options)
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
	current := s.first.Runs[seed]
	var outputs []output
	for _, set := range g.sets[current.Folder] {
		if set.Direction != s.direction {
			continue
		}
		tests := g.results[current.Folder].Tests
		withdrew := len(g.withdrawn(current.Folder)) > 0
		if withdrew && !slices.ContainsFunc(tests, func(t run.SetScore) bool { return t.Direction == set.Direction }) {
			return nil, errWithdrawn
		}
		route, err := g.route(current.Folder, r, set.Direction)
		if err != nil {
			return nil, err
		}
		i := slices.IndexFunc(tests, func(t run.SetScore) bool {
			return t.Name == set.Name && t.Direction == set.Direction && t.Route == route
		})
		if i < 0 && withdrew {
			return nil, errWithdrawn
		}
		var lines []string
		err = fmt.Errorf("%s has no score for %s %s", current.Folder, set.Name, set.Direction)
		if i >= 0 {
			lines, err = readTranslation(filepath.Join(current.Folder, tests[i].TranslationFile()), set)
		}
		if err != nil {
			return nil, fmt.Errorf("%w; delete that run's results.json, and the same command scores it again", err)
		}
		outputs = append(outputs, output{set, lines, tests[i].WrongLanguage})
	}
	return outputs, nil
}

// errWithdrawn says that a fine-tuned model lacks a direction that it was meant to have.
var errWithdrawn = errors.New("a model did not learn it, or forgot it")

func (g *gatherer) withdrawn(current string) []lang.Direction {
	return slices.Concat(g.results[current].Unlearned, g.results[current].Forgotten)
}

func (g *gatherer) lacks(current, from, to string) bool {
	return slices.ContainsFunc(g.withdrawn(current), func(d lang.Direction) bool {
		return sameLanguages(d, lang.Direction{From: from, To: to})
	})
}

// route is the row's, unless back-translation did not give the kept model that route. It is then the model's own choice.
func (g *gatherer) route(current string, r row, d lang.Direction) (lang.Route, error) {
	results := g.results[current]
	if len(results.Rounds) == 0 || slices.ContainsFunc(results.Tests, func(t run.SetScore) bool { return t.Direction == d && t.Route == r.Route }) {
		return r.Route, nil
	}
	translator, err := g.OpenModels(current)
	if err != nil {
		return "", err
	}
	route, err := translator.Route(translate.Options{From: d.From, To: d.To})
	if err == nil {
		g.Progress.Printf("%s kept a model without synthetic pairs for %s, so the row %s shows its %s route", current, d, r.Name, route.Kind)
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

// testFiles names the test sets of a chain, which are those of its first variant.
func (s source) testFiles(seed int) data.Options {
	return s.first.Runs[seed].Data.TestFiles([]lang.Direction{s.direction})
}

// chainOutputs keeps each translation under a hash of the two models and the text, so that it is made once.
func (g *gatherer) chainOutputs(ctx context.Context, s source, pivot string, seed int) ([]output, error) {
	files := s.testFiles(seed)
	files.Pinned.Files = &g.pins.files
	sets, err := data.TestSets(ctx, files)
	if err != nil {
		return nil, err
	}
	first, second := s.first.Runs[seed], s.second.Runs[seed]
	if g.lacks(first.Folder, s.direction.From, pivot) || g.lacks(second.Folder, pivot, s.direction.To) {
		return nil, errWithdrawn
	}
	models, err := hashModels(first.Folder, second.Folder)
	if err != nil {
		return nil, err
	}
	var outputs []output
	for _, set := range sets {
		key := sha256.Sum256(fmt.Appendf(nil, "%x %q %q", models, pivot, set.Sources))
		name := fmt.Sprintf("%s.%s-%s.%.6x.txt", set.Name, set.Direction.From, set.Direction.To, key)
		path := filepath.Join(g.Folder, pivotsFolder, seedFolder(first.Seed), name)
		lines, err := readTranslation(path, set)
		if err != nil {
			g.Progress.Printf("translating %s %s through %s and %s, seed %d", set.Name, set.Direction, s.first.Name, s.second.Name, first.Seed)
			if lines, err = g.translateChain(ctx, first.Folder, second.Folder, pivot, set); err != nil {
				return nil, err
			}
			if err := writeLines(path, lines); err != nil {
				return nil, err
			}
		}
		outputs = append(outputs, output{Set: set, lines: lines})
	}
	return outputs, nil
}

func hashModels(runs ...string) ([]byte, error) {
	hash := sha256.New()
	for _, current := range runs {
		for _, name := range []string{model.ConfigFile, model.WeightsFile} {
			content, err := os.ReadFile(filepath.Join(translate.ModelDir(current), name))
			if err != nil {
				return nil, err
			}
			hash.Write(content)
		}
	}
	return hash.Sum(nil), nil
}

func (g *gatherer) translateChain(ctx context.Context, first, second, pivot string, set data.Set) (lines []string, err error) {
	var chain translate.Chain
	if chain.First, err = g.OpenModels(first); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, chain.First.Close()) }()
	if chain.Second, err = g.OpenModels(second); err != nil {
		return nil, err
	}
	lines, err = chain.Translate(ctx, set.Sources, translate.Options{From: set.Direction.From, To: set.Direction.To, Pivot: pivot})
	return lines, errors.Join(err, chain.Second.Close())
}

func writeLines(path string, lines []string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return atomicfile.WriteBytes(path, []byte(strings.Join(lines, "\n")+"\n"))
}
