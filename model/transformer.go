package model

import (
	"math"
	"slices"

	"github.com/tolk-mt/tolk/internal/engine/kernel"
	"github.com/tolk-mt/tolk/internal/engine/op"
	"github.com/tolk-mt/tolk/subword"
)

// transformer specifies a network of two stacks (Vaswani et al., 2017).
type transformer struct {
	encoder, decoder stack
	positions        positions // of both
	outputTable      Parameter
	template         subword.Template
	longest          int // sentence of a [Training] graph
}

// specifyTransformer chooses the blocks of tolk's own transformers.
func specifyTransformer(m *Model) specification {
	a, tables := m.Architecture, m.tables()
	stackOf := func(name string, table Parameter, layers int) stack {
		return stack{
			name: name, table: table, layers: layers,
			scale:       math.Sqrt(float64(a.Width)),
			preNorm:     a.Norm == PreNorm,
			norm:        layerNorm,
			attention:   attention{a.Width, a.Heads},
			feedForward: feedForward(a.FeedForward, kernel.ReLU),
		}
	}
	return transformer{
		encoder:     stackOf("encoder", tables.source, a.EncoderLayers),
		decoder:     stackOf("decoder", tables.target, a.DecoderLayers),
		positions:   sinusoidal(a.Width),
		outputTable: tables.output,
		template:    m.Template(),
		longest:     m.LongestScored(),
	}
}

func (t transformer) output(s scope) op.Output { return op.Output{Table: s.parameter(t.outputTable)} }

func (t transformer) teach(s scope, rows int, noise Regularization) teacher {
	sentences := s.Rows(rows)
	source := newSide(s.in("source"), s.Rows(rows), sentences)
	target := newSide(s.in("target"), s.Rows(rows), sentences)
	positions := t.positions(s, min(rows, t.longest))

	encoded := t.encoder.encode(s, input{source, positions, noise})
	memories := t.decoder.remember(s, encoded, source.spans.node)
	past := t.decoder.attention.causal(target.spans.node)
	states := t.decoder.decode(s, input{target, positions, noise}, memories, past)
	var interleaved *interleaving
	if noise.Readings() > 1 {
		interleaved = newInterleaving(s, s.Layout(states))
		states = s.Gather(states, interleaved.order.node, interleaved.places.node)
	}

	var next []int32
	feed := func(f Feeder, p Pass) []int32 {
		source.pack(p.source(noise, t.template.Tags()))
		source.send(f)
		target.pack(p.target(noise, t.template.Start()))
		target.send(f)
		if interleaved != nil {
			interleaved.feed(f, p.Target)
		}
		next = appendInterleaved(next[:0], p.Target, noise.Readings())
		return next
	}
	return teacher{states: states, output: t.output(s), feed: feed}
}

// appendInterleaved appends the pieces of targets, in which each sentence stands once for each reading, by turns.
func appendInterleaved(pieces []int32, targets [][]int32, readings int) []int32 {
	for copies := range slices.Chunk(targets, readings) {
		for _, piece := range copies[0] {
			for range copies {
				pieces = append(pieces, piece)
			}
		}
	}
	return pieces
}

func (t transformer) step(s scope, capacity DecodingCapacity, rows kernel.Layout) stepper {
	in := newStepInputs(s, capacity, rows)
	positions := t.positions(s, capacity.Length)

	encoded := t.encoder.encode(s, input{tokens: in.source, positions: positions})
	memories := t.decoder.remember(s, encoded, in.liveSpans.node)
	past := t.decoder.attention.cached(in.past, capacity.Slots)
	states := t.decoder.decode(s, input{tokens: in.target, positions: positions}, memories, past)
	aligning := memories[max(0, len(memories)-2)] // the last layer but one agrees best with a word aligner

	result := stepper{
		states:      states,
		output:      func() op.Output { return t.output(s) },
		attention:   t.decoder.attention.weights(s, in.target.spans.node, aligning, capacity.Length),
		feedSources: in.feedSources,
		feedStep:    in.feedStep,
	}
	for _, m := range memories {
		result.memory = append(result.memory, m.keysAndValues)
	}
	return result
}
