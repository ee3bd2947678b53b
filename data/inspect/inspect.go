// Package inspect finds faults of a corpus that no single pair shows: sides that are swapped or out of
// step, letters with two spellings, HTML entities, and training text that is tokenised unlike its dev set.
//
// Each check returns a [Warning] for what it finds, which says where the fault is and what mends it.
// None changes or drops any text.
package inspect

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tolk-mt/tolk/data/internal/lists"
	"github.com/tolk-mt/tolk/data/read"
	"github.com/tolk-mt/tolk/lang"
)

// Warning is something that looks wrong with the text.
type Warning struct {
	// Kind is "few_kept", "entities", "unlike_dev", "misaligned", "swapped" or "look_alike".
	Kind    string `json:"kind"`
	Message string `json:"message"`
	// Place is where two sides get out of step.
	*read.Place
}

// Corpus names a text in warnings.
type Corpus struct {
	Name string
	// Role is its key under data: "train", "monolingual", "dev" or "test".
	Role string
}

func (c Corpus) String() string { return fmt.Sprintf("%s (data.%s)", c.Name, c.Role) }

// Sample is some lines of a corpus of human text, after the text rules.
type Sample struct {
	Corpus
	Languages []string
	// Lines holds the sentences of each language.
	Lines [][]string
}

func (s Sample) has(language string) bool { return slices.Contains(s.Languages, language) }

// in returns the lines of a language, or nil.
func (s Sample) in(language string) []string {
	if side := slices.Index(s.Languages, language); side >= 0 {
		return s.Lines[side]
	}
	return nil
}

// replaceSetting returns the YAML that has some rules before the present ones. Longer texts come
// first, since the first rule that fits is applied.
func replaceSetting(rules [][2]string, present lang.Rules) string {
	rules = slices.Clone(rules)
	slices.SortStableFunc(rules, func(a, b [2]string) int { return cmp.Compare(len(b[0]), len(a[0])) })
	var written []string
	for _, rule := range lists.Distinct(slices.Concat(rules, present.Replace)) {
		written = append(written, "["+strconv.Quote(rule[0])+", "+strconv.Quote(rule[1])+"]")
	}
	return "text: {replace: [" + strings.Join(written, ", ") + "]}"
}
