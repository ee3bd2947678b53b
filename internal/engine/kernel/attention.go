package kernel

// Heads describes multi-head scaled dot-product attention over packed sentences.
//
// The queries are the first Width columns of Q. The keys, then the values, are the last 2*Width
// columns of KV. So Q and KV may be one [rows, 3*Width] tensor. Spans are [sentences, 2]: the first
// row and the number of rows. Query spans cover every real row of Q once, and no span is empty.
type Heads struct {
	Q, KV, QuerySpans, KeySpans *Tensor `use:"read"`
	Width, Count                int
	// Causal hides from each query the keys that come later in the sentence.
	Causal bool
}

// Attention writes the attended values of all heads to Y, [rows of Q, Width]. LogSums, [rows of Q, Count],
// is for the logarithm of each softmax's denominator, if the device's [AttentionGrad] reads that.
type Attention struct {
	Heads
	Y       *Tensor `use:"write"`
	LogSums *Tensor `use:"write,optional"`
}

// AttentionWeights writes the weights of an [Attention] that is not causal, averaged over the heads,
// to the first columns of Weights, [rows of Q, at least the longest key span], and zero to the rest.
type AttentionWeights struct {
	Heads
	Weights *Tensor `use:"write"`
}

// AttentionGrad is the gradient of [Attention], whose weights it computes again. DQ and DKV are
// laid out like Q and KV, and are one tensor if those are. Key spans cover every real row once.
type AttentionGrad struct {
	Heads
	Y, LogSums, DY *Tensor `use:"read"`
	DQ, DKV        *Tensor `use:"write"`
}

// CachedAttention is one decoding step of causal self-attention. Row i of QKV, [rows, 3*width],
// continues the hypothesis whose positions lie in the rows of Cache, [slots, 2*width], that the
// span Spans[i] of Ancestry lists. Its key and value are stored in the last of those slots first.
type CachedAttention struct {
	QKV, Ancestry, Spans *Tensor `use:"read"`
	Cache                *Tensor `use:"update"`
	Y                    *Tensor `use:"write"`
	Heads                int
}

// ExtendAncestry writes the span Spans[i] of Ancestry, [elements, 1], for each row i of Links, [rows, 2].
// Its last element is Links[i][1], and those before it are copied from element Links[i][0] on. No span
// overlaps what is copied.
type ExtendAncestry struct {
	Spans, Links *Tensor `use:"read"`
	Ancestry     *Tensor `use:"update"`
}

// Additive describes the attention of Bahdanau et al. (2015). Row i of Queries attends to the rows j
// of Keys and Values in Spans[i], with weights softmax_j(Vector · tanh(Queries[i] + Keys[j])).
type Additive struct {
	Queries, Keys, Values, Vector, Spans *Tensor `use:"read"`
}

// AdditiveAttention writes the weighted values to Y, and the weights to the first columns of Weights.
type AdditiveAttention struct {
	Additive
	Y, Weights *Tensor `use:"write"`
}

// AdditiveAttentionGrad is the gradient of [AdditiveAttention] in a [Loop]. The rows of a step share no
// span, and row i has the same one at every step. DScores, laid out like Weights, is that of the scores.
type AdditiveAttentionGrad struct {
	Additive
	Weights, DY             *Tensor `use:"read"`
	DQueries, DScores       *Tensor `use:"write"`
	DKeys, DValues, DVector *Tensor `use:"add"`
}
