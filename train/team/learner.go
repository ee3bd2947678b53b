package team

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tolk-mt/tolk/internal/engine"
	"github.com/tolk-mt/tolk/model"
	"github.com/tolk-mt/tolk/train/learn"
)

// Learner is a [learn.Learner] on every rank. They all have the same weights, so only the leader's is read.
type Learner struct {
	*learn.Learner
	team *Team
	// sourceCost and targetCost are the work of a token.
	sourceCost, targetCost int
}

// NewLearner is [learn.New] on every rank. A team has devices of its own, and leaves the given one alone.
func (t *Team) NewLearner(device engine.Device, m *model.Model, o learn.Options, batchTokens int) (*Learner, error) {
	if t == nil {
		alone, err := learn.New(device, m, o, batchTokens)
		return &Learner{Learner: alone}, err
	}
	offered, err := offerModel(m)
	if err != nil {
		return nil, err
	}
	l := &Learner{team: t}
	l.sourceCost, l.targetCost = m.WeightsPerToken()
	replies, err := t.all(openLearner{offered, o, batchTokens})
	if err != nil {
		l.Close()
		return nil, err
	}
	// A checkpoint has one size of pass, so all take that of the rank with the least memory.
	o.PassTokens = slices.MinFunc(replies, func(a, b reply) int { return cmp.Compare(a.Count, b.Count) }).Count
	if slices.ContainsFunc(replies, func(r reply) bool { return r.Count != o.PassTokens }) {
		l.Close()
		return t.NewLearner(device, m, o, batchTokens)
	}
	l.Learner = t.learner
	return l, nil
}

// openLearner replies with the size of a pass.
type openLearner struct {
	Model       travellingModel
	Options     learn.Options
	BatchTokens int
}

func (o openLearner) carryOut(m *member) (reply, error) {
	start, err := o.Model.take(m.group)
	if err != nil {
		return reply{}, err
	}
	ranks := learn.Ranks{Rank: m.group.Rank, Size: m.group.Size, OnHost: m.group.OnHost, Link: m.link}
	if m.learner, err = learn.NewAmong(ranks, m.device, start, o.Options, o.BatchTokens); err != nil {
		return reply{}, err
	}
	return reply{Count: m.learner.PassTokens()}, nil
}

// Restore is [learn.Learner.Restore] on every rank.
func (l *Learner) Restore(state model.Weights) error {
	if l.team == nil {
		return l.Learner.Restore(state)
	}
	_, err := l.team.all(restore{offer(state)})
	return err
}

type restore struct{ State matrices }

func (o restore) carryOut(m *member) (reply, error) {
	return reply{}, m.learner.Restore(o.State.take(m.group))
}

// pairs is one rank's share of a batch.
type pairs struct {
	Source, Target sentences
	First          int
}

// share returns what gives each rank about the same work.
func (l *Learner) share(source, target [][]int32) func(rank int) pairs {
	bounds := divide(len(target), l.team.Size(), func(i int) int {
		return l.sourceCost*len(source[i]) + l.targetCost*len(target[i])
	})
	return func(rank int) pairs {
		from, to := bounds[rank], bounds[rank+1]
		return pairs{flatten(source[from:to]), flatten(target[from:to]), from}
	}
}

// Step is [learn.Learner.Step] with the batch shared out. An error on any rank ends the job.
func (l *Learner) Step(step int, source, target [][]int32, rate float64) error {
	if l.team == nil {
		return l.Learner.Step(step, source, target, rate)
	}
	pairsOf, tokens := l.share(source, target), 0
	for _, sentence := range target {
		tokens += len(sentence)
	}
	own := l.team.send(func(rank int) order { return takeStep{pairsOf(rank), step, tokens, rate} })
	_, err := own.carryOut(&l.team.member)
	return err
}

// takeStep has no reply, for which the leader would have to wait.
type takeStep struct {
	Pairs             pairs
	Step, BatchTokens int
	Rate              float64
}

func (o takeStep) carryOut(m *member) (reply, error) {
	share := learn.Share{
		Source: o.Pairs.Source.split(), Target: o.Pairs.Target.split(), First: o.Pairs.First, BatchTokens: o.BatchTokens,
	}
	if err := m.learner.StepShare(o.Step, share, o.Rate); err != nil {
		m.group.Abort(fmt.Errorf("step %d: %w", o.Step, err))
	}
	return reply{}, nil
}

// Loss is [learn.Learner.Loss] with the pairs shared out.
func (l *Learner) Loss(source, target [][]int32) (float64, error) {
	if l.team == nil {
		return l.Learner.Loss(source, target)
	}
	pairsOf, total, tokens := l.share(source, target), 0.0, 0
	replies, err := l.team.each(func(rank int) order { return measureLoss{pairsOf(rank)} })
	for _, r := range replies {
		total, tokens = total+r.Total, tokens+r.Count
	}
	return total / float64(tokens), err
}

type measureLoss struct{ Pairs pairs }

func (o measureLoss) carryOut(m *member) (r reply, err error) {
	r.Total, r.Count, err = m.learner.TotalLoss(o.Pairs.Source.split(), o.Pairs.Target.split())
	return r, err
}

// Close frees the memory of every rank's device.
func (l *Learner) Close() {
	if l.team == nil {
		l.Learner.Close()
		return
	}
	_, _ = l.team.all(closeLearner{}) // which cannot fail
}

type closeLearner struct{}

func (closeLearner) carryOut(m *member) (reply, error) {
	if m.learner != nil {
		m.learner.Close()
	}
	m.learner = nil
	return reply{}, nil
}
