package experiment

import (
	"io/fs"
	"math"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tolk-mt/tolk/eval"
	"github.com/tolk-mt/tolk/lang"
	"github.com/tolk-mt/tolk/run/folder"
	"github.com/tolk-mt/tolk/run/report/layout"
	"github.com/tolk-mt/tolk/train"
)

// rosterOfVersion1 works out the roster of a folder that has none. It is empty for a new experiment.
func rosterOfVersion1(dir string) *roster {
	r := &roster{Version: rosterVersion, Written: map[string]string{}}
	variants, seeds := map[string]bool{}, map[uint64]bool{}
	folders, _ := fs.Glob(os.DirFS(dir), "*/seed-*") // the pattern is valid
	for _, name := range folders {
		seed, notSeed := strconv.ParseUint(strings.TrimPrefix(path.Base(name), "seed-"), 10, 64)
		if notSeed == nil && folder.Status(filepath.Join(dir, name)) != folder.New {
			r.Runs = append(r.Runs, member{Variant: path.Dir(name), Seed: seed})
			variants[path.Dir(name)], seeds[seed] = true, true
		}
	}
	r.unnamed = max(expectedOnPage(dir), len(variants)*len(seeds)) - len(r.Runs)

	r.Comparison = comparisonName + ".json"
	c, err := readComparison(filepath.Join(dir, r.Comparison))
	if err != nil || c == nil {
		return r
	}
	files, _ := c.files() // what was read from JSON can be written as it
	for extension, content := range files {
		r.Written[comparisonName+extension] = hashOf([]byte(content))
	}
	if len(c.Seeds) == len(seeds) && c.fitsRuns(dir) {
		r.Compared = r.digest(dir)
	}
	return r
}

var finishedRuns = regexp.MustCompile(`>Finished runs: \d+ of (\d{1,4})\.`)

// expectedOnPage returns the number of runs, which version 1 kept nowhere but in its page; or 0.
func expectedOnPage(dir string) int {
	page, _ := os.ReadFile(filepath.Join(dir, layout.FileName)) // it may be gone
	match := finishedRuns.FindSubmatch(page)
	if match == nil {
		return 0
	}
	expected, _ := strconv.Atoi(string(match[1]))
	return expected
}

// fitsRuns reports whether the runs still have the comparison's scores, and its seeds had one test set.
func (c *Comparison) fitsRuns(dir string) bool {
	for _, t := range c.Tests {
		for _, s := range t.Systems {
			for i, seed := range c.Seeds {
				scores, ok := scoresOfVersion1(dir, s.Variants, seed, len(c.Seeds) > 1)
				if !ok {
					return false
				}
				if s.Route == lang.Direct && !s.hasScores(i, scores) {
					return false
				}
			}
		}
	}
	return true
}

func scoresOfVersion1(dir string, variants []string, seed uint64, severalSeeds bool) (scores train.Scores, ok bool) {
	for _, variant := range variants {
		record, err := folder.Read(member{Variant: variant, Seed: seed}.folder(dir))
		if err != nil {
			return nil, false
		}
		if severalSeeds && record.Manifest.SeedDrewTests() {
			return nil, false
		}
		scores = append(scores, record.TestScores()...)
	}
	return scores, true
}

// hasScores reports whether each cell's score for the seed at that place is one of these.
func (s *System) hasScores(seed int, scores train.Scores) bool {
	for _, cell := range s.Cells {
		bySeed := cell.Scores.Of(eval.KeyChrF).BySeed
		same := func(score train.SetScore) bool {
			return score.Direction == cell.Direction && math.Abs(score.Value(eval.KeyChrF)-bySeed[seed]) < 1e-9
		}
		if seed >= len(bySeed) || !slices.ContainsFunc(scores, same) {
			return false
		}
	}
	return true
}
