package data

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tolk-mt/tolk/data/internal/lists"
	"github.com/tolk-mt/tolk/data/read"
	"github.com/tolk-mt/tolk/lang"
)

// checkAndName returns the corpora, each with a name of its own.
func checkAndName(role string, corpora []Corpus) ([]Corpus, error) {
	corpora = slices.Clone(corpora)
	taken := map[string]bool{}
	served := map[string][]lang.Direction{} // by the dev or test files of each name
	for i, c := range corpora {
		if err := c.check(role); err != nil {
			return nil, entryError(role, i+1, err)
		}
		// The files of several language pairs may make up one dev or test set.
		overlaps := len(lists.Intersect(served[c.Name], c.offered())) > 0
		extends := len(served[c.Name]) > 0 && !c.isHoldout() && !overlaps
		if c.Name != "" && taken[c.Name] && !extends {
			err := fmt.Errorf("data.%s has two entries named %s; rename one", role, c.Name)
			return nil, &OptionError{Key: "data." + role, Err: err}
		}
		if (role == roleDev || role == roleTest) && !c.isHoldout() {
			served[c.Name] = append(served[c.Name], c.offered()...)
		}
		taken[c.Name] = true
	}
	for i := range corpora {
		if c := &corpora[i]; c.Name == "" {
			c.Name = takeName(cmp.Or(c.stem(), role), taken)
		}
	}
	return corpora, nil
}

// takeName returns the first of stem, stem-2 and so on that is free, and marks it as taken.
func takeName(stem string, taken map[string]bool) string {
	name := stem
	for n := 2; taken[name]; n++ {
		name = fmt.Sprintf("%s-%d", stem, n)
	}
	taken[name] = true
	return name
}

// stem is "news" for "corpora/news.{lang}.txt.gz".
func (c Corpus) stem() string {
	if c.isHoldout() {
		return c.Corpus
	}
	name := read.Stem(c.Path)
	if c.Path == "" {
		name = strings.TrimSuffix(read.Stem(c.Paths[0]), "."+c.writtenCodes()[0])
	}
	const separators = "._-"
	before, after, _ := strings.Cut(name, read.Placeholder)
	name = strings.TrimRight(before, separators) + strings.ReplaceAll(after, read.Placeholder, "")
	return strings.Trim(name, separators)
}
