package kernel

// Function is an element-wise nonlinearity.
type Function int

// The nonlinearities that a product can end with.
const (
	Identity Function = iota
	ReLU
	Tanh
)

// Product computes C = f(op(A)·op(B) + Bias). Bias is optional, [1, columns of C].
// C accumulates only where there is neither a bias nor a function.
type Product struct {
	A, B, Bias             *Tensor `use:"read"`
	C                      *Tensor `use:"add"`
	TransposeA, TransposeB bool
	Function               Function
}

// FunctionGrad computes DX = DY * f'(x) from Y = f(x).
type FunctionGrad struct {
	Y, DY    *Tensor `use:"read"`
	DX       *Tensor `use:"write"`
	Function Function
}

// ColumnSum adds up the rows of X into Sum, [1, columns].
type ColumnSum struct {
	X   *Tensor `use:"read"`
	Sum *Tensor `use:"add"`
}

// Sum computes Y = A + B. Y may be A, and A may be one that [Frame.Discards].
type Sum struct {
	A, B *Tensor `use:"read"`
	Y    *Tensor `use:"write"`
}

// Embed computes Y[i] = Scale * Table[IDs[i]] + PositionTable[Positions[i]]. Positions are optional.
// A negative id stands for a row of zeros. Table holds weights or activations.
type Embed struct {
	Table, IDs, PositionTable, Positions *Tensor `use:"read"`
	Y                                    *Tensor `use:"write"`
	Scale                                float32
}

// EmbedGrad adds Scale * DY[i] to DTable[IDs[i]], in the order of i, skipping negative ids.
type EmbedGrad struct {
	DY, IDs *Tensor `use:"read"`
	DTable  *Tensor `use:"add"`
	Scale   float32
}

// Residual computes Y = X + dropout(Branch). X is optional.
type Residual struct {
	X, Branch *Tensor `use:"read"`
	Y         *Tensor `use:"write"`
	Dropout
}

// NormEpsilon is added to the variance in [Norm].
const NormEpsilon = 1e-5

// Norm is layer normalisation of each row. Stats, [rows, 2], gets the mean and 1/deviation.
type Norm struct {
	X, Gain, Bias *Tensor `use:"read"`
	Y             *Tensor `use:"write"`
	Stats         *Tensor `use:"write,optional"`
}

// ResidualNorm is a [Residual] and the [Norm] of its result, in one pass.
type ResidualNorm struct {
	Residual *Residual `use:"kernel"`
	Norm     *Norm     `use:"kernel"`
}

// NormGrad is the gradient of [Norm].
type NormGrad struct {
	X, Gain, Stats, DY *Tensor `use:"read"`
	DX, DGain, DBias   *Tensor `use:"add"`
}

// CrossEntropy projects each row of X onto the rows of Table and takes the label-smoothed
// cross-entropy with Targets, without ever holding all the logits. Loss, [1, 1], is the sum of
// the rows' losses times RowWeights; DX, DTable and DBias are its gradients; RowLosses are unweighted.
// The smoothed label gives Smoothing/rows(Table) to every piece, the target included.
// Status is optional; see [StatusBackoff].
//
// With a Consistency, rows 2i and 2i+1 are twins of equal weight, and the loss of each also has that
// many times KL(p‖q) + KL(q‖p), halved, between the twins' predictions.
type CrossEntropy struct {
	X, Table, Targets, RowWeights *Tensor `use:"read"`
	Bias                          *Tensor `use:"read"` // optional, [1, rows of Table]
	Status                        *Tensor `use:"read"`
	Loss                          *Tensor `use:"add"`
	RowLosses, DX                 *Tensor `use:"write,optional"`
	DTable, DBias                 *Tensor `use:"add,optional"`
	Objective
}

// Objective shapes the loss of [CrossEntropy].
type Objective struct{ Smoothing, Consistency float32 }
