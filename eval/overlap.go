package eval

import (
	"fmt"
	"runtime"
	"slices"

	"github.com/tolk-mt/tolk/internal/parallel"
)

// version ends every signature. Its number grows whenever the same text would score differently
// under the same signature.
const version = "tolk-1"

// overlap is a [Metric] that counts the n-grams which a hypothesis shares with its references: BLEU or chrF.
type overlap struct {
	name      string
	settings  string // the signature's fields from "eff" on
	lowercase bool
	refs      [][]string
	count     func(w *workspace, sides []string) Stats // sides: a hypothesis, then its references
	value     func(Stats) float64
	warnings  []string
}

func (m *overlap) Name() string { return m.name }

func (m *overlap) Signature() string {
	letterCase := "mixed"
	if m.lowercase {
		letterCase = "lc"
	}
	references := countReferences(m.refs)
	return fmt.Sprintf("nrefs:%s|case:%s|%s|version:%s", references, letterCase, m.settings, version)
}

func (m *overlap) Warnings() []string { return slices.Clone(m.warnings) }

func (m *overlap) Value(s Stats) float64 { return m.value(s) }

func (m *overlap) Lines(hyps []string) ([]Stats, error) {
	if err := checkLineCounts(Text{"the translation", hyps}, Text{"the reference", m.refs[0]}); err != nil {
		return nil, err
	}
	lines := make([]Stats, len(hyps))
	inParallel(len(hyps), func() func(int) {
		w := newWorkspace(1 + len(m.refs))
		sides := make([]string, 1+len(m.refs))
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
