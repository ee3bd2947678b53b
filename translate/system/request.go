package system

import (
	"fmt"
	"strings"

	"github.com/tolk-mt/tolk/lang"
)

// Request is what is asked of a system in one step.
type Request struct {
	// Direction has the system's own codes. From is empty if the caller did not give it.
	Direction lang.Direction
	// Hypotheses is how many translations of each segment are wanted.
	Hypotheses int

	// These tune a search, and a system ignores those that its own lacks. Zero takes the system's default.
	Beam           int
	LengthPenalty  string
	Alpha          *float64
	MaxLengthRatio float64
	BatchSize      int

	// These are set only for a system that has the [Ability], or is a [Shortlister].
	Sampling   *Sampling
	NoRepeat   int
	Prefix     *Prefix
	Alignments bool
	Shortlist  bool
}

// Needs returns the abilities that the request calls for.
func (r Request) Needs() (needs []Ability) {
	if r.Sampling != nil {
		needs = append(needs, Sample)
	}
	if r.NoRepeat != 0 {
		needs = append(needs, BanRepeats)
	}
	if r.Prefix.Forces() {
		needs = append(needs, ForcePrefix)
	}
	if r.Alignments {
		needs = append(needs, Align)
	}
	return needs
}

// Prefix is text that translations must begin with. The model may complete its last word, unless
// white space follows that. White space before it is ignored, and a blank sentence stays blank.
type Prefix struct {
	// All is for every sentence, unless Each has one for each. A blank one forces nothing.
	All  string
	Each []string
}

// Forces reports whether any sentence may have a prefix. It is false for nil.
func (p *Prefix) Forces() bool { return p != nil && (p.Each != nil || strings.TrimSpace(p.All) != "") }

// For returns a segment's prefix, and what errors call it.
func (p *Prefix) For(s Segment) (text, name string) {
	if p.Each == nil {
		return p.All, "the prefix"
	}
	return p.Each[s.Place], fmt.Sprint("prefix ", s.Place+1)
}

// Sampling draws translations at random instead of searching for the best. The zero value draws
// from the model's whole distribution.
type Sampling struct {
	// Temperature divides the logits: below 1 is more cautious. Zero is 1, except that candidates
	// for MBR or reranking are drawn more cautiously unless TopK or TopP is set.
	Temperature float64
	// TopK, unless zero, allows only that many of the likeliest pieces. TopP, unless zero, allows
	// only the fewest likeliest ones that have that probability together.
	TopK int
	TopP float64
	// The draws follow from Seed and each sentence's place. First is the place of the call's first sentence.
	Seed  uint64
	First int
}

// The range of [Sampling.Temperature].
const (
	MinTemperature = 0.01
	MaxTemperature = 100.0
)

// Validate reports settings out of range.
func (s Sampling) Validate() error {
	inRange := s.Temperature >= MinTemperature && s.Temperature <= MaxTemperature
	switch {
	case s.Temperature != 0 && !inRange:
		return fmt.Errorf("the temperature is %g; choose from %g to %g", s.Temperature, MinTemperature, MaxTemperature)
	case s.TopK < 0:
		return fmt.Errorf("top-k is %d; choose 1 or more", s.TopK)
	case !(s.TopP >= 0 && s.TopP <= 1):
		return fmt.Errorf("top-p is %g; choose above 0 and up to 1", s.TopP)
	}
	return nil
}
