package clean

import "slices"

// Reason says why a pair is left out of training. A pair counts under the first that applies.
type Reason string

// The reasons, in the order in which they are tried.
const (
	InvalidUTF8   Reason = "invalid_utf8"
	Malformed     Reason = "malformed"
	Empty         Reason = "empty"
	HeldOut       Reason = "held_out"
	Overlap       Reason = "overlap"
	TooLong       Reason = "too_long"
	Duplicate     Reason = "duplicate"
	Untranslated  Reason = "untranslated"
	WrongLanguage Reason = "wrong_language"
	LengthRatio   Reason = "length_ratio"
	LowAlignment  Reason = "low_alignment"
)

// Reasons lists them in that order.
func Reasons() []Reason {
	all := slices.Clone(reasons[Keep+1:])
	slices.Reverse(all)
	return all
}

// Verdict is the fate of a line or a pair in one byte: [Keep], or a [Reason]. A pair's is the greatest
// of its own and its two lines'. Cached corpora store these numbers.
type Verdict uint8

// Keep is the verdict on what is trained on.
const (
	Keep Verdict = iota
	dropAlignment
	dropRatio
	dropLanguage
	dropCopy
	dropDuplicate
	dropTooLong
	dropOverlap
	dropHeldOut
	dropEmpty
	dropMalformed
	dropInvalid
)

var reasons = [...]Reason{
	dropAlignment: LowAlignment,
	dropRatio:     LengthRatio,
	dropLanguage:  WrongLanguage,
	dropCopy:      Untranslated,
	dropDuplicate: Duplicate,
	dropTooLong:   TooLong,
	dropOverlap:   Overlap,
	dropHeldOut:   HeldOut,
	dropEmpty:     Empty,
	dropMalformed: Malformed,
	dropInvalid:   InvalidUTF8,
}

// Reason is empty for [Keep].
func (v Verdict) Reason() Reason { return reasons[v] }

// Verdict returns the one that drops a line for this reason, which must be one of [Reasons].
func (r Reason) Verdict() Verdict { return Verdict(slices.Index(reasons[:], r)) }
