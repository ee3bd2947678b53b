package model

import (
	"github.com/tolk-mt/tolk/internal/engine/kernel"
)

// side is the inputs that hold a transformer's source or target, one sentence after another.
type side struct {
	ids, positions *column // [tokens, 1]
	keys           *column // [tokens, 1]: what each token's dropout masks follow from
	spans          *column // [sentences, 2]: first row and length
}

func newSide(s scope, tokens, sentences kernel.Layout) *side {
	return &side{
		ids:       s.column("ids", tokens, 1),
		positions: s.column("positions", tokens, 1),
		keys:      s.column("keys", tokens, 1),
		spans:     s.column("spans", sentences, 2),
	}
}

func (s *side) pack(t text) {
	for i, sentence := range t.sentences {
		s.spans.add(int32(len(s.ids.values)), int32(len(sentence)))
		for position := range sentence {
			s.ids.add(t.piece(i, position))
			s.positions.add(int32(position))
			s.keys.add(int32(t.random(i, position)))
		}
	}
}

func (s *side) send(f Feeder) { send(f, s.ids, s.positions, s.keys, s.spans) }

// interleaving is the inputs that reorder the rows of a target, so that those of a sentence's two readings alternate.
type interleaving struct {
	order, places *column // a permutation and its inverse
}

func newInterleaving(s scope, rows kernel.Layout) *interleaving {
	return &interleaving{s.column("order", rows, 1), s.column("places", rows, 1)}
}

// feed takes the targets of a pass, in which each sentence stands twice.
func (l *interleaving) feed(f Feeder, targets [][]int32) {
	for sentence := 0; sentence < len(targets); sentence += 2 {
		first, length := len(l.order.values), len(targets[sentence])
		for i := range 2 * length {
			l.order.add(int32(first + i%2*length + i/2))
			l.places.add(int32(first + i%length*2 + i/length))
		}
	}
	send(f, l.order, l.places)
}

// stepInputs is the inputs of a transformer that decodes.
type stepInputs struct {
	source, target *side
	liveSpans      *column // [live sentences, 2]: the source of each span of the target
	past           *ancestry
	sourceSpans    []int32 // of the whole batch
}

func newStepInputs(s scope, capacity DecodingCapacity, rows kernel.Layout) *stepInputs {
	live := s.Rows(capacity.Sentences)
	return &stepInputs{
		source:    newSide(s.in("source"), s.Rows(capacity.SourceTokens), s.Rows(capacity.Sentences)),
		target:    newSide(s.in("target"), rows, live),
		liveSpans: s.column("live source spans", live, 2),
		past:      newAncestry(s.in("ancestry"), capacity.Slots, rows),
	}
}

func (in *stepInputs) feedSources(f Feeder, sources [][]int32) {
	in.source.pack(text{sentences: sources})
	in.sourceSpans = append(in.sourceSpans[:0], in.source.spans.values...)
	in.source.send(f)
}

// feedStep makes a span of the hypotheses of each sentence.
func (in *stepInputs) feedStep(f Feeder, last []int32, h *hypotheses) {
	target := in.target
	target.ids.add(last...)
	for row, sentence := range h.sentences {
		target.positions.add(int32(h.position))
		target.keys.add(0)
		if row == 0 || sentence != h.sentences[row-1] {
			target.spans.add(int32(row), 0)
			in.liveSpans.add(in.sourceSpans[2*sentence:][:2]...)
		}
		target.spans.values[len(target.spans.values)-1]++
	}
	target.send(f)
	in.past.extend(h)
	send(f, in.liveSpans, in.past.spans, in.past.links)
}
