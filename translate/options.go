package translate

import (
	"fmt"

	"github.com/tolk-mt/tolk/translate/system"
)

// Options says what to translate into and how to search. A zero field takes the model's default.
// An option that the system lacks is an [errors.ErrUnsupported], unless it only tunes the search.
type Options struct {
	// From and To are language codes, matched to the model's by [lang.Find]. To may be left out if
	// the model writes only one language.
	// From decides only the route; see [Translator.Route].
	From, To string
	// Pivot translates into that language first. ZeroShot instead insists on one step.
	Pivot    string
	ZeroShot bool
	// Beam, LengthPenalty, Alpha and MaxLengthRatio are those of [model.Search].
	Beam           int
	LengthPenalty  string
	Alpha          *float64
	MaxLengthRatio float64
	// Sampling, unless nil, takes the place of beam search.
	Sampling *Sampling
	// Shortlist lets each sentence choose among the few pieces that the model folder's shortlist gives it.
	Shortlist bool
	// NoRepeat, unless zero, lets no run of that many pieces occur twice in a sentence's translation.
	NoRepeat int
	// Prefix, unless nil, is how the translations begin.
	Prefix *Prefix
	// MBR chooses the candidate that has the best expected chrF against all of them, the likelier ones
	// counting for more. Rerank, unless nil, chooses with a model of the reverse direction.
	MBR    bool
	Rerank *Reranking
	// Candidates is how many those choose from. The default is the whole beam, or [DefaultSamples].
	Candidates int
	// Alignments asks for [system.Hypothesis.Links].
	Alignments bool
	// BatchSize is the most sentences that are decoded together. It changes only speed and memory.
	BatchSize int
}

// request returns what to ask of the system so that n hypotheses can be returned.
func (t *Translator) request(o Options, n int) (system.Request, error) {
	hypotheses, err := o.candidates(n, t.description.Beam)
	if err != nil {
		return system.Request{}, err
	}
	direction, err := findDirection(t.description.Directions, o.From, o.To)
	if err != nil {
		return system.Request{}, err
	}
	r := system.Request{
		Direction: direction, Hypotheses: hypotheses, BatchSize: o.BatchSize,
		Beam: o.Beam, LengthPenalty: o.LengthPenalty, Alpha: o.Alpha, MaxLengthRatio: o.MaxLengthRatio,
		Sampling: o.sampling(), NoRepeat: o.NoRepeat, Prefix: o.Prefix, Alignments: o.Alignments, Shortlist: o.Shortlist,
	}
	return r, t.check(r)
}

// check refuses a request that is out of range, or beyond the system.
func (t *Translator) check(r system.Request) error {
	for _, need := range r.Needs() {
		if !t.description.Can(need) {
			return cannot(need)
		}
	}
	if r.Sampling != nil {
		if err := r.Sampling.Validate(); err != nil {
			return err
		}
	}
	if checker, ok := t.system.(system.Checker); ok {
		if err := checker.Check(r); err != nil {
			return err
		}
	}
	if r.Hypotheses < 1 {
		return fmt.Errorf("cannot give the %d best; ask for 1 or more", r.Hypotheses)
	}
	return nil
}
