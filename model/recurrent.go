package model

import (
	"fmt"

	"github.com/tolk-mt/tolk/internal/engine/kernel"
	"github.com/tolk-mt/tolk/internal/engine/op"
	"github.com/tolk-mt/tolk/subword"
)

// recurrent specifies the attention model of Nematus (Sennrich et al., 2017). Dropout falls on the inputs
// of matrix products, with one mask for all steps of a sentence, and never on the state that is carried.
type recurrent struct {
	Architecture
	tables   tables
	template subword.Template
	longest  int // sentence of a [Training] graph
}

func specifyRecurrent(m *Model) specification {
	return recurrent{Architecture: m.Architecture, tables: m.tables(), template: m.Template(), longest: m.LongestScored()}
}

func (spec recurrent) teach(s scope, rows int, noise Regularization) teacher {
	source := newSequences(s.in("source"), s.Rows(rows), s.Rows(rows))
	target := newTargets(s.in("target"), s.Rows(rows))
	r := &recurrentGraph{recurrent: spec, root: s, noise: noise, longestSource: spec.longest}
	states := r.decode(target, r.annotate(r.encode(source), source), overTime(target.ids.node))

	var time timeline
	var next []int32
	feed := func(f Feeder, p Pass) []int32 {
		time.arrange(p.Target)
		source.feed(f, p.source(noise, spec.template.Tags()), time.order)
		t := p.target(noise, noPiece)
		next = next[:0]
		for position, alive := range time.steps {
			for _, i := range time.order[:alive] {
				target.add(t.piece(i, position), int32(t.random(i, 0)), source.start[i], len(p.Source[i]))
				next = append(next, p.Target[i][position])
			}
		}
		f.SetSteps(target.ids.node, time.steps)
		send(f, target.ids, target.keys, target.spans)
		return next
	}
	return teacher{states: states, output: r.output(), feed: feed}
}

func (spec recurrent) step(s scope, capacity DecodingCapacity, rows kernel.Layout) stepper {
	st := &recurrentStep{
		source:     newSequences(s.in("source"), s.Rows(capacity.SourceTokens), s.Rows(capacity.Sentences)),
		target:     newTargets(s.in("target"), rows),
		fromStart:  s.column("from start", rows, 1),
		fromParent: s.column("from parent", rows, 1),
		store:      kernel.Layout{Rows: capacity.Hypotheses, Cols: spec.State},
	}
	r := &recurrentGraph{recurrent: spec, root: s, longestSource: capacity.Length}
	a := r.annotate(r.encode(st.source), st.source)
	states := r.decode(st.target, a, st.once)
	return stepper{
		memory: append([]*op.Node{a.values, a.keys}, st.starts...),
		kept:   st.kept,
		states: states, output: r.output, attention: r.attention,
		feedSources: st.feedSources, feedStep: st.feedStep,
	}
}

// recurrentStep is the inputs of a recurrent network that decodes, and the states that it carries between steps.
type recurrentStep struct {
	source *sequences
	target *targets
	// A row's state is that of its sentence's start or of its parent; the other index finds zeros.
	fromStart, fromParent *column
	store                 kernel.Layout // of each state that is kept
	starts, kept          []*op.Node

	sources [][]int32
	order   []int
}

// once is the [recurrence] of one step.
func (st *recurrentStep) once(s scope, initial state, step func(s scope, previous state) []*op.Node) []*op.Node {
	previous, stores := make(state, len(initial)), make([]*op.Node, len(initial))
	for i, start := range initial {
		stores[i] = s.Input(fmt.Sprint(s.prefix, "kept ", i), st.store)
		started := s.Gather(start, st.fromStart.node, nil)
		inherited := s.Gather(stores[i], st.fromParent.node, nil)
		previous[i] = s.Residual(started, inherited, nil, 0)
	}
	next := step(s, previous)
	st.starts = append(st.starts, initial...)
	for i, store := range stores {
		st.kept = append(st.kept, s.Store(next[i], store))
	}
	return next
}

func (st *recurrentStep) feedSources(f Feeder, sources [][]int32) {
	st.sources, st.order = sources, st.order[:0]
	for i := range sources {
		st.order = append(st.order, i)
	}
	st.source.feed(f, text{sentences: sources}, st.order)
}

func (st *recurrentStep) feedStep(f Feeder, last []int32, h *hypotheses) {
	for row, i := range h.sentences {
		piece, start, parent := int32(noPiece), i, int32(-1)
		if h.position > 0 {
			piece, start, parent = last[row], -1, h.parents[row]
		}
		st.target.add(piece, 0, st.source.start[i], len(st.sources[i]))
		st.fromStart.add(start)
		st.fromParent.add(parent)
	}
	send(f, st.target.ids, st.target.keys, st.target.spans, st.fromStart, st.fromParent)
}
