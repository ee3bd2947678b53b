// Package langid tells which of a few known languages a sentence is in, or that it is in none.
//
// It counts the character 1- to 4-grams of words in a sample of each language. A naive Bayes classifier
// chooses among the languages, and a model of each one's spelling says whether the sentence is like it
// at all. Only letters and marks count, in lower case. The same samples give the same identifier, byte
// for byte, and neither learning nor identifying reads more than a fixed amount of text. An
// [Identifier] is safe for concurrent use.
package langid

import (
	"math"
	"slices"
)

// profile is what is remembered of a language.
type profile struct {
	Language string `json:"language"`
	// Total counts all n-grams of the sample, also those that are not kept.
	Total  int            `json:"total"`
	Counts map[string]int `json:"counts"`
}

// Identifier chooses among the languages that it learned.
type Identifier struct {
	profiles  []profile
	spellings []spelling // of each profile
	evidence  map[gram][]vote
}

// vote is the log of how much likelier an n-gram is in a language than in one that never showed it.
type vote struct {
	profile int
	weight  float64
}

// newIdentifier gives an unseen n-gram the same chance in every language: half an occurrence in the
// largest sample. A chance of its own would favour the language with the least text.
func newIdentifier(profiles []profile) *Identifier {
	largest := 1
	for _, p := range profiles {
		largest = max(largest, p.Total)
	}
	id := &Identifier{profiles: profiles, evidence: map[gram][]vote{}}
	for i, p := range profiles {
		id.spellings = append(id.spellings, newSpelling(p))
		for text, count := range p.Counts {
			if g, ok := gramOf(text); ok {
				weight := math.Log(2 * float64(count) * float64(largest) / float64(p.Total))
				id.evidence[g] = append(id.evidence[g], vote{i, weight})
			}
		}
	}
	return id
}

// Knows reports whether a language was learned.
func (id *Identifier) Knows(language string) bool {
	return slices.ContainsFunc(id.profiles, func(p profile) bool { return p.Language == language })
}

// Likeness returns the probability that a sentence is in the given language rather than in one that
// was never learned. A close relative of the language can pass for it.
func (id *Identifier) Likeness(sentence, language string) float64 {
	for i, p := range id.profiles {
		if p.Language == language {
			return id.spellings[i].likeness(sentence)
		}
	}
	return 0
}

// Identify returns the likeliest of the known languages, or "" if the sentence has no letter that any
// sample had. It suits text that can be in no other, such as a model's output; for the rest see [Identifier.Rank].
func (id *Identifier) Identify(sentence string) string {
	language, best := "", 0.0
	scores, _ := id.scores(sentence)
	for i, score := range scores {
		if score > best {
			language, best = id.profiles[i].Language, score
		}
	}
	return language
}

// WrongRate returns the fraction of the sentences that are identified as another language than the given one.
func (id *Identifier) WrongRate(sentences []string, language string) float64 {
	wrong := 0
	for _, sentence := range sentences {
		if found := id.Identify(sentence); found != "" && found != language {
			wrong++
		}
	}
	return float64(wrong) / float64(max(1, len(sentences)))
}

// Fits returns how well a sentence fits each language, in the order of their samples: the mean
// evidence of its n-grams, which is 0 if a language never showed any of them.
func (id *Identifier) Fits(sentence string) []float64 {
	fits, count := id.scores(sentence)
	for i := range fits {
		fits[i] /= float64(max(1, count))
	}
	return fits
}

// scores returns the sum of the votes for each profile, and counts the n-grams.
func (id *Identifier) scores(sentence string) (scores []float64, count int) {
	scores = make([]float64, len(id.profiles))
	for g := range grams(sentence) {
		count++
		for _, v := range id.evidence[g] {
			scores[v.profile] += v.weight
		}
	}
	return scores, count
}
