package learn

import (
	"fmt"

	"github.com/tolk-mt/tolk/internal/engine/kernel"
	"github.com/tolk-mt/tolk/internal/engine/op"
	"github.com/tolk-mt/tolk/internal/engine/plan"
)

// allocate gives the declared tensors their memory, and returns how much that leaves for the plans.
func (l *Learner) allocate() (spare int64, err error) {
	limits := l.device.Limits()
	// Validation decodes with weights of its own, and a checkpoint copies the state on its way to disk.
	need := int64(l.layout.Size) * int64(limits.WeightBytes)
	for _, t := range l.owned {
		if t.Type == kernel.Weight {
			need += int64(t.Size()) * int64(limits.WeightBytes)
		} else {
			need += int64(t.Size()) * 4
		}
	}
	for _, t := range l.state {
		if limits.SharesHostMemory {
			need += int64(t.Size()) * 4
		}
	}
	usable := limits.Memory / 10 * 9
	if limits.SharesHostMemory {
		usable /= int64(l.ranks.OnHost)
	}
	if need > usable {
		return 0, fmt.Errorf("training %s weights takes %s before any batch, and %s has %s to spare; "+
			"about %s weights would fit, so choose a smaller model or vocabulary",
			millions(float64(l.layout.Size)), size(need), l.device.Name(), size(usable),
			millions(0.8*float64(l.layout.Size)*float64(usable)/float64(need)))
	}
	for _, t := range l.owned {
		placed, err := kernel.NewTensor(l.device, t.Layout)
		if err != nil {
			return 0, err
		}
		*t = *placed
	}
	return usable - need, nil
}

// fit plans the largest worthwhile pass that the spare memory holds.
func (l *Learner) fit(batchTokens int, spare int64, optimizer func() []kernel.Kernel) error {
	least := max(l.model.LongestSource, l.model.LongestTarget)
	rows := l.options.PassTokens
	if rows == 0 {
		rows = batchTokens + batchTokens/4 // the source may be the longer side
		if most := l.device.Limits().PassRows; most > 0 {
			rows = min(rows, most/l.options.Readings())
		}
	}
	for rows = max(rows, least); ; rows = max(least, rows*3/4) {
		if err := l.plan(rows, optimizer()); err != nil {
			return err
		}
		need := l.training.Bytes() + l.scoring.Bytes()
		switch {
		case need <= spare:
			l.options.PassTokens = rows
			return nil
		case rows == least:
			return fmt.Errorf("one sentence of %d pieces takes %s, and the weights leave %s on %s; "+
				"choose a smaller model or a lower length limit",
				rows, size(need), size(spare), l.device.Name())
		}
	}
}

func (l *Learner) plan(rows int, optimizer []kernel.Kernel) error {
	training, err := l.model.TrainingGraph(rows, l.options.Regularization)
	if err != nil {
		return err
	}
	scoring, err := l.model.LossGraph(rows)
	if err != nil {
		return err
	}
	totals := []plan.Total{{Node: training.Loss, Into: l.loss}}
	for _, p := range l.model.Declared() {
		totals = append(totals, plan.Total{Node: training.Gradients[p.Name], Into: l.layout.Part(l.gradients, p)})
	}
	stages := []plan.Stage{
		accumulate: {Totals: totals},
		update:     {Kernels: optimizer},
		abstain:    {Kernels: []kernel.Kernel{&kernel.Clear{X: l.gradients}, &kernel.Clear{X: l.loss}}},
	}
	if len(l.directions) > 0 {
		early, late := untilDirections(optimizer)
		stages[update].Kernels = early
		stages = append(stages, plan.Stage{Kernels: late})
	}
	bound := l.layout.Bind(l.weights, &training.Network)
	bound[training.Status] = l.status
	l.training = &session{training, plan.New(l.device, training.Graph, bound, stages...)}
	l.scoring = &session{scoring, plan.New(l.device, scoring.Graph, l.layout.Bind(l.published, &scoring.Network),
		plan.Stage{Outputs: []*op.Node{scoring.Loss}})}
	return nil
}

func millions(count float64) string { return fmt.Sprintf("%.1f million", count/1e6) }

func size(bytes int64) string {
	if bytes < 1<<30 {
		return fmt.Sprintf("%.0f MiB", float64(bytes)/(1<<20))
	}
	return fmt.Sprintf("%.1f GiB", float64(bytes)/(1<<30))
}
