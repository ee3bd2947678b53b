package kernel

// Concat puts the columns of A and of B side by side.
type Concat struct {
	A, B *Tensor `use:"read"`
	Y    *Tensor `use:"write"`
}

// Split undoes [Concat].
type Split struct {
	X    *Tensor `use:"read"`
	A, B *Tensor `use:"write"`
}

// SpanMean gives row i of Y the mean of the rows of X in Spans[i]: a first row and a number of rows.
type SpanMean struct {
	X, Spans *Tensor `use:"read"`
	Y        *Tensor `use:"write"`
}

// SpanMeanGrad is the gradient of [SpanMean], for spans that cover every real row of X once.
type SpanMeanGrad struct {
	DY, Spans *Tensor `use:"read"`
	DX        *Tensor `use:"write"`
}
