package run

import (
	"github.com/tolk-mt/tolk/run/backtranslate"
	"github.com/tolk-mt/tolk/train"
)

// These stand for the types of other packages until this one is split.
type (
	Machine         = train.Machine
	Interval        = train.Interval
	Schedule        = train.Schedule
	Optimizer       = train.Optimizer
	Select          = train.Select
	Backtranslation = backtranslate.Options
)

// The kinds of schedule.
const (
	Linear      = train.Linear
	InverseSqrt = train.InverseSqrt
	Constant    = train.Constant
)
