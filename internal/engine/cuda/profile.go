//go:build gpu

package cuda

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"gorgonia.org/cu"
)

// KernelTime is the card's time in one kernel, or in the products of one kind.
type KernelTime struct {
	Name  string
	Calls int
	Time  time.Duration
}

// profile holds the events around the launches that have not been added up yet.
type profile struct {
	names  []string
	events []cu.Event // two for each name, and spare ones
	totals map[string]KernelTime
}

// Profile times each launch that work causes, and returns the longest first. Meanwhile there are no
// graphs and nothing overlaps, and a very short kernel's time includes the host's for launching it.
func (d *Device) Profile(work func() error) ([]KernelTime, error) {
	p := &profile{totals: map[string]KernelTime{}}
	err := d.do(func() error {
		d.profile = p
		return nil
	})
	if err != nil {
		return nil, err
	}
	err = errors.Join(work(), d.do(func() error {
		d.profile = nil
		err := p.addUp(d)
		for i := range p.events {
			err = errors.Join(err, cu.DestroyEvent(&p.events[i]))
		}
		return err
	}))
	longestFirst := func(a, b KernelTime) int {
		return cmp.Or(cmp.Compare(b.Time, a.Time), cmp.Compare(a.Name, b.Name))
	}
	return slices.SortedFunc(maps.Values(p.totals), longestFirst), err
}

// timed calls start, between two events if the device is being profiled.
func (d *Device) timed(l launch, start func() error) error {
	const mostPending = 4096
	p := d.profile
	if p == nil {
		return start()
	}
	if len(p.names) == mostPending {
		if err := p.addUp(d); err != nil {
			return err
		}
	}
	at := 2 * len(p.names)
	for len(p.events) < at+2 {
		event, err := cu.MakeEvent(cu.DefaultEvent)
		if err != nil {
			return err
		}
		p.events = append(p.events, event)
	}
	p.names = append(p.names, l.label())
	return errors.Join(p.events[at].Record(d.stream), start(), p.events[at+1].Record(d.stream))
}

func (p *profile) addUp(d *Device) error {
	if err := d.stream.Synchronize(); err != nil {
		return err
	}
	for i, name := range p.names {
		milliseconds, err := p.events[2*i].Elapsed(p.events[2*i+1])
		if err != nil {
			return err
		}
		total, elapsed := p.totals[name], time.Duration(milliseconds*float64(time.Millisecond))
		p.totals[name] = KernelTime{name, total.Calls + 1, total.Time + elapsed}
	}
	p.names = p.names[:0]
	return nil
}

// label names a product by the sizes that do not change with the batch.
func (l launch) label() string {
	switch p := l.product; {
	case p == nil:
		return l.name
	case p.Count > 1:
		return fmt.Sprintf("%d products to %d columns", p.Count, p.N)
	case p.TransposeA:
		return fmt.Sprintf("gradient of weights [%d, %d]", p.M, p.N)
	default:
		return fmt.Sprintf("product from %d to %d columns", p.K, p.N)
	}
}
