package bpe

import "container/heap"

const (
	// maxPieceCharacters bounds a piece, its leading space included.
	maxPieceCharacters = 16
	// minPairCount keeps words that occur once from becoming pieces, which a model could not learn to use.
	minPairCount = 2
)

// pairTable holds the distinct runs as linked lists of symbols, and knows how often and where each
// pair of neighbours occurs. A merge touches only its own occurrences, so the time of all merges
// together is about linear in the length of the runs.
type pairTable struct {
	symbols     []symbol
	cells       []cell
	pairs       []pair
	occurrences []occurrence
	queue       pairQueue
}

type symbol struct {
	text       string
	characters int
	// A merge makes only pairs that hold its new symbol. These remember the latest with this symbol
	// on the left and on the right, which saves a hash table.
	asLeft, asRight int32
}

// cell is one symbol of one run. Links are none at the ends of the run.
type cell struct {
	symbol, previous, next int32
	pair                   int32 // with the next cell, or none
	count                  int64 // of the run
}

type pair struct {
	left, right int32 // symbols
	first, last int32 // its list of occurrences, from left to right
	count       int64
}

// occurrence is a cell where a pair once began. The cell says whether it still does.
type occurrence struct{ cell, next int32 }

// newPairTable takes the runs of countRuns and their total length in characters.
func newPairTable(runs *table[int64], alphabet []rune, cells int) *pairTable {
	t := &pairTable{cells: make([]cell, 0, cells), occurrences: make([]occurrence, 0, 3*cells)}
	ids := map[rune]int32{}
	for _, r := range alphabet {
		ids[r] = t.addSymbol(string(r), 1)
	}
	pairs := map[[2]int32]int32{}
	for run, count := range runs.all {
		previous := int32(none)
		for _, r := range run {
			id := ids[r]
			at := t.addCell(id, count)
			if previous != none {
				t.cells[previous].next, t.cells[at].previous = at, previous
				key := [2]int32{t.cells[previous].symbol, id}
				p, ok := pairs[key]
				if !ok {
					p = t.addPair(key[0], key[1])
					pairs[key] = p
				}
				t.record(p, previous)
			}
			previous = at
		}
	}
	t.enqueueFrom(0)
	return t
}

// mergeBest merges the most frequent pair everywhere and returns its text.
func (t *pairTable) mergeBest() (text string, ok bool) {
	// A count only falls once it is queued, so an entry is corrected when it reaches the top.
	for len(t.queue) > 0 {
		top := &t.queue[0]
		switch count := t.pairs[top.pair].count; {
		case count < minPairCount:
			heap.Pop(&t.queue)
		case count < top.count:
			top.count = count
			heap.Fix(&t.queue, 0)
		default:
			return t.merge(top.pair), true
		}
	}
	return "", false
}

func (t *pairTable) merge(p int32) string {
	left, right := t.symbols[t.pairs[p].left], t.symbols[t.pairs[p].right]
	merged := t.addSymbol(left.text+right.text, left.characters+right.characters)
	known := len(t.pairs)
	for o := t.pairs[p].first; o != none; o = t.occurrences[o].next {
		at := t.occurrences[o].cell
		c := &t.cells[at]
		if c.pair != p {
			continue
		}
		t.forget(at)
		t.forget(c.next)
		c.symbol, c.next = merged, t.cells[c.next].next
		if c.previous != none {
			t.forget(c.previous)
			neighbour := t.cells[c.previous].symbol
			t.recordNew(&t.symbols[neighbour].asLeft, neighbour, merged, c.previous)
		}
		if c.next != none {
			t.cells[c.next].previous = at
			neighbour := t.cells[c.next].symbol
			t.recordNew(&t.symbols[neighbour].asRight, merged, neighbour, at)
		}
	}
	t.enqueueFrom(known)
	return t.symbols[merged].text
}

// recordNew records the pair (left, right) at a cell; latest holds that pair if it has been made.
func (t *pairTable) recordNew(latest *int32, left, right, at int32) {
	if *latest == none || t.pairs[*latest].left != left || t.pairs[*latest].right != right {
		*latest = t.addPair(left, right)
	}
	t.record(*latest, at)
}

func (t *pairTable) record(id, at int32) {
	p, o := &t.pairs[id], int32(len(t.occurrences))
	t.occurrences = append(t.occurrences, occurrence{cell: at, next: none})
	if p.first == none {
		p.first = o
	} else {
		t.occurrences[p.last].next = o
	}
	p.last = o
	p.count += t.cells[at].count
	t.cells[at].pair = id
}

// forget takes back the pair that begins at a cell, if any.
func (t *pairTable) forget(at int32) {
	if c := &t.cells[at]; c.pair != none {
		t.pairs[c.pair].count -= c.count
		c.pair = none
	}
}

func (t *pairTable) enqueueFrom(first int) {
	for i, p := range t.pairs[first:] {
		if p.count < minPairCount {
			continue
		}
		if t.symbols[p.left].characters+t.symbols[p.right].characters <= maxPieceCharacters {
			t.queue = append(t.queue, queuedPair{p.count, p.left, p.right, int32(first + i)})
			heap.Fix(&t.queue, len(t.queue)-1)
		}
	}
}

func (t *pairTable) addSymbol(text string, characters int) int32 {
	t.symbols = append(t.symbols, symbol{text: text, characters: characters, asLeft: none, asRight: none})
	return int32(len(t.symbols) - 1)
}

func (t *pairTable) addCell(symbol int32, count int64) int32 {
	t.cells = append(t.cells, cell{symbol: symbol, previous: none, next: none, pair: none, count: count})
	return int32(len(t.cells) - 1)
}

func (t *pairTable) addPair(left, right int32) int32 {
	t.pairs = append(t.pairs, pair{left: left, right: right, first: none})
	return int32(len(t.pairs) - 1)
}

type queuedPair struct {
	count             int64
	left, right, pair int32
}

// pairQueue puts the most frequent pair first. Ties go to the older symbols, whose numbers do not
// depend on the order of the runs.
type pairQueue []queuedPair

func (q pairQueue) Less(i, j int) bool {
	a, b := &q[i], &q[j]
	if a.count != b.count {
		return a.count > b.count
	}
	if a.left != b.left {
		return a.left < b.left
	}
	return a.right < b.right
}

func (q pairQueue) Len() int      { return len(q) }
func (q pairQueue) Swap(i, j int) { q[i], q[j] = q[j], q[i] }
func (q *pairQueue) Push(x any)   { *q = append(*q, x.(queuedPair)) }

// Pop drops the last entry; callers read the top before they pop it.
func (q *pairQueue) Pop() any {
	*q = (*q)[:len(*q)-1]
	return nil
}
