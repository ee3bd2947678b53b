package model

import (
	"github.com/tolk-mt/tolk/internal/engine/kernel"
	"github.com/tolk-mt/tolk/internal/engine/op"
)

// DecodingCapacity is the most that a [Decoding] graph takes at once.
type DecodingCapacity struct {
	Sentences, SourceTokens int
	Hypotheses              int // in one step
	Slots                   int // hypotheses, summed over the steps of a batch
	Length                  int // of a source or a translation
	Choices                 int // pieces offered to each hypothesis
	// Drawing, unless zero, draws the one piece that is offered.
	Drawing kernel.Drawing
	// Listed, which excludes Drawing, offers only the pieces of [Decoding.FeedLists].
	Listed bool
	// Banned is the most pieces in all of a [Step.Banned]. At zero, that is not heeded.
	Banned int
}

// Covers reports whether a graph of capacity c does all that one of the other does.
func (c DecodingCapacity) Covers(other DecodingCapacity) bool {
	sameChoice := c.Choices == other.Choices && c.Drawing == other.Drawing
	sameFilter := c.Listed == other.Listed && (c.Banned > 0) == (other.Banned > 0)
	holdsSources := c.Sentences >= other.Sentences && c.SourceTokens >= other.SourceTokens
	holdsHypotheses := c.Hypotheses >= other.Hypotheses && c.Slots >= other.Slots && c.Banned >= other.Banned
	return sameChoice && sameFilter && holdsSources && holdsHypotheses && c.Length >= other.Length
}

// stepper is a network's part of a [Decoding] graph.
type stepper struct {
	memory, kept []*op.Node
	states       *op.Node // [hypotheses, width]
	output       func() op.Output
	attention    *op.Node
	feedSources  func(f Feeder, sources [][]int32)
	feedStep     func(f Feeder, last []int32, rows *hypotheses)
}

// hypotheses says where the rows of a step come from.
type hypotheses struct {
	position int
	// sentences holds the source of each row, and parents its row in the step before, if there was one.
	sentences, parents []int32
}

// Decoding is the graph that extends hypotheses by one piece, and the bookkeeping between its
// steps. Hypotheses are rows, and those of one sentence are neighbours. It serves one caller.
type Decoding struct {
	Network
	// Memory is computed once for a batch, after [Decoding.FeedSources].
	Memory []*op.Node
	// LogProbs and Pieces, [hypotheses, choices], are computed after each [Decoding.FeedStep], and
	// so is Kept, for the next step.
	LogProbs, Pieces *op.Node
	Kept             []*op.Node
	// Attention, [hypotheses, at least the longest source], may be computed after a step.
	Attention *op.Node

	stepper stepper
	levels  *op.Node
	keys    *op.Node // nil unless pieces are drawn
	// These are nil unless the capacity asks for them.
	banned, listed *lists
	rowLists       *op.Node
	rows           hypotheses
	spare          []int32
}

// lists is the inputs that hold a list of pieces for each of some rows.
type lists struct{ pieces, spans *column }

func newLists(s scope, capacity int, rows kernel.Layout) *lists {
	return &lists{s.column("pieces", s.Rows(capacity+1), 1), s.column("spans", rows, 2)}
}

func (l *lists) feed(f Feeder, all [][]int32) {
	for _, list := range all {
		l.spans.add(int32(len(l.pieces.values)), int32(len(list)))
		l.pieces.add(list...)
	}
	l.pieces.add(0) // so that the input is never empty
	send(f, l.pieces, l.spans)
}

