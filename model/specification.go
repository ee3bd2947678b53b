package model

import "github.com/tolk-mt/tolk/internal/engine/kernel"

// specification is a network before it is in any graph.
type specification interface {
	// teach adds the network to a [Training] graph of up to rows tokens a side.
	teach(s scope, rows int, noise Regularization) teacher
	stepping
}

// stepping is a network that can decode. An ensemble can do no more.
type stepping interface {
	// step adds the network to a [Decoding] graph whose hypotheses are the given rows.
	step(s scope, capacity DecodingCapacity, rows kernel.Layout) stepper
}

// kind is all that differs between the values of [Architecture.Kind].
type kind struct {
	conventions Conventions
	validate    func(Architecture) error
	specify     func(*Model) specification
}

var kinds = map[string]kind{
	KindTransformer: {
		conventions: Conventions{"relu", "sines_then_cosines", "sqrt_width", "bos", kernel.NormEpsilon},
		validate:    Architecture.validateTransformer,
		specify:     specifyTransformer,
	},
	KindRecurrent: {
		conventions: Conventions{"tanh", "none", "none", "zeros", kernel.NormEpsilon},
		validate:    Architecture.validateRecurrent,
		specify:     specifyRecurrent,
	},
}

func (m *Model) specification() specification { return kinds[m.Architecture.Kind].specify(m) }

func (m *Model) stepping() stepping {
	if m.members != nil {
		return ensemble{m}
	}
	return m.specification()
}
