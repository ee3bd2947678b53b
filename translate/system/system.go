// Package system says what a kind of translator must do for package translate to run it.
//
// A [System] has directions, and turns segments into hypotheses in one step. Languages, routes, pivots,
// streams and the choice among candidates are not its concern. What only some systems can do is an [Ability]
// in their description, if it is an option of [System.Translate], or else one of this package's other interfaces.
// A system that holds resources is also an [io.Closer].
package system

import (
	"context"
	"fmt"

	"github.com/tolk-mt/tolk/align"
)

// System translates. It must be safe for concurrent use.
type System interface {
	// Describe returns the same for as long as the system lives.
	Describe() Description
	// Translate returns from one to r.Hypotheses translations of each segment, best first.
	// They keep the segment's line feeds, and add none.
	Translate(ctx context.Context, segments []Segment, r Request) ([][]Hypothesis, error)
}

// Segment is a text to translate.
type Segment struct {
	// Text is UTF-8, and not blank.
	Text string
	// Place counts the texts before it in its call or stream. It decides the segment's prefix and its draws.
	Place int
}

// Hypothesis is one translation of a text.
type Hypothesis struct {
	Text string
	// Score ranks the translations of a text, and is 0 for blank text. A neural model's is the log-probability
	// divided by the length penalty, or the mean of that if it translated the text in parts. After MBR it is the
	// expected chrF instead, and reranking adds to it.
	Score float64
	// Likelihood is zero if the system has no probabilities.
	Likelihood Likelihood
	// Links, if asked for, join each word of Text to the source word that it comes from.
	// Words are what white space separates.
	Links []align.Link
	// Attention comes with a neural model's Links, one for each part. Through a pivot it is that of the second step.
	Attention []Attention
}

// Likelihood is how probable a system finds a translation.
type Likelihood struct {
	// LogProb is the natural logarithm of the probability of all Pieces, which count the end of the sentence.
	LogProb float64
	Pieces  int
}

// Mean returns the log-probability per piece.
func (l Likelihood) Mean() float64 { return l.LogProb / float64(l.Pieces) }

// Attention is what a model attended to in one part of a text.
type Attention struct {
	// Source and Target name the pieces, the language tag and the end of the sentence included.
	Source, Target []string
	// Weights is [Target, Source]. Each row sums to 1.
	Weights [][]float32
}

// Checker is a system that refuses some requests, such as one for too wide a beam, before it is given any text.
type Checker interface {
	Check(r Request) error
}

// Shortlister is a system that heeds [Request.Shortlist].
type Shortlister interface {
	// CheckShortlist returns an error unless there is a shortlist for the request's direction.
	CheckShortlist(r Request) error
}

// Scorer is a system that can say how probable given translations are.
type Scorer interface {
	// Score heeds only a request's direction and batch size. It refuses a pair with a [PairError].
	Score(ctx context.Context, pairs []Pair, r Request) ([]Likelihood, error)
}

// Pair is a text and a translation of it, both UTF-8.
type Pair struct{ Source, Target string }

// PairError says why one of some pairs cannot be scored.
type PairError struct {
	Index int
	// Problem follows the pair's name, as "is too long" would.
	Problem string
}

func (e *PairError) Error() string { return fmt.Sprintf("pair %d %s", e.Index+1, e.Problem) }

// Divider is a system that translates a long segment in parts. A choice among candidates is then made for each
// part, before the parts are joined.
type Divider interface {
	TranslateParts(ctx context.Context, segments []Segment, r Request, choose Choice) ([][]Hypothesis, error)
}

// Choice returns, for each source, which of its candidates to keep, best first.
type Choice func(ctx context.Context, sources []string, candidates [][]Hypothesis) ([][]Chosen, error)

// Chosen is a candidate's index, and its new score.
type Chosen struct {
	Index int
	Score float64
}
