package shortlist

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"
	"strconv"

	"github.com/tolk-mt/tolk/align"
	"github.com/tolk-mt/tolk/internal/progress"
	"github.com/tolk-mt/tolk/lang"
	"github.com/tolk-mt/tolk/model"
)

// The default sizes.
const (
	DefaultFrequent = 300
	DefaultBest     = 50
)

// Options says how long the lists are.
type Options struct {
	// Frequent is the number of commonest target pieces that every sentence gets, and Best the
	// number of translations of each of its own.
	Frequent, Best int
	Threads        int
	Progress       *progress.Reporter
}

// Validate reports sizes out of range.
func (o Options) Validate() error {
	if o.Frequent < 0 || o.Best < 1 {
		return fmt.Errorf("cannot list %d frequent pieces and %d translations of each piece; "+
			"choose 0 or more, and 1 or more", o.Frequent, o.Best)
	}
	return nil
}

// Pair is a training pair, after the text rules.
type Pair struct {
	lang.Direction
	Source, Target string
}

// Learn aligns the pieces of the pairs that the model can translate, reading them once for each target language.
func Learn(ctx context.Context, m *model.Model, pairs iter.Seq[Pair], o Options) (Shortlist, error) {
	if err := o.Validate(); err != nil {
		return nil, err
	}
	var s Shortlist
	for _, to := range m.Directions.Targets() {
		section, err := learnSection(ctx, m, to, pairs, o)
		if err != nil {
			return nil, err
		}
		if section.From != nil {
			s = append(s, section)
		}
	}
	if s == nil {
		return nil, fmt.Errorf("no training pair is in a direction of the model, %v; "+
			"name the configuration that it was trained with", m.Directions)
	}
	return s, nil
}

func learnSection(ctx context.Context, m *model.Model, to string, pairs iter.Seq[Pair], o Options) (Section, error) {
	s := Section{To: to, translations: make([][]int32, m.Vocabulary)}
	words, counts := make([]string, m.Vocabulary), make([]int, m.Vocabulary)
	for id := range words {
		words[id] = strconv.Itoa(id) // the aligner's words are the ids in decimal
	}
	spell := func(pieces []int32) (spelled []string) {
		for _, piece := range pieces {
			spelled = append(spelled, words[piece])
		}
		return spelled
	}
	encoded := func(yield func(align.Pair, error) bool) {
		for pair := range into(m.Directions, to, pairs) {
			if !slices.Contains(s.From, pair.From) {
				s.From = append(s.From, pair.From)
			}
			source, target := m.Tokenizer.Encode(pair.Source), m.Tokenizer.Encode(pair.Target)
			for _, piece := range target {
				counts[piece]++
			}
			if !yield(align.Pair{Source: spell(source), Target: spell(target)}, nil) {
				return
			}
		}
	}
	aligner, err := align.Train(ctx, encoded, align.Options{Model: align.Model1, Threads: o.Threads, Progress: o.Progress})
	if err != nil {
		return s, err
	}
	s.frequent = append(commonest(counts, o.Frequent), m.Template().End())
	s.addTranslations(aligner, o.Best)
	return s, aligner.Close()
}

// into yields the pairs that a model of these directions can translate into a language, under its own codes.
func into(directions lang.Directions, to string, pairs iter.Seq[Pair]) iter.Seq[Pair] {
	return func(yield func(Pair) bool) {
		spelled := map[lang.Direction]lang.Direction{}
		for pair := range pairs {
			if _, known := spelled[pair.Direction]; !known {
				spelled[pair.Direction] = directions.Spell(pair.Direction)
			}
			pair.Direction = spelled[pair.Direction]
			wanted := pair.To == to && directions.Reach(pair.Direction)
			if wanted && !yield(pair) {
				return
			}
		}
	}
}

// commonest returns up to so many ids, by their counts.
func commonest(counts []int, most int) []int32 {
	ids := make([]int32, len(counts))
	for id := range ids {
		ids[id] = int32(id)
	}
	slices.SortStableFunc(ids, func(a, b int32) int { return cmp.Compare(counts[b], counts[a]) })
	return slices.Clip(ids[:min(most, len(ids))])
}

// addTranslations gives each piece its best translations that are not among the frequent ones.
func (s *Section) addTranslations(aligner *align.Aligner, best int) {
	const leastProbability = 1e-5
	frequent := make([]bool, len(s.translations))
	for _, piece := range s.frequent {
		frequent[piece] = true
	}
	for row := range aligner.Table(leastProbability) {
		source, sourceErr := strconv.Atoi(row.Source)
		target, targetErr := strconv.Atoi(row.Target)
		isNull := sourceErr != nil || targetErr != nil
		if !isNull && !frequent[target] && len(s.translations[source]) < best {
			s.translations[source] = append(s.translations[source], int32(target))
		}
	}
}
