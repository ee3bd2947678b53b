// Package team shares out training and translation among ranks.
//
// Only the leader runs the program: it reads the data, makes every decision and writes every file.
// The other ranks carry out its orders. So they cannot disagree with it, and need none of its files.
package team

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"

	"github.com/tolk-mt/tolk/internal/collective"
	"github.com/tolk-mt/tolk/internal/engine"
	"github.com/tolk-mt/tolk/internal/engine/kernel"
	"github.com/tolk-mt/tolk/train/learn"
	"github.com/tolk-mt/tolk/translate"
)

// Team is the ranks, as the leader commands them. A nil team is this process alone. It serves one
// caller, and has at most one learner at a time.
type Team struct {
	member
	stop context.CancelFunc
}

// member is what one rank holds between orders.
type member struct {
	group   *collective.Group
	ctx     context.Context
	options Options

	device      engine.Device
	link        kernel.Link
	learner     *learn.Learner
	translators []*translate.Translator // nil once closed
}

// Options are a rank's own.
type Options struct {
	// Engine's device may be a list of GPUs, of which each rank on a machine takes one.
	Engine engine.Options
	// Job tells apart commands that are not meant to work together.
	Job string
}

// Run calls lead once among all the ranks, and returns its error there. With no launcher the team
// is nil, unless the device is a list: then this process starts a rank for each GPU and waits for them.
func Run(ctx context.Context, o Options, lead func(context.Context, *Team) error) error {
	if cards := len(engine.Cards(o.Engine.Device)); collective.Launched() == 1 && cards > 1 {
		return launch(ctx, o.Engine.Device, cards)
	} else if collective.Launched() == 1 {
		return lead(ctx, nil)
	}
	group, ctx, err := collective.Join(ctx)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	t := &Team{member{group: group, ctx: ctx, options: o}, stop}
	if group.Rank != collective.Leader {
		t.follow()
		group.Leave()
		return nil
	}
	if err = t.connect(); err == nil {
		err = lead(ctx, t)
	}
	_, dismissed := t.all(dismiss{})
	group.Leave() // not deferred: after a panic it would wait, with the panic unprinted
	return handOver(errors.Join(err, dismissed))
}

// Size returns the number of ranks.
func (t *Team) Size() int {
	if t == nil {
		return 1
	}
	return t.group.Size
}

// order is a piece of work for one rank. Its exported fields travel, and the leader keeps the others.
type order interface {
	carryOut(m *member) (reply, error)
}

// reply holds whatever an order returns.
type reply struct {
	Error       string
	Interrupted bool

	Lines []string
	Total float64
	Count int
}

// send gives each rank its order, and returns the leader's.
func (t *Team) send(orderFor func(rank int) order) order {
	messages := make([][]byte, t.Size())
	for rank := 1; rank < t.Size(); rank++ {
		messages[rank] = t.encode(new(orderFor(rank)))
	}
	t.group.Scatter(messages)
	return orderFor(collective.Leader)
}

// each has every rank carry out its order. It returns their replies, or the first error.
func (t *Team) each(orderFor func(rank int) order) ([]reply, error) {
	own, err := t.send(orderFor).carryOut(&t.member)
	replies := []reply{own}
	for i, message := range t.group.Gather(nil)[1:] {
		var r reply
		t.decode(message, &r)
		switch replies = append(replies, r); {
		case err != nil:
		case r.Interrupted:
			t.stop() // the reply may have overtaken the news
			err = t.ctx.Err()
		case r.Error != "":
			err = fmt.Errorf("%s: %s", t.group.Describe(i+1), r.Error)
		}
	}
	return replies, err
}

func (t *Team) all(o order) ([]reply, error) { return t.each(func(int) order { return o }) }

// follow carries out orders up to the last.
func (m *member) follow() {
	for dismissed := false; !dismissed; {
		var o order
		m.decode(m.group.Scatter(nil), &o)
		r, err := o.carryOut(m)
		if err != nil {
			r.Error, r.Interrupted = err.Error(), errors.Is(err, context.Canceled)
		}
		if _, unanswered := o.(takeStep); !unanswered {
			m.group.Gather(m.encode(r))
		}
		_, dismissed = o.(dismiss)
	}
}

func (m *member) encode(value any) []byte {
	var message bytes.Buffer
	m.must(gob.NewEncoder(&message).Encode(value))
	return message.Bytes()
}

func (m *member) decode(message []byte, value any) {
	m.must(gob.NewDecoder(bytes.NewReader(message)).Decode(value))
}

// must ends the job on an error that leaves the ranks out of step.
func (m *member) must(err error) {
	if err != nil {
		m.group.Abort(err)
	}
}

func init() {
	for _, o := range []order{
		openDevice{}, linkDevices{}, dismiss{},
		openLearner{}, restore{}, takeStep{}, measureLoss{}, closeLearner{},
		openTranslator{}, setWeights{}, translateLines{}, closeTranslator{},
	} {
		gob.Register(o)
	}
}
