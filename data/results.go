package data

import (
	"github.com/tolk-mt/tolk/data/clean"
	"github.com/tolk-mt/tolk/lang"
)

// Set is a dev or test set in one direction. Its text is untouched: no rule or filter applies.
type Set struct {
	Name       string
	Direction  lang.Direction
	Sources    []string
	References []string
}

// Input is a file that was read.
type Input struct {
	// Role is "train", "dev", "test", "monolingual", "synthetic", "bpe" or "model".
	Role string `json:"role"`
	// Name is the path as configured, with {lang} and any pattern filled in, and no credentials.
	Name   string `json:"name"`
	SHA256 string `json:"sha256"`
}

// Kind says what a [Stream] holds.
type Kind string

// The kinds. Monolingual text has the direction from its language into the same.
const (
	RealPairs       Kind = "parallel"
	SyntheticPairs  Kind = "synthetic"
	MonolingualText Kind = "monolingual"
)

// Stream describes one training corpus in one direction.
type Stream struct {
	Name      string               `json:"name"`
	Kind      Kind                 `json:"kind"`
	Direction lang.Direction       `json:"direction"`
	Read      int                  `json:"read"`
	Kept      int                  `json:"kept"`
	Dropped   map[clean.Reason]int `json:"dropped"`
	// Share is the probability that a sentence of a batch comes from this stream.
	Share float64 `json:"share"`
	// Passes is how often the [Budget] goes through it.
	Passes float64 `json:"passes"`
}

// Report gives the size and share of each stream.
type Report struct {
	beyondUniMax bool

	Corpora []Stream `json:"corpora"`
}

// Pair is a kept training pair, after the text rules: a line of `tolk data cat`.
type Pair struct {
	From   string `json:"from"`
	To     string `json:"to"`
	Source string `json:"source"`
	Target string `json:"target"`
}
