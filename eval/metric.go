// Package eval scores translations with BLEU and chrF, and tests whether two systems differ.
//
// Scores run from 0 to 100 and equal sacreBLEU 2.6's under the settings named in their signature.
// Hypotheses and references are plain, detokenised text. References are indexed refs[r][line]. A blank
// one is missing where the line has another, and otherwise a sentence without words. Results do not
// depend on the number of threads.
//
// [BLEU] and [ChrF] score one system, a [Metric] also gives the counts of each line, and [Compare]
// ranks several systems.
package eval

import (
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/tolk-mt/tolk/internal/parallel"
)

// version ends every signature. Its number grows whenever the same text would score differently
// under the same signature.
const version = "tolk-1"

// Score is a metric's value, with the settings that are needed to repeat it.
type Score struct {
	Score     float64 `json:"score"`
	Signature string  `json:"signature"`
}

// Counts holds how many n-grams of one order the hypothesis has, the reference has, and both share.
type Counts struct{ Hypothesis, Reference, Matched int64 }

// Stats is all that a metric needs to know of a line or, summed, of any set of lines. BLEU fills
// four entries with word 1- to 4-grams; chrF six with characters, and chrF++ two more with words.
type Stats [charOrder + maxWordOrder]Counts

// Add adds other to s.
func (s *Stats) Add(other *Stats) {
	for n := range s {
		s[n].Hypothesis += other[n].Hypothesis
		s[n].Reference += other[n].Reference
		s[n].Matched += other[n].Matched
	}
}

// Sum returns the statistics of all the lines together.
func Sum(lines []Stats) Stats {
	var total Stats
	for i := range lines {
		total.Add(&lines[i])
	}
	return total
}

// Metric is BLEU or chrF against fixed references. It is safe for concurrent use.
type Metric struct {
	name      string
	settings  string // the signature's fields from "eff" on
	lowercase bool
	refs      [][]string
	count     func(w *workspace, sides []string) Stats // sides: a hypothesis, then its references
	value     func(Stats) float64
	warnings  []string
}

// Name returns "BLEU", "chrF", "chrF+" or "chrF++".
func (m *Metric) Name() string { return m.name }

// Signature returns the settings in sacreBLEU's notation.
func (m *Metric) Signature() string { return m.signature("") }

// signature places the fields of a resampling, each ending in a bar, where sacreBLEU has them.
func (m *Metric) signature(resampling string) string {
	letterCase := "mixed"
	if m.lowercase {
		letterCase = "lc"
	}
	references := countReferences(m.refs)
	return fmt.Sprintf("nrefs:%s|%scase:%s|%s|version:%s", references, resampling, letterCase, m.settings, version)
}

// Warnings names the reasons to distrust any score against these references, or not to compare it with sacreBLEU's.
func (m *Metric) Warnings() []string { return slices.Clone(m.warnings) }

// Value returns the score of one line's statistics, or of a sum of them.
func (m *Metric) Value(s Stats) float64 { return m.value(s) }

// Score returns the score of a whole test set.
func (m *Metric) Score(hyps []string) (Score, error) {
	lines, err := m.Lines(hyps)
	if err != nil {
		return Score{}, err
	}
	return Score{m.Value(Sum(lines)), m.Signature()}, nil
}

// Lines returns the statistics of each hypothesis against the references of its line.
func (m *Metric) Lines(hyps []string) ([]Stats, error) {
	if err := checkLineCounts(Text{"the translation", hyps}, Text{"the reference", m.refs[0]}); err != nil {
		return nil, err
	}
	lines := make([]Stats, len(hyps))
	inParallel(len(hyps), func() func(int) {
		w, sides := newWorkspace(1+len(m.refs)), make([]string, 1+len(m.refs))
		return func(line int) {
			sides = appendReferences(append(sides[:0], hyps[line]), m.refs, line)
			w.sides = w.sides[:len(sides)]
			if m.lowercase {
				for i, text := range sides {
					sides[i] = w.lower.String(text)
				}
			}
			lines[line] = m.count(w, sides)
		}
	})
	return lines, nil
}

func checkLineCounts(a, b Text) error {
	if len(a.Lines) == len(b.Lines) {
		return nil
	}
	noun, remedy := "lines", "both need one line for each source sentence"
	if len(a.Lines) == 1 {
		noun = "line"
	}
	for _, text := range []Text{a, b} {
		extra := text.Lines[min(len(a.Lines), len(b.Lines)):]
		if len(extra) > 0 && strings.TrimSpace(strings.Join(extra, "")) == "" {
			remedy += ", so check the blank lines at the end of " + text.Name
		}
	}
	return fmt.Errorf("%s has %d %s but %s has %d; %s", a.Name, len(a.Lines), noun, b.Name, len(b.Lines), remedy)
}

// inParallel does jobs 0 to n-1 on all cores. Each goroutine gets its own function from newWorker.
func inParallel(n int, newWorker func() func(job int)) {
	const chunk = 16
	workers := make([]func(int), runtime.GOMAXPROCS(0))
	parallel.Each((n+chunk-1)/chunk, len(workers), func(worker, i int) {
		if workers[worker] == nil {
			workers[worker] = newWorker()
		}
		for job := i * chunk; job < min((i+1)*chunk, n); job++ {
			workers[worker](job)
		}
	})
}
