package data

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tolk-mt/tolk/data/internal/formats"
	"github.com/tolk-mt/tolk/lang"
)

// checkAndName returns the corpora, each with a name of its own.
func checkAndName(role string, corpora []Corpus) ([]Corpus, error) {
	corpora = slices.Clone(corpora)
	taken := map[string]bool{}
	served := map[string][]lang.Direction{} // by the dev or test files of each name
	for i, c := range corpora {
		if err := c.check(role); err != nil {
			return nil, fmt.Errorf("data.%s, entry %d: %w", role, i+1, err)
		}
		// The files of several language pairs may make up one dev or test set.
		extends := len(served[c.Name]) > 0 && !c.isHoldout() && len(intersect(served[c.Name], c.offered())) == 0
		if c.Name != "" && taken[c.Name] && !extends {
			return nil, fmt.Errorf("data.%s has two entries named %s; rename one", role, c.Name)
		}
		if (role == roleDev || role == roleTest) && !c.isHoldout() {
			served[c.Name] = append(served[c.Name], c.offered()...)
		}
		taken[c.Name] = true
	}
	for i := range corpora {
		c := &corpora[i]
		if c.Name != "" {
			continue
		}
		stem := cmp.Or(c.stem(), role)
		c.Name = stem
		for n := 2; taken[c.Name]; n++ {
			c.Name = fmt.Sprintf("%s-%d", stem, n)
		}
		taken[c.Name] = true
	}
	return corpora, nil
}

// stem is "news" for "corpora/news.{lang}.txt.gz".
func (c Corpus) stem() string {
	if c.isHoldout() {
		return c.Corpus
	}
	name := c.Path
	if name == "" {
		name = c.Paths[0]
	}
	name = path.Base(filepath.ToSlash(RedactURL(name)))
	name = strings.Map(func(r rune) rune {
		if isPattern(string(r)) || r == ']' {
			return -1
		}
		return r
	}, formats.TrimEndings(name))
	if c.Path == "" {
		name = strings.TrimSuffix(name, "."+c.writtenCodes()[0])
	}
	before, after, _ := strings.Cut(name, languagePlaceholder)
	const separators = "._-"
	return strings.Trim(strings.TrimRight(before, separators)+strings.ReplaceAll(after, languagePlaceholder, ""), separators)
}
