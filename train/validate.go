package train

import (
	"context"
	"slices"

	"github.com/tolk-mt/tolk/data"
	"github.com/tolk-mt/tolk/data/batch"
	"github.com/tolk-mt/tolk/model"
	"github.com/tolk-mt/tolk/train/team"
	"github.com/tolk-mt/tolk/translate"
)

// validator scores the dev sets.
type validator struct {
	scorer   Scorer
	sets     []data.Set
	encoded  []batch.Batch // of each set
	search   translate.Options
	selected []int // the sets that count
	warm     warmTranslator
}

// newValidator counts every set if the selection names none of them.
func newValidator(job Job, o Options) (*validator, error) {
	v := &validator{
		scorer: Scorer{Machine: job.Machine, Settings: o.Scoring},
		warm:   warmTranslator{machine: job.Machine},
		sets:   job.Corpus.Dev,
		search: translate.Options{Beam: 1, MaxLengthRatio: job.MaxLengthRatio},
	}
	selectsSome := slices.ContainsFunc(v.sets, func(set data.Set) bool { return o.Select.Counts(set.Direction) })
	for i, set := range v.sets {
		if !selectsSome || o.Select.Counts(set.Direction) {
			v.selected = append(v.selected, i)
		}
		encoded, err := encodeSet(job.Model, set)
		if err != nil {
			return nil, err
		}
		v.encoded = append(v.encoded, encoded)
	}
	return v, nil
}

// encodeSet returns a set as the model reads it in training.
func encodeSet(m *model.Model, set data.Set) (encoded batch.Batch, err error) {
	rewrite, err := m.Text.Compile()
	if err != nil {
		return encoded, err
	}
	sourceFrame, targetFrame := m.Template().Source(set.Direction), m.Template().Target(set.Direction)
	for line, source := range set.Sources {
		encoded.Source = append(encoded.Source, sourceFrame.Wrap(m.Tokenizer.Encode(rewrite(source))))
		encoded.Target = append(encoded.Target, targetFrame.Wrap(m.Tokenizer.Encode(rewrite(set.References[line]))))
	}
	return encoded, nil
}

func (v *validator) targetTokens() int {
	total := 0
	for _, set := range v.encoded {
		total += set.TargetTokens()
	}
	return total
}

// losses returns that of each set under the learner's current model.
func (v *validator) losses(learner *team.Learner) ([]float64, error) {
	var losses []float64
	for _, set := range v.encoded {
		loss, err := learner.Loss(set.Source, set.Target)
		if err != nil {
			return nil, err
		}
		losses = append(losses, loss)
	}
	return losses, nil
}

// score searches greedily, at a fraction of the cost of a beam. The losses are the model's.
func (v *validator) score(ctx context.Context, m *model.Model, losses []float64) (Validation, error) {
	translator, err := v.warm.of(m)
	if err != nil {
		return Validation{}, err
	}
	results, err := v.scorer.Score(ctx, translator, v.sets, v.search)
	if err != nil {
		return Validation{}, err
	}
	var sets Scores
	for i, result := range results {
		result.Loss = losses[i]
		sets = append(sets, result.SetScore)
	}
	validation := Validation{Loss: v.mean(sets, Loss), Sets: sets}
	for _, metric := range sets.Metrics() {
		validation.Metrics.Set(metric, v.mean(sets, metric))
	}
	return validation, nil
}

// mean is over the selected sets.
func (v *validator) mean(sets Scores, metric string) float64 {
	mean := 0.0
	for _, i := range v.selected {
		mean += sets[i].Value(metric) / float64(len(v.selected))
	}
	return mean
}
