package kernel

// Filter says which pieces each row may take. Row i may take piece j if Classes[j] <= Levels[i] and
// j is not in the span BannedSpans[i] of Banned; those two are optional. A level that [Only] made
// allows its one piece, whatever the rest says.
type Filter struct {
	Classes, Levels, Banned, BannedSpans *Tensor `use:"read"`
}

// Only returns the level that allows just one piece, and the piece of such a level, which is negative.
func Only(piece int32) int32 { return -1 - piece }

// TopK finds the most probable columns of each row of Logits, best first and the lower column
// first among equals. LogProbs are normalised over all columns. Where too few are allowed, the
// rest of IDs is -1.
type TopK struct {
	Logits *Tensor `use:"read"`
	Filter
	LogProbs, IDs *Tensor `use:"write"`
}

// ListedTopK is [TopK] of X·Tableᵀ + Bias, in which row i has only the pieces in the span
// ListSpans[RowLists[i]] of Lists. Those ascend, and no list is empty. Rows with one list are
// neighbours. Bias is optional.
type ListedTopK struct {
	X, Table, Bias, Lists, ListSpans, RowLists *Tensor `use:"read"`
	Filter
	LogProbs, IDs *Tensor `use:"write"`
}

// Sample draws one column of each row of Logits; its other operands are those of [TopK].
//
// Attempt n takes the column at which the running sum of the weights passes [Uniform](Keys[i], n) of
// their total. If TopK or TopP excludes it, the next attempt is among the likelier columns only.
type Sample struct {
	Logits, Keys *Tensor `use:"read"`
	Filter
	LogProbs, IDs *Tensor `use:"write"`
	Drawing
}

// Drawing weighs a column by exp(logit / Temperature). It excludes one if TopK others are likelier,
// or if those hold TopP of the weight. A zero TopK or TopP excludes none.
type Drawing struct {
	Temperature, TopP float32
	TopK              int
}

// Truncates reports whether any column may be excluded.
func (d Drawing) Truncates() bool { return d.TopK > 0 || d.TopP > 0 }
