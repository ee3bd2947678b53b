package eval

import (
	"errors"
	"fmt"
	"slices"
)

// Text is a system's output or a reference, with the name that results and errors call it by.
type Text struct {
	Name  string
	Lines []string
}

// Options holds the settings of a comparison.
type Options struct {
	Settings
	// Language and Sources are those of the [Set].
	Language string
	Sources  []string
	// Seed fixes the bootstrap's draws.
	Seed uint64
	// Read, unless nil, is how [CompareFiles] gets the lines of a system's or a reference's file.
	Read func(path string, system bool) ([]string, error)
	// Name, unless nil, is what results and errors call such a file, as when its path holds a secret.
	Name func(path string) string
}

// Compare scores each system with each metric. Given several, it tests each against the first.
func Compare(systems, references []Text, o Options) (*Report, error) {
	if len(systems) == 0 {
		return nil, errors.New("there is no translation to score; give at least one")
	}
	for _, text := range slices.Concat(references, systems[1:]) {
		if err := checkLineCounts(systems[0], text); err != nil {
			return nil, err
		}
	}
	if len(systems[0].Lines) == 0 {
		return nil, fmt.Errorf("%s has no lines, so there is nothing to score", systems[0].Name)
	}
	set := Set{Language: o.Language, Sources: o.Sources}
	for _, reference := range references {
		set.References = append(set.References, reference.Lines)
	}
	metrics, err := o.New(set)
	if err != nil {
		return nil, err
	}
	return compareBy(metrics, systems, firstReferences(set.References), o.Seed)
}

// compareBy is given one reference, to check the systems' text against.
func compareBy(metrics ByMetric[Metric], systems []Text, reference []string, seed uint64) (*Report, error) {
	report := &Report{Systems: make([]Result, len(systems))}
	warnings := make([][]string, len(systems))
	for _, m := range metrics {
		lines, estimates, err := estimate(m.Value, systems, seed)
		if err != nil {
			return nil, err
		}
		report.names.Set(m.Key, m.Value.Name())
		report.Warnings = append(report.Warnings, m.Value.Warnings()...)
		for s, system := range systems {
			report.Systems[s].Scores.Set(m.Key, estimates[s])
			if m.Key == KeyBLEU {
				warnings[s] = shortLineWarnings(system.Name, Sum(lines[s]))
			}
		}
	}
	for s, system := range systems {
		report.Systems[s].Name = system.Name
		report.Warnings = slices.Concat(report.Warnings, warnings[s], textWarnings(system, reference))
	}
	return report, nil
}

// estimate returns the line statistics and the score of each system, resampled if there are several.
func estimate(m Metric, systems []Text, seed uint64) ([][]Stats, []Estimate, error) {
	lines := make([][]Stats, len(systems))
	for s, system := range systems {
		var err error
		lines[s], err = m.Lines(system.Lines)
		if err != nil {
			return nil, nil, err
		}
	}
	if len(systems) == 1 {
		return lines, []Estimate{{Score: m.Value(Sum(lines[0])), Signature: m.Signature()}}, nil
	}
	return lines, Bootstrap(m, lines, seed), nil
}
