package shortlist

import (
	"cmp"
	"context"
	"errors"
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
		return fmt.Errorf("cannot list %d frequent pieces and %d translations of each piece; choose 0 or more, and 1 or more", o.Frequent, o.Best)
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
		return nil, fmt.Errorf("no training pair is in a direction of the model, %v; name the configuration that it was trained with", m.Directions)
	}
	return s, nil
}

func learnSection(ctx context.Context, m *model.Model, to string, pairs iter.Seq[Pair], o Options) (Section, error) {
	s := Section{To: to, translations: make([][]int32, m.Vocabulary)}
	// The aligner's words are the ids in decimal.
	ids, words, counts := make([]int32, m.Vocabulary), make([]string, m.Vocabulary), make([]int, m.Vocabulary)
	for id := range ids {
		ids[id], words[id] = int32(id), strconv.Itoa(id)
	}
	spell := func(pieces []int32) (spelled []string) {
		for _, piece := range pieces {
			spelled = append(spelled, words[piece])
		}
		return spelled
	}
	directions := map[lang.Direction]lang.Direction{} // as the model spells them
	aligner, err := align.Train(ctx, func(yield func(align.Pair, error) bool) {
		for pair := range pairs {
			if _, known := directions[pair.Direction]; !known {
				directions[pair.Direction] = m.Directions.Spell(pair.Direction)
			}
			pair.Direction = directions[pair.Direction]
			if pair.To != to || !m.Directions.Reach(pair.Direction) {
				continue
			}
			if !slices.Contains(s.From, pair.From) {
				s.From = append(s.From, pair.From)
			}
			target := m.Tokenizer.Encode(pair.Target)
			for _, piece := range target {
				counts[piece]++
			}
			if !yield(align.Pair{Source: spell(m.Tokenizer.Encode(pair.Source)), Target: spell(target)}, nil) {
				return
			}
		}
	}, align.Options{Model: align.Model1, Threads: o.Threads, Progress: o.Progress})
	if err != nil {
		return s, err
	}
	slices.SortStableFunc(ids, func(a, b int32) int { return cmp.Compare(counts[b], counts[a]) })
	s.frequent = slices.Concat(ids[:min(o.Frequent, len(ids))], []int32{m.Template().End()})
	frequent := make([]bool, m.Vocabulary)
	for _, piece := range s.frequent {
		frequent[piece] = true
	}
	const leastProbability = 1e-5
	for row := range aligner.Table(leastProbability) {
		source, sourceErr := strconv.Atoi(row.Source) // fails for NULL
		target, targetErr := strconv.Atoi(row.Target)
		if errors.Join(sourceErr, targetErr) == nil && !frequent[target] && len(s.translations[source]) < o.Best {
			s.translations[source] = append(s.translations[source], int32(target))
		}
	}
	return s, aligner.Close()
}
