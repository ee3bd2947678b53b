package langid

import (
	"math"
	"slices"
)

const (
	// discount is taken from each count, and given to the letters that never followed the same ones.
	discount = 0.9
	// A letter that the sample lacks is one of unseenLetters in its language, and has foreignLetter's chance in others.
	unseenLetters = 1000
	foreignLetter = 0.003
	// strayWords is the part of a language's words, such as names, that are not spelled as it spells.
	strayWords = 0.03
	// evenGain is the gain for each letter at which a text is as likely to be in the language as not. Text like the
	// sample gains over 1, text on other subjects about 0.7, and that of other languages about 0 or less.
	evenGain = 0.2
	// steepest bounds how sure length makes of a gain, since a text's words are not independent of each other.
	steepest = 8
)

// spelling is how one language spells its words: the chance of a letter after up to three others, with
// absolute discounting (Ney et al., 1994). The empty n-gram is followed by every letter and every word's end.
type spelling map[gram]gramCounts

type gramCounts struct {
	own float64
	// followed sums the counts of the remembered n-grams that are one letter longer, and followers numbers them.
	followed, followers float64
}

func newSpelling(p profile) spelling {
	s, words := make(spelling, len(p.Counts)), 0
	for text, count := range p.Counts {
		g, ok := gramOf(text)
		if !ok || g[0] == 0 {
			continue
		}
		s.add(g, count)
		if g[0] == ' ' && g.length() == 2 {
			words += count
		}
	}
	if words > 0 {
		s.add(gram{' '}, words)
	}
	return s
}

func (s spelling) add(g gram, count int) {
	counts := s[g]
	counts.own += float64(count)
	s[g] = counts

	g[g.length()-1] = 0
	before := s[g]
	before.followed += float64(count)
	before.followers++
	s[g] = before
}

// likeness returns the probability that a sentence is in this language rather than in one that is not known.
func (s spelling) likeness(sentence string) float64 {
	text := words(sentence)
	letters, gain := float64(len(text)-1), 0.0
	if letters == 0 {
		return 0
	}
	for len(text) > 1 {
		end := 1 + slices.Index(text[1:], ' ')
		gain += s.wordGain(text[:end+1])
		text = text[end:]
	}
	steepness := min(math.Sqrt(letters), steepest)
	return 1 / (1 + math.Exp(steepness*(evenGain-gain/letters)))
}

// wordGain returns the log of how much likelier a word, between two spaces, is as the language spells
// than as its letters in any order.
func (s spelling) wordGain(word []rune) float64 {
	gain := 0.0
	for end := 2; end <= len(word); end++ {
		chance := s.chance(word[end-1:end], 1.0/unseenLetters)
		inAnyOrder := chance
		if s[gram{word[end-1]}].own == 0 {
			inAnyOrder = foreignLetter
		}
		for start := end - 2; start >= max(0, end-longestGram); start-- {
			chance = s.chance(word[start:end], chance)
		}
		gain += math.Log(chance / inAnyOrder)
	}
	if gain > 0 { // where the exponential could overflow
		return gain + math.Log(1-strayWords+strayWords*math.Exp(-gain))
	}
	return math.Log((1-strayWords)*math.Exp(gain) + strayWords)
}

// chance returns that of the last letter after the others, given its chance after one fewer.
func (s spelling) chance(letters []rune, shorter float64) float64 {
	var whole, start gram
	copy(whole[:], letters)
	copy(start[:], letters[:len(letters)-1])
	before := s[start]
	total := max(before.own, before.followed)
	if total == 0 {
		return shorter
	}
	spare := total - before.followed + discount*before.followers
	return (max(0, s[whole].own-discount) + spare*shorter) / total
}
