package eval

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
)

const bleuOrder = 4

// BLEUOptions chooses how BLEU splits and compares words. The zero value suits any language.
type BLEUOptions struct {
	// Tokenizer is one of [Tokenizers], or empty for the choice of [TokenizerFor].
	Tokenizer string
	// Language is the code of the references' language, if known.
	Language  string
	Lowercase bool
}

// BLEU returns the corpus BLEU of Papineni et al. (2002), with exponential smoothing.
func BLEU(hyps []string, refs [][]string, o BLEUOptions) (Score, error) {
	m, err := NewBLEU(refs, o)
	if err != nil {
		return Score{}, err
	}
	return scoreWhole(m, hyps)
}

// NewBLEU returns [BLEU] against refs, which must not change while it is in use.
func NewBLEU(refs [][]string, o BLEUOptions) (Metric, error) {
	if err := checkReferences(refs); err != nil {
		return nil, err
	}
	warnings := tokenizerWarnings(o, refs)
	if o.Tokenizer == "" {
		o.Tokenizer = TokenizerFor(o.Language, refs)
	}
	tokenize, ok := tokenizers[o.Tokenizer]
	if !ok {
		return nil, fmt.Errorf("unknown tokenizer %q; choose one of %s", o.Tokenizer, strings.Join(Tokenizers(), ", "))
	}
	return &overlap{
		name:      "BLEU",
		settings:  "eff:no|tok:" + o.Tokenizer + "|smooth:exp",
		lowercase: o.Lowercase,
		refs:      refs,
		value:     bleuValue,
		warnings:  warnings,
		count: func(w *workspace, sides []string) Stats {
			w.loadWords(sides, func(text string, yield func(string)) {
				eachWord(tokenize(&w.text, strings.TrimRightFunc(text, isSpace)), yield)
			})
			return bleuStats(&w.ngrams)
		},
	}, nil
}

// bleuStats takes the reference's length from the one nearest to the hypothesis's, the shorter in a tie.
func bleuStats(g *ngrams) Stats {
	hyp, refs := &g.sides[0], g.sides[1:]
	distance := func(ref side) int {
		return max(len(ref.symbols)-len(hyp.symbols), len(hyp.symbols)-len(ref.symbols))
	}
	nearest := slices.MinFunc(refs, func(a, b side) int {
		return cmp.Or(distance(a)-distance(b), len(a.symbols)-len(b.symbols))
	})
	var s Stats
	for order := 1; order <= bleuOrder; order++ {
		g.count(order)
		s.NGrams[order-1] = Counts{hyp.total(order), nearest.total(order), g.matched(refs)}
	}
	return s
}

// bleuValue credits the first order without a match with half of one, the next with a quarter, and so on.
func bleuValue(stats Stats) float64 {
	s := stats.NGrams[:bleuOrder]
	if s[0].Matched == 0 || s[bleuOrder-1].Hypothesis == 0 {
		return 0
	}
	product, credit := 1.0, 1.0
	for _, c := range s {
		matched := float64(c.Matched)
		if matched == 0 {
			credit /= 2
			matched = credit
		}
		product *= matched / float64(c.Hypothesis)
	}
	brevityPenalty := math.Exp(min(0, 1-float64(s[0].Reference)/float64(s[0].Hypothesis)))
	return 100 * brevityPenalty * math.Pow(product, 1.0/bleuOrder)
}
