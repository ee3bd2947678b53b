package train

import (
	"sync/atomic"

	"github.com/tolk-mt/tolk/model"
)

// queue is a [Recorder] that has another do its work in the background, in order. After a failure it
// does nothing more, and returns that failure from every call.
type queue struct {
	Recorder
	jobs chan func() error
	// copies has an element for each set of weights that waits to be written, and so bounds their memory.
	copies  chan struct{}
	failure atomic.Pointer[error]
	done    chan struct{}
}

func newQueue(r Recorder) *queue {
	const mostJobs, mostCopies = 1024, 2
	q := &queue{
		Recorder: r, jobs: make(chan func() error, mostJobs),
		copies: make(chan struct{}, mostCopies), done: make(chan struct{}),
	}
	go func() {
		defer close(q.done)
		for job := range q.jobs {
			if err := job(); err != nil {
				q.failure.CompareAndSwap(nil, &err)
			}
		}
	}()
	return q
}

func (q *queue) err() error {
	if failure := q.failure.Load(); failure != nil {
		return *failure
	}
	return nil
}

func (q *queue) add(holdsWeights bool, work func() error) error {
	if holdsWeights {
		q.copies <- struct{}{}
	}
	q.jobs <- func() error {
		if holdsWeights {
			defer func() { <-q.copies }()
		}
		if err := q.err(); err != nil {
			return err
		}
		return work()
	}
	return q.err()
}

func (q *queue) AppendRow(row Row) error {
	return q.add(false, func() error { return q.Recorder.AppendRow(row) })
}

func (q *queue) SaveModel(m *model.Model) error {
	return q.add(true, func() error { return q.Recorder.SaveModel(m) })
}

func (q *queue) SaveCheckpoint(c Checkpoint) error {
	return q.add(true, func() error { return q.Recorder.SaveCheckpoint(c) })
}

// close waits for all work.
func (q *queue) close() error {
	close(q.jobs)
	<-q.done
	return q.err()
}
