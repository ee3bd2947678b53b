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
	"github.com/tolk-mt/tolk/lang"
	"github.com/tolk-mt/tolk/model"
	"github.com/tolk-mt/tolk/translate"
)

// testFiles names the test sets of a chain, which are those of its first variant.
func (s source) testFiles(seed int) data.Options {
	return s.first.Runs[seed].given.Data.TestFiles([]lang.Direction{s.direction})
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
			g.Progress.Printf("translating %s %s through %s and %s, seed %d",
				set.Name, set.Direction, s.first.Name, s.second.Name, first.Seed)
			lines, err = g.translateChain(ctx, first.Folder, second.Folder, pivot, set)
			if err != nil {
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

func (g *gatherer) lacks(dir, from, to string) bool {
	return slices.ContainsFunc(g.withdrawn(dir), func(d lang.Direction) bool {
		return sameLanguages(d, lang.Direction{From: from, To: to})
	})
}

func hashModels(runs ...string) ([]byte, error) {
	hash := sha256.New()
	for _, dir := range runs {
		for _, name := range []string{model.ConfigFile, model.WeightsFile} {
			content, err := os.ReadFile(filepath.Join(translate.ModelDir(dir), name))
			if err != nil {
				return nil, err
			}
			hash.Write(content)
		}
	}
	return hash.Sum(nil), nil
}

func (g *gatherer) translateChain(
	ctx context.Context, first, second, pivot string, set data.Set,
) (lines []string, err error) {
	var chain translate.Chain
	chain.First, err = g.OpenModels(first)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, chain.First.Close()) }()
	chain.Second, err = g.OpenModels(second)
	if err != nil {
		return nil, err
	}
	through := translate.Options{From: set.Direction.From, To: set.Direction.To, Pivot: pivot}
	lines, err = chain.Translate(ctx, set.Sources, through)
	return lines, errors.Join(err, chain.Second.Close())
}

func writeLines(path string, lines []string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return atomicfile.WriteBytes(path, []byte(strings.Join(lines, "\n")+"\n"))
}
