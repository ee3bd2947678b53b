package translate

// Options says what to translate into and how to search. A zero field takes the model's default.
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
	// NoRepeat, unless zero, lets no run of that many pieces occur twice in a segment's translation.
	NoRepeat int
	// Prefix, unless nil, is how the translations begin.
	Prefix *Prefix
	// MBR chooses the candidate that has the best expected chrF against all of them, the likelier ones
	// counting for more. Rerank, unless nil, chooses with a model of the reverse direction.
	MBR    bool
	Rerank *Reranking
	// Candidates is how many those choose from. The default is the whole beam, or [DefaultSamples].
	Candidates int
	// Alignments asks for [Hypothesis.Links].
	Alignments bool
	// BatchSize is the most sentences that are decoded together. It changes only speed and memory.
	BatchSize int
}
