package model

import (
	"cmp"
	"slices"

	"github.com/tolk-mt/tolk/internal/engine/kernel"
)

// timeline lays sentences out time-major: position 0 of each, longest first, then position 1 of
// those that have one, and so on.
type timeline struct {
	order []int // of the sentences
	steps []int // the rows of each position
	first []int // the first row of each position
}

func (t *timeline) arrange(sentences [][]int32) {
	t.order, t.steps, t.first = t.order[:0], t.steps[:0], t.first[:0]
	for i := range sentences {
		t.order = append(t.order, i)
	}
	slices.SortStableFunc(t.order, func(a, b int) int { return cmp.Compare(len(sentences[b]), len(sentences[a])) })
	alive, row := len(sentences), 0
	for position := range sentences[t.order[0]] {
		for len(sentences[t.order[alive-1]]) <= position {
			alive--
		}
		t.steps = append(t.steps, alive)
		t.first = append(t.first, row)
		row += alive
	}
}

// sequences is the inputs that hold a recurrent model's source. The encoder reads it time-major,
// and leaves its annotations one sentence after another.
type sequences struct {
	ids, keys *column // time-major
	// reverse permutes time-major rows so that each sentence runs backwards. bySentence and byTime
	// permute from one layout to the other.
	reverse, bySentence, byTime    *column
	tokenKeys, sentenceKeys, spans *column

	time  timeline
	start []int32 // each sentence's first row of annotations
}

func newSequences(s scope, tokens, sentences kernel.Layout) *sequences {
	each := func(name string) *column { return s.column(name, tokens, 1) }
	return &sequences{
		ids: each("ids"), keys: each("keys"),
		reverse: each("reverse"), bySentence: each("by sentence"), byTime: each("by time"),
		tokenKeys:    each("token keys"),
		sentenceKeys: s.column("sentence keys", sentences, 1),
		spans:        s.column("spans", sentences, 2),
	}
}

// feed puts the annotations, and so the decoder's first states, in the given order of sentences.
func (q *sequences) feed(f Feeder, t text, order []int) {
	q.start = slices.Grow(q.start[:0], len(order))[:len(order)]
	for _, i := range order {
		key := int32(t.random(i, 0))
		q.start[i] = int32(len(q.tokenKeys.values))
		q.spans.add(q.start[i], int32(len(t.sentences[i])))
		q.sentenceKeys.add(key)
		for range t.sentences[i] {
			q.tokenKeys.add(key)
			q.bySentence.add(0)
		}
	}
	q.time.arrange(t.sentences)
	for position, alive := range q.time.steps {
		for rank, i := range q.time.order[:alive] {
			q.ids.add(t.piece(i, position))
			q.keys.add(int32(t.random(i, 0)))
			q.reverse.add(int32(q.time.first[len(t.sentences[i])-1-position] + rank))
			q.byTime.add(q.start[i] + int32(position))
			q.bySentence.values[int(q.start[i])+position] = int32(q.time.first[position] + rank)
		}
	}
	f.SetSteps(q.ids.node, q.time.steps)
	send(f, q.ids, q.keys, q.reverse, q.bySentence, q.byTime, q.tokenKeys, q.sentenceKeys, q.spans)
}

// targets is the inputs of a recurrent decoder's rows.
type targets struct {
	ids, keys *column
	spans     *column // [rows, 2]: the annotations that each row attends to
}

func newTargets(s scope, rows kernel.Layout) *targets {
	return &targets{s.column("ids", rows, 1), s.column("keys", rows, 1), s.column("spans", rows, 2)}
}

func (t *targets) add(id, key, firstAnnotation int32, annotations int) {
	t.ids.add(id)
	t.keys.add(key)
	t.spans.add(firstAnnotation, int32(annotations))
}
