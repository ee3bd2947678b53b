package model

import (
	"slices"

	"github.com/tolk-mt/tolk/internal/engine/kernel"
	"github.com/tolk-mt/tolk/internal/engine/op"
)

// side is the inputs that hold a transformer's source or target, one sentence after another.
type side struct {
	ids, positions *column // [tokens, 1]
	keys           *column // [tokens, 1]: what each token's dropout masks follow from
	spans          *column // [sentences, 2]: first row and length
}

func newSide(s scope, tokens, sentences kernel.Layout) *side {
	return &side{s.column("ids", tokens, 1), s.column("positions", tokens, 1), s.column("keys", tokens, 1), s.column("spans", sentences, 2)}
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

func teachTransformer(s scope, c Config, rows int, r Regularization) teacher {
	sentences := s.Rows(rows)
	source, target := newSide(s.in("source"), s.Rows(rows), sentences), newSide(s.in("target"), s.Rows(rows), sentences)
	t := newTransformer(s, c, min(rows, c.LongestScored()), r)
	states := t.decode(target, memory{t.encode(source), source.spans.node}, func(s scope, qkv *op.Node) *op.Node {
		return s.SelfAttention(qkv, target.spans.node, t.Heads, true)
	})
	var order, places *column // of the rows, once those of twins alternate
	if r.Readings() > 1 {
		order, places = s.column("order", s.Layout(states), 1), s.column("places", s.Layout(states), 1)
		states = s.Gather(states, order.node, places.node)
	}
	var next []int32
	return teacher{states, t.output(), func(f Feeder, p Pass) []int32 {
		sourceText, targetText := p.texts(c, r, c.BOS)
		source.pack(sourceText)
		source.send(f)
		target.pack(targetText)
		target.send(f)
		next = next[:0]
		for twins := range slices.Chunk(p.Target, r.Readings()) {
			if order != nil {
				alternate(order, places, len(next), len(twins[0]))
			}
			for _, piece := range twins[0] {
				for range twins {
					next = append(next, piece)
				}
			}
		}
		if order != nil {
			send(f, order, places)
		}
		return next
	}}
}

// alternate adds the permutation, and its inverse, that merges two sentences of a length from the given row on.
func alternate(order, places *column, first, length int) {
	for i := range 2 * length {
		order.add(int32(first + i%2*length + i/2))
		places.add(int32(first + i%length*2 + i/length))
	}
}

func stepTransformer(s scope, c Config, capacity DecodingCapacity, rows kernel.Layout) stepper {
	live := s.Rows(capacity.Sentences)
	source := newSide(s.in("source"), s.Rows(capacity.SourceTokens), s.Rows(capacity.Sentences))
	target, liveSpans := newSide(s.in("target"), rows, live), s.column("live source spans", live, 2)
	past := newAncestry(s.in("ancestry"), capacity.Slots, rows)

	t := newTransformer(s, c, capacity.Length, Regularization{})
	keysAndValues := t.encode(source)
	states := t.decode(target, memory{keysAndValues, liveSpans.node}, func(s scope, qkv *op.Node) *op.Node {
		cache := s.Input(s.prefix+"cache", kernel.Layout{Rows: capacity.Slots, Cols: 2 * t.Width})
		return s.CachedAttention(qkv, cache, past.slots, past.spans.node, t.Heads)
	})

	layer := max(0, t.DecoderLayers-2) // the last but one agrees best with a word aligner
	attention := s.CrossAttentionWeights(t.queries[layer], keysAndValues[layer], target.spans.node, liveSpans.node, t.Heads, capacity.Length)

	var sourceSpans []int32
	feedSources := func(f Feeder, sources [][]int32) {
		source.pack(text{sentences: sources})
		sourceSpans = append(sourceSpans[:0], source.spans.values...)
		source.send(f)
	}
	feedStep := func(f Feeder, last []int32, h *hypotheses) {
		target.ids.add(last...)
		for row, sentence := range h.sentences {
			target.positions.add(int32(h.position))
			target.keys.add(0)
			if row == 0 || sentence != h.sentences[row-1] {
				target.spans.add(int32(row), 0)
				liveSpans.add(sourceSpans[2*sentence:][:2]...)
			}
			target.spans.values[len(target.spans.values)-1]++
		}
		target.send(f)
		past.extend(h)
		send(f, liveSpans, past.spans, past.links)
	}
	return stepper{
		memory: keysAndValues, states: states, output: t.output, attention: attention,
		feedSources: feedSources, feedStep: feedStep,
	}
}
