package langid

import (
	"cmp"
	"iter"
	"maps"
	"slices"
)

const (
	// SampleBytes is about how much of each language [Learn] reads.
	SampleBytes = 256 << 10
	// keptGrams are the commonest n-grams of each language that are remembered.
	keptGrams = 8000
)

// Sample is text in one language.
type Sample struct {
	Language  string
	Sentences iter.Seq[string]
}

// Learn reads the start of each sample.
func Learn(samples []Sample) *Identifier {
	profiles := make([]profile, len(samples))
	for i, sample := range samples {
		profiles[i] = newProfile(sample)
	}
	return newIdentifier(profiles)
}

func newProfile(sample Sample) profile {
	p := profile{Language: sample.Language, Counts: map[string]int{}}
	counts, read := map[gram]int{}, 0
	for sentence := range sample.Sentences {
		for g := range grams(sentence) {
			counts[g]++
			p.Total++
		}
		read += 1 + min(len(sentence), sentenceRunes)
		if read >= SampleBytes {
			break
		}
	}
	commonest := slices.SortedFunc(maps.Keys(counts), func(a, b gram) int {
		return cmp.Or(cmp.Compare(counts[b], counts[a]), slices.Compare(a[:], b[:]))
	})
	for _, g := range commonest[:min(keptGrams, len(commonest))] {
		p.Counts[g.String()] = counts[g]
	}
	return p
}

// Merge returns an identifier of all the languages that the given ones know, each as the first of
// them learned it. A nil one knows none.
func Merge(ids ...*Identifier) *Identifier {
	var merged Identifier
	for _, id := range ids {
		if id == nil {
			continue
		}
		for _, p := range id.profiles {
			if !merged.Knows(p.Language) {
				merged.profiles = append(merged.profiles, p)
			}
		}
	}
	return newIdentifier(merged.profiles)
}
