package backtranslate

import (
	"slices"
	"strings"
	"unicode"
)

// Fault is why a translation makes no pair.
type Fault string

// The faults, in the order in which they are looked for.
const (
	Empty         Fault = "empty"
	Looping       Fault = "looping"
	Copied        Fault = "copied"
	WrongLanguage Fault = "wrong_language"
)

var faults = []Fault{Empty, Looping, Copied, WrongLanguage}

const (
	// A loop is up to longestPeriod bytes, said loopRepeats times or more over at least shortestLoop bytes.
	longestPeriod = 100
	loopRepeats   = 3
	shortestLoop  = 20
	// copiedOverlap is the part of two sentences' distinct words beyond which one is a copy.
	copiedOverlap = 0.75
)

// judge returns "" for a sound translation of the original.
func (j Job) judge(translation, original string) Fault {
	made, given := distinctWords(translation), distinctWords(original)
	switch {
	case len(made) == 0:
		return Empty
	case loops(translation) && !loops(original):
		return Looping
	case overlap(made, given) > copiedOverlap:
		return Copied
	case j.Identify == nil:
		return ""
	}
	if language := j.Identify(translation); language != "" && language != j.Direction.From {
		return WrongLanguage
	}
	return ""
}

// distinctWords returns them sorted and in lower case.
func distinctWords(text string) []string {
	separates := func(r rune) bool { return !unicode.In(r, unicode.L, unicode.M, unicode.N) }
	words := strings.FieldsFunc(strings.ToLower(text), separates)
	slices.Sort(words)
	return slices.Compact(words)
}

// overlap is the Jaccard index of two sorted sets.
func overlap(a, b []string) float64 {
	shared := 0
	for _, word := range a {
		if _, found := slices.BinarySearch(b, word); found {
			shared++
		}
	}
	return float64(shared) / float64(len(a)+len(b)-shared)
}

func loops(text string) bool {
	for period := 1; period <= min(longestPeriod, len(text)/loopRepeats); period++ {
		repeating := period
		for i := period; i < len(text); i++ {
			repeating++
			if text[i] != text[i-period] {
				repeating = period
			} else if repeating >= max(loopRepeats*period, shortestLoop) {
				return true
			}
		}
	}
	return false
}
