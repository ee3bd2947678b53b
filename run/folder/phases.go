package folder

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tolk-mt/tolk/internal/build"
	"github.com/tolk-mt/tolk/train"
)

// Phase is a part of a training under the same conditions.
type Phase struct {
	// From is the number of updates before it.
	From int `json:"from_step"`
	// MaxEpochs and MaxSteps are as configured, and came to Budget updates.
	MaxEpochs float64    `json:"max_epochs,omitempty"`
	MaxSteps  int        `json:"max_steps,omitempty"`
	Budget    int        `json:"budget"`
	Build     build.Info `json:"build"`
	Device    string     `json:"device"`
	// Precision is as it was asked for, and UsedPrecision what the device made of that.
	Precision     string `json:"precision,omitempty"`
	UsedPrecision string `json:"used_precision,omitempty"`
	Ranks         int    `json:"ranks"`
}

// WithPhase notes that training goes on after next.From. Whatever had followed that step was lost.
func (m Manifest) WithPhase(next Phase) Manifest {
	m.Phases = slices.DeleteFunc(slices.Clone(m.Phases), func(p Phase) bool { return p.From >= next.From })
	if len(m.Phases) > 0 {
		unchanged := m.Phases[len(m.Phases)-1]
		unchanged.From = next.From
		if next == unchanged {
			return m
		}
	}
	m.Phases = append(m.Phases, next)
	return m
}

// Latest returns the conditions of the latest call that trained, as far as they stand outside the phases.
func (m *Manifest) Latest() Phase {
	return Phase{Budget: m.Budget, Build: m.Build, Device: m.Device, Ranks: m.Ranks}
}

// AllPhases returns at least one, also for a manifest from before they were stored.
func (m *Manifest) AllPhases() []Phase {
	if len(m.Phases) > 0 {
		return m.Phases
	}
	only := m.Latest()
	only.UsedPrecision = precisionInName(only.Device)
	return []Phase{only}
}

// LastPhase returns the last of [Manifest.AllPhases].
func (m *Manifest) LastPhase() Phase {
	phases := m.AllPhases()
	return phases[len(phases)-1]
}

// Budgets returns the first phase, and each with which the budget grew.
func (m *Manifest) Budgets() []Phase {
	return slices.CompactFunc(slices.Clone(m.AllPhases()), func(a, b Phase) bool { return a.Budget == b.Budget })
}

// Nearest gives the choices that a machine leaves to tolk the values that the run had.
// Several ranks have made theirs already.
func (m *Manifest) Nearest(machine train.Machine) train.Machine {
	if machine.Team != nil {
		return machine
	}
	last := m.LastPhase()
	isOpen := func(choice string) bool { return choice == "" || choice == "auto" }
	if isOpen(machine.Device) && last.onCPU() {
		machine.Device = "cpu"
	}
	staysOnCPU := machine.Device == "cpu" && last.onCPU()
	leavesGPU := machine.Device == "cpu" && !last.onCPU()
	if isOpen(machine.Precision) && last.Precision != "" && !leavesGPU {
		machine.Precision = last.Precision
	}
	if isOpen(machine.Precision) && staysOnCPU && last.UsedPrecision == "float32" {
		machine.Precision = "float32" // though this processor may have a faster one
	}
	return machine
}

func (p Phase) onCPU() bool { return strings.HasPrefix(p.Device, "cpu") }

// Uses reports whether the phase ran on a CPU with an instruction set, such as "AVX2".
func (p Phase) Uses(instructions string) bool {
	return strings.HasPrefix(p.Device, "cpu ("+instructions+",")
}

var threadsAndCard = regexp.MustCompile(`, \d+ threads?|:\d+`)

// Arithmetic is the device's name without the threads and the card's number, which change no result.
func (p Phase) Arithmetic() string { return threadsAndCard.ReplaceAllString(p.Device, "") }

// DescribePhases returns one aspect of some phases, as in "this, then that".
func DescribePhases(phases []Phase, aspect func(Phase) string) string {
	var values []string
	for _, p := range phases {
		values = append(values, aspect(p))
	}
	return strings.Join(slices.Compact(values), ", then ")
}

// ArithmeticChanges says what, between the phases of a run and of its reproduction, can change a result.
func ArithmeticChanges(was, now []Phase) []string {
	var causes []string
	compare := func(aspect func(Phase) string, subject, consequence string) {
		before, after := DescribePhases(was, aspect), DescribePhases(now, aspect)
		if before != after {
			causes = append(causes, fmt.Sprintf("%s %s and is now %s%s", subject, before, after, consequence))
		}
	}
	const rounding = "; instruction sets, cards and precisions round differently, and training magnifies that"
	compare(Phase.Arithmetic, "the device was", rounding+instructionSetAdvice(was, now))
	compare(func(p Phase) string { return fmt.Sprint(p.Ranks) }, "the number of ranks was",
		"; gradients are then summed in another order, so start as many as the run had")
	compare(func(p Phase) string { return p.Build.String() }, "the build was tolk", "")
	return causes
}

// instructionSetAdvice says how this processor can compute as the run's did, if it can.
func instructionSetAdvice(was, now []Phase) string {
	always := func(phases []Phase, instructions string) bool {
		return !slices.ContainsFunc(phases, func(p Phase) bool { return !p.Uses(instructions) })
	}
	switch {
	case always(was, "AVX2") && always(now, "AVX-512"):
		return ". To use AVX2 here, put GODEBUG=cpu.avx512f=off before the command"
	case always(was, "AVX-512") && now[0].onCPU() && !always(now, "AVX-512"):
		return ". Only a processor with AVX-512 can give the same bits"
	}
	return ""
}
