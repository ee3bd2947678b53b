package run

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tolk-mt/tolk/data"
	"github.com/tolk-mt/tolk/data/batch"
	"github.com/tolk-mt/tolk/lang"
	"github.com/tolk-mt/tolk/model"
	"github.com/tolk-mt/tolk/train/team"
	"github.com/tolk-mt/tolk/translate"
)

// validation is how the model of one step did. Its scores are means over the selected sets.
type validation struct {
	Step int     `json:"step"`
	Loss float64 `json:"loss"`
	BLEU float64 `json:"bleu"`
	ChrF float64 `json:"chrf"`
	Sets Scores  `json:"sets"`
	// Unlearned are the directions that fine-tuning adds, and in which the model does not yet write the target language.
	Unlearned []lang.Direction `json:"unlearned,omitempty"`
}

// beats prefers the model that has learned more directions. The loss decides between equal scores,
// such as the zeros of a model that has just begun.
func (v validation) beats(other validation, metric string) bool {
	order := 0
	switch metric {
	case "bleu":
		order = cmp.Compare(v.BLEU, other.BLEU)
	case "chrf":
		order = cmp.Compare(v.ChrF, other.ChrF)
	}
	return cmp.Or(len(other.Unlearned)-len(v.Unlearned), order, cmp.Compare(other.Loss, v.Loss)) > 0
}

func (v validation) describe(epochs float64, best bool) string {
	const scores = "loss %.3f, BLEU %.2f, chrF %.2f"
	var text strings.Builder
	fmt.Fprintf(&text, "step %d, epoch %.1f: dev "+scores, v.Step, epochs, v.Loss, v.BLEU, v.ChrF)
	if best {
		text.WriteString(", best so far")
	}
	if len(v.Unlearned) > 0 {
		fmt.Fprintf(&text, "; not yet learned: %v", v.Unlearned)
	}
	if len(v.Sets) > 1 {
		for _, set := range v.Sets {
			fmt.Fprintf(&text, "\n  %s %s: "+scores, set.Name, set.Direction, set.Loss, set.BLEU, set.ChrF)
		}
	}
	return text.String()
}

// validator scores the dev sets.
type validator struct {
	scorer
	sets     []data.Set
	encoded  []batch.Batch // of each set
	search   translate.Options
	selected []int // the sets that count
	// translator stays open from one validation to the next, with all that its device has prepared.
	translator *team.Translator
}

// newValidator lets the selection name directions that only later rounds train.
func newValidator(o Options, sets []data.Set, later []lang.Direction, m *model.Model) (*validator, error) {
	v := &validator{scorer: scorer{Machine: o.Machine, bleu: o.BLEU}, sets: sets}
	v.search = translate.Options{Beam: 1, MaxLengthRatio: o.began.Search.MaxLengthRatio}
	for _, d := range o.Select.Directions {
		inRound := o.Data.Backtranslation != nil && o.Data.Backtranslation.Corpora != nil
		if !inRound && !slices.Contains(later, d) && !slices.ContainsFunc(sets, func(set data.Set) bool { return set.Direction == d }) {
			return nil, fmt.Errorf("train.select.directions: no dev set has %s as a trained direction; add one under data.dev, or leave that direction out", d)
		}
	}
	rewrite, err := m.Text.Compile()
	if err != nil {
		return nil, err
	}
	encoder := m.BPE.NewEncoder()
	all := !slices.ContainsFunc(sets, func(set data.Set) bool { return o.Select.Counts(set.Direction) })
	for i, set := range sets {
		if all || o.Select.Counts(set.Direction) {
			v.selected = append(v.selected, i)
		}
		var batch batch.Batch
		for line, source := range set.Sources {
			batch.Source = append(batch.Source, m.Source(encoder.Append(nil, rewrite(source)), set.Direction.To))
			batch.Target = append(batch.Target, m.Target(encoder.Append(nil, rewrite(set.References[line]))))
		}
		v.encoded = append(v.encoded, batch)
	}
	return v, nil
}

func (v *validator) targetTokens() int {
	total := 0
	for _, batch := range v.encoded {
		total += batch.TargetTokens()
	}
	return total
}

// losses returns that of each set under the learner's current model.
func (v *validator) losses(learner *team.Learner) (losses []float64, err error) {
	losses = make([]float64, len(v.encoded))
	for i, set := range v.encoded {
		if losses[i], err = learner.Loss(set.Source, set.Target); err != nil {
			return nil, err
		}
	}
	return losses, nil
}

func (v *validator) load(m *model.Model) error {
	if v.translator != nil {
		return v.translator.SetWeights(m)
	}
	opened, err := v.NewTranslator(m)
	if err == nil {
		v.translator = opened
	}
	return err
}

func (v *validator) close() {
	if v.translator != nil {
		_ = v.translator.Close() // every result is in, and a fault of the device shows at its next use
	}
}

// score searches greedily, at a fraction of the cost of a beam. The losses are the model's.
func (v *validator) score(ctx context.Context, m *model.Model, losses []float64) (validation, error) {
	if err := v.load(m); err != nil {
		return validation{}, err
	}
	results, err := v.scoreSets(ctx, v.translator, v.sets, v.search)
	if err != nil {
		return validation{}, err
	}
	var mean validation
	for i, result := range results {
		result.Loss = losses[i]
		mean.Sets = append(mean.Sets, result.SetScore)
	}
	for _, i := range v.selected {
		set, count := mean.Sets[i], float64(len(v.selected))
		mean.Loss += set.Loss / count
		mean.BLEU += set.BLEU / count
		mean.ChrF += set.ChrF / count
	}
	return mean, nil
}
