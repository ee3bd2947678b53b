package align

import (
	"cmp"
	"iter"
	"math"
	"math/bits"
	"slices"
	"strings"
	"sync"

	"gonum.org/v1/gonum/mathext"

	"github.com/tolk-mt/tolk/internal/hugepage"
)

// The directions, which are also the sides that they are given.
const (
	forward = 0 // generates the target from the source
	reverse = 1
)

// null is the id of the NULL word on either side.
const null = 0

// vocabulary numbers the words of one side in the order of their first use.
type vocabulary struct {
	ids    map[string]int32
	words  []string
	counts []int64
	total  int64
}

func (v *vocabulary) count(word string) int32 {
	id, known := v.ids[word]
	if !known {
		id, word = int32(len(v.words)), strings.Clone(word)
		v.ids[word] = id
		v.words = append(v.words, word)
		v.counts = append(v.counts, 0)
	}
	v.counts[id]++
	v.total++
	return id
}

// lexicon has an entry for each source and target word that meet in a pair. One lookup serves both directions.
type lexicon struct {
	words [2]vocabulary
	// slots is an open-addressed table of entries, counted from 1, by their words.
	slots   []uint32
	entries []entry
	// counts are expected counts in units of 1/countScale, by entry and direction.
	counts [][2]int64
	// guesses is the memory that admit reuses.
	guesses []cell
}

type entry struct {
	words       [2]int32
	probability [2]float32 // of the other side's word, given this side's
}

const (
	countScale = 1 << 28
	// sparseness is the least number of slots for each entry.
	sparseness = 4
	// leastProbability keeps every word possible.
	leastProbability = 1e-9
	// dirichlet is the prior on a word's translations in the sparse estimate.
	dirichlet = 0.01
)

func newLexicon() *lexicon {
	l := &lexicon{slots: make([]uint32, 1<<10)}
	for side := range l.words {
		l.words[side] = vocabulary{ids: map[string]int32{}, words: []string{null: ""}, counts: []int64{null: 0}}
	}
	l.add([2]int32{null, null}) // which is the guess for an empty slot
	return l
}

func (l *lexicon) home(words [2]int32) uint64 {
	hash := (uint64(words[0])<<32 | uint64(words[1])) * 0x9e3779b97f4a7c15
	return hash >> bits.LeadingZeros64(uint64(len(l.slots)-1))
}

// slot returns where the entry of two words is, or would go.
func (l *lexicon) slot(words [2]int32) *uint32 {
	at := l.home(words)
	for l.slots[at] != 0 && l.entries[l.slots[at]-1].words != words {
		at = (at + 1) & uint64(len(l.slots)-1)
	}
	return &l.slots[at]
}

// cell is a copy of an entry, and its place.
type cell struct {
	entry
	index uint32
}

// guess returns the entries in the home slots of a pair's words, by source and then target word. Most
// are the right ones, and loops without a branch let the processor wait for many of them at once.
func (l *lexicon) guess(cells []cell, pair encodedPair) []cell {
	cells = resized(cells, len(pair[0])*len(pair[1]))
	for i, source := range pair[0] {
		for j, target := range pair[1] {
			cells[i*len(pair[1])+j].index = max(1, l.slots[l.home([2]int32{source, target})]) - 1
		}
	}
	for i := range cells {
		cells[i].entry = l.entries[cells[i].index]
	}
	return cells
}

// find returns the entries of a pair that was admitted, in the order of guess.
func (l *lexicon) find(cells []cell, pair encodedPair) []cell {
	cells = l.guess(cells, pair)
	for i, source := range pair[0] {
		for j, target := range pair[1] {
			if c, words := &cells[i*len(pair[1])+j], [2]int32{source, target}; c.words != words {
				c.index = *l.slot(words) - 1
				c.entry = l.entries[c.index]
			}
		}
	}
	return cells
}

// admit adds the entries of a pair.
func (l *lexicon) admit(pair encodedPair) {
	l.guesses = l.guess(l.guesses, pair)
	for i, source := range pair[0] {
		for j, target := range pair[1] {
			if words := [2]int32{source, target}; l.guesses[i*len(pair[1])+j].words != words {
				l.add(words)
			}
		}
	}
}

// add makes sure of an entry for two words.
func (l *lexicon) add(words [2]int32) {
	slot := l.slot(words)
	if *slot != 0 {
		return
	}
	l.entries = append(l.entries, entry{words: words})
	*slot = uint32(len(l.entries))
	if sparseness*len(l.entries) > len(l.slots) {
		l.grow()
	}
}

func (l *lexicon) grow() {
	l.slots = hugepage.Advise(make([]uint32, 2*len(l.slots)))
	l.entries = append(hugepage.Advise(make([]entry, len(l.slots)/sparseness+1))[:0], l.entries...)
	for i, e := range l.entries {
		*l.slot(e.words) = uint32(i + 1)
	}
}

// start makes all words equally likely translations.
func (l *lexicon) start() {
	l.counts = hugepage.Advise(make([][2]int64, len(l.entries)))
	uniform := [2]float32{1 / float32(len(l.words[1].words)-1), 1 / float32(len(l.words[0].words)-1)}
	for i := range l.entries {
		l.entries[i].probability = uniform
	}
}

// estimate turns the counts into probabilities. The sparse estimate is variational
// Bayes (Riley and Gildea, 2012), which keeps a rare word from claiming all the words that it meets.
func (l *lexicon) estimate(sparse bool) {
	weigh, prior := func(count float64) float64 { return count }, 0.0
	if sparse {
		weigh, prior = func(count float64) float64 { return math.Exp(mathext.Digamma(count)) }, dirichlet
	}
	var group sync.WaitGroup
	for direction := range 2 {
		group.Go(func() {
			totals := make([]float64, len(l.words[direction].words))
			for i, counts := range l.counts {
				totals[l.entries[i].words[direction]] += float64(counts[direction])/countScale + prior
			}
			for word, total := range totals {
				totals[word] = max(weigh(total), math.SmallestNonzeroFloat32)
			}
			for i, counts := range l.counts {
				e, probability := &l.entries[i], 0.0
				if count := counts[direction]; !sparse || count > countScale/64 { // less weighs under leastProbability
					probability = weigh(float64(count)/countScale+prior) / totals[e.words[direction]]
				}
				e.probability[direction] = float32(max(probability, leastProbability))
			}
		})
	}
	group.Wait()
}

// Translation is a row of the lexical table. An empty word is NULL.
type Translation struct {
	Source, Target string
	// Forward is the probability of Target given Source, and Reverse that of Source given Target.
	Forward, Reverse float64
}

// Table yields the word pairs that have at least the given probability in either direction, by
// source word and then most probable first.
func (a *Aligner) Table(least float64) iter.Seq[Translation] {
	l := a.lexicon
	var rows []Translation
	for _, e := range l.entries {
		row := Translation{Source: l.words[0].words[e.words[0]], Target: l.words[1].words[e.words[1]]}
		if e.words[1] != null {
			row.Forward = float64(e.probability[forward])
		}
		if e.words[0] != null {
			row.Reverse = float64(e.probability[reverse])
		}
		if e.words != [2]int32{} && max(row.Forward, row.Reverse) >= least {
			rows = append(rows, row)
		}
	}
	slices.SortFunc(rows, func(a, b Translation) int {
		return cmp.Or(cmp.Compare(a.Source, b.Source), cmp.Compare(b.Forward, a.Forward), cmp.Compare(a.Target, b.Target))
	})
	return slices.Values(rows)
}
