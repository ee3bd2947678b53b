package model

import (
	"github.com/tolk-mt/tolk/internal/engine/kernel"
	"github.com/tolk-mt/tolk/internal/engine/op"
)

// Regularization is the noise that training adds.
type Regularization struct {
	Dropout float64
	// WordDropout is the share of input pieces, on both sides, whose embeddings are removed whole.
	WordDropout    float64
	LabelSmoothing float64
	// Consistency, unless zero, reads each sentence twice with different noise, and weighs the
	// symmetric divergence of their predictions (R-Drop; Liang et al., 2021).
	Consistency float64
}

// Readings returns how often a step reads each sentence.
func (r Regularization) Readings() int {
	if r.Consistency > 0 {
		return 2
	}
	return 1
}

// teacher is a network's part of a [Training] graph.
type teacher struct {
	states *op.Node // [target tokens, width]: the decoder's output, given the true pieces before
	output op.Output
	// feed gives the inputs a pass, and returns the piece that each row of states is to predict.
	// Two readings of a sentence are neighbours in the pass, and so are their rows for a position.
	feed func(f Feeder, p Pass) []int32
}

// Training is the graph from sentence pairs to their loss. It serves one caller.
type Training struct {
	Network
	// Loss is the weighted sum of the target tokens' cross-entropies, and of any divergence between readings.
	Loss *op.Node
	// Gradients holds the gradient of Loss for each parameter, by name, if they were asked for.
	Gradients map[string]*op.Node
	// Status is to be bound to the optimizer's status; see [kernel.StatusBackoff].
	Status *op.Node

	teacher          teacher
	next, rowWeights *op.Node // [target tokens, 1]
	hostWeights      []float32
	readings         int
	doubled          Pass // the last, whose memory the next one takes
}

// TrainingGraph returns the loss and its gradients, for passes of up to rows tokens a side.
func (m *Model) TrainingGraph(rows int, r Regularization) (*Training, error) {
	return m.trainingGraph(rows, r, true)
}

// LossGraph returns the plain cross-entropy, for passes of up to rows tokens a side.
func (m *Model) LossGraph(rows int) (*Training, error) {
	return m.trainingGraph(rows, Regularization{}, false)
}

func (m *Model) trainingGraph(rows int, r Regularization, differentiate bool) (*Training, error) {
	g := &Training{readings: r.Readings()}
	return g, g.build(func(s scope) {
		g.teacher = m.specification().teach(s, g.readings*rows, r)
		tokens := s.Layout(g.teacher.states)
		g.next = s.ints("next", tokens, 1)
		g.rowWeights = s.Input("row weights", tokens.With(1, kernel.Float))
		if differentiate {
			g.Status = s.Input("status", kernel.Layout{Rows: 1, Cols: kernel.StatusCount, Type: kernel.Float})
		}
		objective := kernel.Objective{Smoothing: float32(r.LabelSmoothing), Consistency: float32(r.Consistency)}
		g.Loss, _ = s.CrossEntropy(g.teacher.states, g.teacher.output, g.next, g.rowWeights, g.Status, objective)
		if differentiate {
			g.differentiate(s)
		}
	})
}

func (g *Training) differentiate(s scope) {
	weights := make([]*op.Node, len(g.declared))
	for i, p := range g.declared {
		weights[i] = g.Weights[p.Name]
	}
	g.Gradients = map[string]*op.Node{}
	for i, gradient := range s.Grad(g.Loss, weights...) {
		g.Gradients[g.declared[i].Name] = gradient
	}
}

// Pass is the part of a batch that goes through the graph at once.
type Pass struct {
	// Source and Target are sentences that the model's template has framed.
	Source, Target [][]int32
	// Noise and First, the place of the first sentence in its batch, decide what is dropped.
	Noise uint64
	First int
	// Weight multiplies the loss of each target token.
	Weight float32
}

// readTwice has each sentence twice, at half the weight, in the memory of an old pass.
func (p Pass) readTwice(old Pass) Pass {
	twice := Pass{Source: old.Source[:0], Target: old.Target[:0], Noise: p.Noise, First: 2 * p.First, Weight: p.Weight / 2}
	for i := range p.Source {
		twice.Source = append(twice.Source, p.Source[i], p.Source[i])
		twice.Target = append(twice.Target, p.Target[i], p.Target[i])
	}
	return twice
}

// Feed gives the graph a pass.
func (g *Training) Feed(f Feeder, p Pass) {
	if g.readings == 2 {
		p = p.readTwice(g.doubled)
		g.doubled = p
	}
	next := g.teacher.feed(f, p)
	g.hostWeights = g.hostWeights[:0]
	for range next {
		g.hostWeights = append(g.hostWeights, p.Weight)
	}
	f.SetInts(g.next, next)
	f.SetFloats(g.rowWeights, g.hostWeights)
}
