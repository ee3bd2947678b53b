package neural

import (
	"context"
	"slices"
	"sync"
)

// briefHypotheses is the most hypotheses in a brief call: eight sentences at the usual beam.
const briefHypotheses = 40

// lanes shares out the places in which a device decodes batches, in the order of arrival. Between two
// of its steps, a batch of a long call gives way to a brief call, and is then the next in line.
type lanes struct {
	count int

	mutex   sync.Mutex
	busy    int
	waiting []*lane
}

// lane is a batch's claim to one of the [lanes].
type lane struct {
	of    *lanes
	brief bool
	// granted takes a value when a lane that waits is given its place.
	granted chan struct{}
}

// take waits for a lane, which the caller leaves.
func (all *lanes) take(ctx context.Context, brief bool) (*lane, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	l := &lane{of: all, brief: brief, granted: make(chan struct{}, 1)}
	all.mutex.Lock()
	all.waiting = append(all.waiting, l)
	if all.busy < all.count {
		all.busy++
		all.grant(0)
	}
	all.mutex.Unlock()
	if err := l.wait(ctx); err != nil {
		l.leave()
		return nil, err
	}
	return l, nil
}

// alone reports whether just one lane is in use.
func (all *lanes) alone() bool {
	all.mutex.Lock()
	defer all.mutex.Unlock()
	return all.busy == 1
}

// grant passes a place to the i-th in line. The caller holds the mutex.
func (all *lanes) grant(i int) {
	all.waiting[i].granted <- struct{}{}
	all.waiting = slices.Delete(all.waiting, i, i+1)
}

func (l *lane) wait(ctx context.Context) error {
	select {
	case <-l.granted:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// giveWay lets a brief call that waits go first. After an error, the lane is only to be left.
func (l *lane) giveWay(ctx context.Context) error {
	all := l.of
	all.mutex.Lock()
	i := slices.IndexFunc(all.waiting, func(other *lane) bool { return other.brief })
	if l.brief || i < 0 {
		all.mutex.Unlock()
		return nil
	}
	all.grant(i)
	all.waiting = slices.Insert(all.waiting, 0, l)
	all.mutex.Unlock()
	return l.wait(ctx)
}

// leave gives up the lane's place, on the device or in the line.
func (l *lane) leave() {
	all := l.of
	all.mutex.Lock()
	defer all.mutex.Unlock()
	switch i := slices.Index(all.waiting, l); {
	case i >= 0:
		all.waiting = slices.Delete(all.waiting, i, i+1)
	case len(all.waiting) > 0:
		all.grant(0)
	default:
		all.busy--
	}
}
