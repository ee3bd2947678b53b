package kernel

// The elements of the Settings tensor, which the host writes before each update.
const (
	SettingRate           = iota // the schedule's factor on every learning rate
	SettingFirstMoment           // Adam's bias corrections: 1/(1-beta1^step)
	SettingSecondMoment          // 1/(1-beta2^step)
	SettingAveragingShare        // the share of the new weights in their running average
	SettingCount
)

// The elements of the Status tensor, which stays on the device so that no update waits for the host.
const (
	StatusScale          = iota // the factor that clips this update's gradients; 0 skips the update
	StatusNorm                  // the last gradient norm, before clipping
	StatusLossSum               // the sum of the losses of the updates that were taken
	StatusTaken                 // the number of those updates
	StatusSkipped               // updates skipped for a non-finite gradient
	StatusSkipRun               // updates skipped since the last one taken
	StatusLongestSkipRun        // the highest that StatusSkipRun has been
	// A device whose activations have a narrow range scales the gradients up in [CrossEntropy] and
	// down again in [Clip]. It keeps its state in these two, which start at 0; other devices ignore them.
	StatusBackoff  // how often the scale stands halved after an overflow
	StatusCleanRun // updates taken since the scale last changed
	StatusCount
)

// FullBackoff is the [StatusBackoff] at which gradients are not scaled at all: the scale is
// 2^(FullBackoff - backoff). The backoff falls below 0 after long runs without an overflow.
const FullBackoff = 16

// Clip measures the norm of Gradients, decides from it and from Loss, [1, 1], whether and at what
// scale the update is taken, and records that in Status. A MaxNorm of 0 never scales.
type Clip struct {
	Gradients, Loss *Tensor `use:"read"`
	Status          *Tensor `use:"update"`
	MaxNorm         float32
}

// Step holds what every rule for changing weights needs. A kernel that embeds it changes nothing
// if the update is skipped. With rate = Rate * Settings[SettingRate], it computes
// Weights = Weights * (1 - rate*Decay) - rate * direction.
type Step struct {
	Settings, Status *Tensor `use:"read"`
	Weights          *Tensor `use:"update"`
	Rate, Decay      float32
}

// Adam steps along the bias-corrected First / (sqrt(Second) + Epsilon).
type Adam struct {
	Step
	Gradients             *Tensor `use:"read"`
	First, Second         *Tensor `use:"update"`
	Beta1, Beta2, Epsilon float32
}

// Adagrad steps along Gradients / (sqrt(Squares) + Epsilon), where Squares sums all squared gradients.
type Adagrad struct {
	Step
	Gradients *Tensor `use:"read"`
	Squares   *Tensor `use:"update"`
	Epsilon   float32
}

// Descend steps along Scale * Direction.
type Descend struct {
	Step
	Direction *Tensor `use:"read"`
	Scale     float32
}

// NesterovEpsilon is added to the norms in [Nesterov].
const NesterovEpsilon = 1e-7

// Nesterov computes Momentum = Beta*Momentum + g and Direction = g + Beta*Momentum from the clipped
// gradient g, and scales each of the Count equal blocks of Direction to unit norm. If the update
// is skipped, Momentum is left alone and Direction is zero.
type Nesterov struct {
	Gradients, Status *Tensor `use:"read"`
	Momentum          *Tensor `use:"update"`
	Direction         *Tensor `use:"write"`
	Beta              float32
	Count             int
}

// BatchProduct computes C = Alpha*op(A)·op(B) + Beta*Addend for Count matrices, which each tensor
// stacks by rows. Addend is optional. Symmetric promises that every C is symmetric.
type BatchProduct struct {
	A, B, Addend           *Tensor `use:"read"`
	C                      *Tensor `use:"write"`
	TransposeA, TransposeB bool
	Symmetric              bool
	Alpha, Beta            float32
	Count                  int
}

// Average moves Mean towards Weights by Settings[SettingAveragingShare].
type Average struct {
	Weights, Settings *Tensor `use:"read"`
	Mean              *Tensor `use:"update"`
}

// Clear sets X to zero.
type Clear struct {
	X *Tensor `use:"write"`
}
