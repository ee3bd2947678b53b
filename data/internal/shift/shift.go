// Package shift finds where the two sides of a parallel text get out of step, as after a lost line.
package shift

import (
	"math"
	"math/bits"
	"slices"
)

// Shift says that from a row on, source i goes with target i + Offset, or if Unrelated with none near it.
type Shift struct {
	Row, Offset int
	Unrelated   bool

	earlier *Shift
}

// Features are what the search knows of a sentence. The zero value is no evidence.
type Features struct {
	bytes     int
	logLength float64
	// Words has a bit for each word with a known translation, which has the same bit.
	Words    [4]uint64
	HasWords bool
}

// OfLength returns the features of a sentence of which only the length is known.
func OfLength(bytes int) Features {
	return Features{bytes: bytes, logLength: math.Log(float64(max(1, bytes)))}
}

func (f *Features) sharedWords(other *Features) (count int) {
	for i, word := range f.Words {
		count += bits.OnesCount64(word & other.Words[i])
	}
	return count
}

// The search has a state for each offset, and one for sides that are unrelated.
const (
	maxOffset = 20
	offsets   = 2*maxOffset + 1
	unrelated = offsets
	states    = offsets + 1
)

// Evidence is in nats: the log of how much likelier two sentences are as translations than by chance.
const (
	// shiftCost is the evidence that a change of offset needs.
	shiftCost = 25
	// leastEvidence is the most that one odd pair counts against an offset, and mostWordEvidence the
	// most that its words count for it.
	leastEvidence, mostWordEvidence = -2.5, 4
	wordEvidence                    = 0.8
	// unrelatedEvidence makes sides that say nothing either way count as aligned.
	unrelatedEvidence = -0.1
)

// Find returns where the offset between two sides changes, on the likeliest path through
// (row, offset). It takes time in proportion to the rows, and memory to the shifts.
func Find(rows [2]int, at func(side, row int) Features) []Shift {
	model, search := newLengthModel(rows, at), newViterbi()
	window := make([]Features, offsets, 1024) // the targets around the row
	var evidence [states]float64
	evidence[unrelated] = unrelatedEvidence
	for row := -maxOffset; row < rows[0]; row++ {
		window = append(window[1:], Features{})
		if row+maxOffset < rows[1] {
			window[offsets-1] = at(1, row+maxOffset)
		}
		if row >= 0 {
			model.weigh(at(0, row), window, evidence[:offsets])
			search.advance(row, &evidence)
		}
	}
	return search.shifts()
}

type viterbi struct {
	scores [states]float64
	paths  [states]Shift // the last shift of the best path into each state
	best   int
	// branch is a lasting copy of paths[best], which the paths that leave it point to.
	branch *Shift
}

func newViterbi() *viterbi {
	v := &viterbi{best: maxOffset}
	for state := range states {
		v.paths[state] = Shift{Offset: state - maxOffset, Unrelated: state == unrelated}
		v.scores[state] = -shiftCost
	}
	v.scores[v.best] = 0
	return v
}

func (v *viterbi) advance(row int, evidence *[states]float64) {
	if v.branch == nil || *v.branch != v.paths[v.best] {
		v.branch = new(v.paths[v.best])
	}
	switched := v.scores[v.best] - shiftCost
	for state := range states {
		if v.scores[state] < switched {
			v.scores[state] = switched
			v.paths[state].Row, v.paths[state].earlier = row, v.branch
		}
		v.scores[state] += evidence[state]
	}
	if top := slices.Max(v.scores[:]); top > v.scores[v.best] {
		v.best = slices.Index(v.scores[:], top)
	}
}

func (v *viterbi) shifts() (shifts []Shift) {
	for s := &v.paths[v.best]; s != nil; s = s.earlier {
		startsInStep := s.earlier == nil && s.Offset == 0
		if !startsInStep {
			shifts = append(shifts, *s)
		}
	}
	slices.Reverse(shifts)
	return shifts
}

// lengthModel holds the mean and the variance of the log of the length ratio of two sentences
// that are drawn apart. Translations have the same mean, whatever the offset between the sides.
type lengthModel struct{ mean, variance float64 }

func newLengthModel(rows [2]int, at func(side, row int) Features) (m lengthModel) {
	const sample = 10_000
	for side, count := range rows {
		var n, sum, squares float64
		for row := 0; row < count; row += 1 + count/sample {
			if f := at(side, row); f.bytes > 0 {
				n++
				sum += f.logLength
				squares += f.logLength * f.logLength
			}
		}
		mean := sum / max(1, n)
		m.mean = mean - m.mean
		m.variance += max(0, squares/max(1, n)-mean*mean)
	}
	return m
}

// weigh gives the evidence that a source translates each of the targets.
func (m lengthModel) weigh(source Features, targets []Features, evidence []float64) {
	clear(evidence)
	if source.bytes == 0 {
		return
	}
	// The ratio of a short sentence to its translation varies more (Gale and Church, 1993).
	near := 0.02 + 1/float64(source.bytes)
	far := near + m.variance
	peak, steepness := math.Log(far/near)/2, (1/near-1/far)/2
	var shared [offsets]int
	total, known := 0, 0
	for i := range targets {
		if target := &targets[i]; target.bytes > 0 {
			z := target.logLength - source.logLength - m.mean
			evidence[i] = max(leastEvidence, peak-steepness*z*z)
			shared[i] = source.sharedWords(target)
			total += shared[i]
			known++
		}
	}
	if !source.HasWords {
		return
	}
	byChance := float64(total) / float64(known)
	for i := range targets {
		if targets[i].bytes > 0 {
			evidence[i] += max(leastEvidence, min(mostWordEvidence, wordEvidence*(float64(shared[i])-byChance)))
		}
	}
}
