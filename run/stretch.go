package run

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tolk-mt/tolk/internal/build"
)

// stretch is a part of the training under the same conditions.
type stretch struct {
	// From is the number of updates before it.
	From int `json:"from_step"`
	// MaxEpochs and MaxSteps are as configured, and came to Budget updates.
	MaxEpochs float64    `json:"max_epochs,omitempty"`
	MaxSteps  int        `json:"max_steps,omitempty"`
	Budget    int        `json:"budget"`
	Build     build.Info `json:"build"`
	Device    string     `json:"device"`
	Precision string     `json:"precision,omitempty"`
	Ranks     int        `json:"ranks"`
}

// inherit carries over the history of the manifest that m will replace, which may be nil.
func (m *manifest) inherit(earlier *manifest) {
	if earlier == nil {
		return
	}
	m.Stretches = earlier.Stretches
	m.Chosen = merged(earlier.Chosen, m.Chosen) // a key that this call was given may be open again in the next
}

// trainingFrom notes that training goes on after a step. Whatever had followed that step was lost.
func (m manifest) trainingFrom(step int, o Options) manifest {
	m.Stretches = slices.DeleteFunc(slices.Clone(m.Stretches), func(s stretch) bool { return s.From >= step })
	next := m.latest()
	next.MaxEpochs, next.MaxSteps, next.Precision = o.Budget.Epochs, o.Budget.Steps, o.Precision
	if n := len(m.Stretches); n > 0 {
		if next.From = m.Stretches[n-1].From; next == m.Stretches[n-1] {
			return m
		}
	}
	next.From = step
	m.Stretches = append(m.Stretches, next)
	return m
}

func (m *manifest) latest() stretch {
	return stretch{Budget: m.Budget, Build: m.Build, Device: m.Device, Ranks: m.Ranks}
}

// conditions returns at least one stretch.
func (m *manifest) conditions() []stretch {
	if len(m.Stretches) == 0 {
		return []stretch{m.latest()}
	}
	return m.Stretches
}

func (r *Record) allConditions() []stretch {
	var all []stretch
	for _, training := range r.trainings() {
		all = append(all, training.manifest.conditions()...)
	}
	return all
}

func (s stretch) onCPU() bool { return strings.HasPrefix(s.Device, "cpu") }

func (s stretch) hardware() string {
	if s.Ranks > 1 {
		return fmt.Sprintf("%s, %d ranks", s.Device, s.Ranks)
	}
	return s.Device
}

// arithmetic is the device's name without the threads and the card's number, which change no result.
func (s stretch) arithmetic() string {
	return regexp.MustCompile(`, \d+ threads?|:\d+`).ReplaceAllString(s.Device, "")
}

// otherArithmetic says what, between the stretches of a run and of its reproduction, can change a result.
func otherArithmetic(was, now []stretch) []string {
	var causes []string
	// compare reports whether it added a cause.
	compare := func(format string, aspect func(stretch) string) bool {
		var sides [2]string
		for side, stretches := range [][]stretch{was, now} {
			var values []string
			for _, s := range stretches {
				values = append(values, aspect(s))
			}
			sides[side] = strings.Join(slices.Compact(values), ", then ")
		}
		if sides[0] != sides[1] {
			causes = append(causes, fmt.Sprintf(format, sides[0], sides[1]))
		}
		return sides[0] != sides[1]
	}
	if compare("the device was %s and is now %s; instruction sets, cards and precisions round differently, and training magnifies that", stretch.arithmetic) {
		causes[0] += instructionSetAdvice(was, now)
	}
	compare("the number of ranks was %s and is now %s; gradients are then summed in another order, so start as many as the run had", func(s stretch) string { return fmt.Sprint(s.Ranks) })
	compare("the build was tolk %s and is now %s", func(s stretch) string { return s.Build.String() })
	return causes
}

// instructionSetAdvice says how this processor can compute as the run's did, if it can.
func instructionSetAdvice(was, now []stretch) string {
	always := func(stretches []stretch, set string) bool {
		return !slices.ContainsFunc(stretches, func(s stretch) bool { return !strings.HasPrefix(s.Device, "cpu ("+set+",") })
	}
	switch {
	case always(was, "AVX2") && always(now, "AVX-512"):
		return ". To use AVX2 here, put GODEBUG=cpu.avx512f=off before the command"
	case always(was, "AVX-512") && now[0].onCPU() && !always(now, "AVX-512"):
		return ". Only a processor with AVX-512 can give the same bits"
	}
	return ""
}
