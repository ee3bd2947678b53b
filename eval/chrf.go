package eval

import (
	"fmt"
	"strings"
)

const (
	charOrder    = 6
	maxWordOrder = 2
	recallWeight = 4 // beta squared
)

// ChrFOptions chooses the variant of chrF. The zero value is the usual one.
type ChrFOptions struct {
	// WordOrder adds word n-grams up to that length: 0 is chrF, 1 is chrF+ and 2 is chrF++.
	WordOrder int
	Lowercase bool
}

// ChrF returns the character n-gram F-score of Popović (2015), with six orders and beta 2.
func ChrF(hyps []string, refs [][]string, o ChrFOptions) (Score, error) {
	m, err := NewChrF(refs, o)
	if err != nil {
		return Score{}, err
	}
	return scoreWhole(m, hyps)
}

// NewChrF returns [ChrF] against refs, which must not change while it is in use.
func NewChrF(refs [][]string, o ChrFOptions) (Metric, error) {
	if err := checkReferences(refs); err != nil {
		return nil, err
	}
	if o.WordOrder < 0 || o.WordOrder > maxWordOrder {
		return nil, fmt.Errorf("chrF has no word order %d; choose 0 for chrF, 1 for chrF+ or 2 for chrF++", o.WordOrder)
	}
	return &overlap{
		name:      "chrF" + strings.Repeat("+", o.WordOrder),
		settings:  fmt.Sprintf("eff:yes|nc:%d|nw:%d|space:no", charOrder, o.WordOrder),
		lowercase: o.Lowercase,
		refs:      refs,
		value:     chrfValue,
		count:     o.stats,
	}, nil
}

// stats returns the counts against the reference that scores best, the first in a tie.
func (o ChrFOptions) stats(w *workspace, sides []string) Stats {
	w.byReference = zeroed(w.byReference, len(sides)-1)
	fill := func(first, orders int) {
		for order := 1; order <= orders; order++ {
			w.count(order)
			for r := range w.byReference {
				// An order that the reference is too short for is not held against the hypothesis.
				if ref := w.sides[1+r : 2+r]; ref[0].total(order) > 0 {
					counts := Counts{w.sides[0].total(order), ref[0].total(order), w.matched(ref)}
					w.byReference[r].NGrams[first+order-1] = counts
				}
			}
		}
	}
	w.loadCharacters(sides)
	fill(0, charOrder)
	if o.WordOrder > 0 {
		w.loadWords(sides, eachChrFWord)
		fill(charOrder, o.WordOrder)
	}
	best := w.byReference[0]
	for _, s := range w.byReference[1:] {
		if chrfValue(s) > chrfValue(best) {
			best = s
		}
	}
	return best
}

// eachChrFWord splits one punctuation mark off each word: the last character, or else the first.
func eachChrFWord(text string, yield func(string)) {
	eachWord(text, func(word string) {
		switch last := len(word) - 1; {
		case last > 0 && isASCIIPunctuation(rune(word[last])):
			yield(word[:last])
			yield(word[last:])
		case last > 0 && isASCIIPunctuation(rune(word[0])):
			yield(word[:1])
			yield(word[1:])
		default:
			yield(word)
		}
	})
}

// chrfValue averages over the orders that both sides have. Rounding can decide which reference is
// best, so the operations are in sacreBLEU's order, and the conversion forbids a fused multiply-add.
func chrfValue(s Stats) float64 {
	var precision, recall, orders float64
	for _, c := range s.NGrams {
		if c.Hypothesis > 0 && c.Reference > 0 {
			precision += float64(c.Matched) / float64(c.Hypothesis)
			recall += float64(c.Matched) / float64(c.Reference)
			orders++
		}
	}
	if precision == 0 {
		return 0
	}
	precision, recall = precision/orders, recall/orders
	return 100 * ((1 + recallWeight) * precision * recall / (float64(recallWeight*precision) + recall))
}
