package langid

import (
	"cmp"
	"math"
	"slices"
)

// Guess is a language with the probability that a sentence is in it.
type Guess struct {
	Language    string
	Probability float64
}

// Sure reports whether the language is likelier than all others together, the unknown ones included.
func (g Guess) Sure() bool { return g.Probability >= 0.5 }

// Rank returns the known languages among the given ones, likeliest first. What their probabilities
// leave of 1 is that of an unknown language. It returns none if the sentence has no letter that their samples had.
func (id *Identifier) Rank(sentence string, among []string) []Guess {
	var guesses []Guess
	scores, _ := id.scores(sentence)
	best, total := 0.0, 0.0
	for i, p := range id.profiles {
		if slices.Contains(among, p.Language) {
			guesses = append(guesses, Guess{p.Language, scores[i]})
			best = max(best, scores[i])
		}
	}
	if best == 0 {
		return nil
	}
	// Each letter is in n-grams of every length, which the scores count as independent evidence.
	const overlap = longestGram * (longestGram + 1) / 2
	for i := range guesses {
		guesses[i].Probability = math.Exp((guesses[i].Probability - best) / overlap)
		total += guesses[i].Probability
	}
	for i, guess := range guesses {
		guesses[i].Probability *= id.Likeness(sentence, guess.Language) / total
	}
	slices.SortStableFunc(guesses, func(a, b Guess) int { return cmp.Compare(b.Probability, a.Probability) })
	return guesses
}