// DecodingGraph returns a graph that offers a piece only to hypotheses whose level is at least its class.
// The model's template gives the classes.
func (m *Model) DecodingGraph(capacity DecodingCapacity, classes []int32) (*Decoding, error) {
	// So that a batch is rounded alike in any graph that can take it.
	capacity.Sentences = kernel.PaddedRows(capacity.Sentences)
	capacity.SourceTokens = kernel.PaddedRows(capacity.SourceTokens)
	capacity.Hypotheses = kernel.PaddedRows(capacity.Hypotheses)

	g := &Decoding{}
	return g, g.build(func(s scope) {
		rows := s.Rows(capacity.Hypotheses)
		g.stepper = m.stepping().step(s, capacity, rows)
		g.Memory, g.Kept, g.Attention = g.stepper.memory, g.stepper.kept, g.stepper.attention
		g.choose(s, capacity, rows, classes)
	})
}

// choose adds the output layer, and the choice of the pieces that each row is offered.
func (g *Decoding) choose(s scope, capacity DecodingCapacity, rows kernel.Layout, classes []int32) {
	g.levels = s.ints("levels", rows, 1)
	filter := op.Filter{Classes: op.Constant(s.Graph, "classes", 1, classes), Levels: g.levels}
	if capacity.Banned > 0 {
		g.banned = newLists(s.in("banned"), capacity.Banned, rows)
		filter.Banned, filter.BannedSpans = g.banned.pieces.node, g.banned.spans.node
	}
	states, output := g.stepper.states, g.stepper.output()
	logits := func() *op.Node { return s.Linear(states, output.Table, output.Bias, kernel.Identity) }
	switch {
	case capacity.Listed:
		g.listed = newLists(s.in("listed"), capacity.Sentences*len(classes), s.Rows(capacity.Sentences))
		g.rowLists = s.ints("row lists", rows, 1)
		listed := op.Lists{Pieces: g.listed.pieces.node, Spans: g.listed.spans.node, OfRows: g.rowLists}
		g.LogProbs, g.Pieces = s.ListedTopK(states, output, listed, filter, capacity.Choices)
	case capacity.Drawing != kernel.Drawing{}:
		g.keys = s.ints("draws", rows, 1)
		g.LogProbs, g.Pieces = s.Sample(logits(), filter, g.keys, capacity.Drawing)
	default:
		g.LogProbs, g.Pieces = s.TopK(logits(), filter, capacity.Choices)
	}
}

// FeedSources starts a batch of framed sources, with one empty hypothesis for each.
func (g *Decoding) FeedSources(f Feeder, sources [][]int32) {
	g.stepper.feedSources(f, sources)
	g.rows = hypotheses{sentences: g.rows.sentences[:0], parents: g.rows.parents[:0]}
	for i := range sources {
		g.rows.sentences = append(g.rows.sentences, int32(i))
	}
}

// FeedLists gives each source of a batch the pieces that its translation may have, in ascending order.
func (g *Decoding) FeedLists(f Feeder, pieces [][]int32) { g.listed.feed(f, pieces) }

// Step describes each hypothesis of a step.
type Step struct {
	// A level that [kernel.Only] made forces a piece.
	Last, Levels []int32
	// Keys are random bits, for a graph that draws.
	Keys []int32
	// Banned holds the pieces that each may not take, for a graph that bans. A long list ascends.
	Banned [][]int32
}

// FeedStep gives the hypotheses to extend.
func (g *Decoding) FeedStep(f Feeder, s Step) {
	g.stepper.feedStep(f, s.Last, &g.rows)
	f.SetInts(g.levels, s.Levels)
	if g.keys != nil {
		f.SetInts(g.keys, s.Keys)
	}
	if g.banned != nil {
		g.banned.feed(f, s.Banned)
	}
	if g.listed != nil {
		f.SetInts(g.rowLists, g.rows.sentences)
	}
}

// Reorder makes row i of the next step continue row parents[i] of the last.
func (g *Decoding) Reorder(parents []int) {
	next := hypotheses{g.rows.position + 1, g.spare[:0], g.rows.parents[:0]}
	for _, parent := range parents {
		next.sentences = append(next.sentences, g.rows.sentences[parent])
		next.parents = append(next.parents, int32(parent))
	}
	g.rows, g.spare = next, g.rows.sentences
}
