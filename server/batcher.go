package server

import (
	"context"
	"net/http"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tolk-mt/tolk/lang"
)

// task is what the sentences of a batch have in common.
type task struct {
	direction lang.Direction
	nBest     int
	links     bool
	size      size
}

// count returns how many hypotheses to ask for. A beam of 0 widens as needed.
func (t task) count(beam int) int {
	if beam > 0 {
		return min(t.nBest, beam)
	}
	return t.nBest
}

const (
	// sentenceBytes is the length of a long sentence. A longer line counts as several.
	sentenceBytes = 200
	// paragraph is the weight of a long paragraph.
	paragraph = 16
)

// size sorts requests into queues, so that none waits for the batches of a larger kind.
type size int

const (
	short     size = iota // a paragraph at most
	manyLines             // which are shared out over batches
	longLine              // over a paragraph, which cannot be
	sizes
)

func sizeOf(lines []string) size {
	switch {
	case weight(lines...) <= paragraph:
		return short
	case slices.ContainsFunc(lines, func(line string) bool { return weight(line) > paragraph }):
		return longLine
	}
	return manyLines
}

// weight measures work in sentences.
func weight(lines ...string) (sentences int) {
	for _, line := range lines {
		sentences += 1 + (len(line)-1)/sentenceBytes
	}
	return sentences
}

// batchesAtOnce is two for each queue, so that a device has the next batch while the end of one
// leaves it half idle.
const batchesAtOnce = 2

// runner translates one batch.
type runner func(ctx context.Context, t task, sentences []string) ([]hypotheses, error)

// batcher translates the sentences of concurrent requests together. It never leaves the device
// idle for a batch to fill: a batch is whatever arrived while the ones before it ran.
type batcher struct {
	capacity, batchSize int
	run                 runner

	mutex    sync.Mutex
	admitted int // by weight
	queues   [sizes]queue
}

// queue is the requests of one size.
type queue struct {
	waiting []*job // those with sentences that no batch has taken, in the order of their turns
	batches int    // in progress
	running int    // their sentences
}

// job is the sentences of one request. The batcher's mutex guards all that changes.
type job struct {
	ctx             context.Context
	task            task
	sentences       []string
	results         []hypotheses
	taken, finished int
	done            chan error // takes the first outcome
}

// share is the part of a job that is in one batch.
type share struct {
	*job
	first, end int
}

func newBatcher(capacity, batchSize int, run runner) *batcher {
	return &batcher{capacity: capacity, batchSize: batchSize, run: run}
}

// admit reserves room in the queue for a request of the given weight.
func (b *batcher) admit(sentences int) (release func(), err error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	switch {
	case sentences > b.capacity:
		return nil, refusal(http.StatusRequestEntityTooLarge,
			"the request counts as more than %d sentences; send the text in parts", b.capacity)
	case b.admitted+sentences > b.capacity:
		return nil, refusal(http.StatusTooManyRequests,
			"Slowdown: the queue of %d sentences is full; try again shortly", b.capacity)
	}
	b.admitted += sentences
	return func() {
		b.mutex.Lock()
		defer b.mutex.Unlock()
		b.admitted -= sentences
	}, nil
}

// load returns the weight of the admitted requests.
func (b *batcher) load() int {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.admitted
}

// do returns the hypotheses for each sentence.
func (b *batcher) do(ctx context.Context, t task, sentences []string) ([]hypotheses, error) {
	if len(sentences) == 0 {
		return nil, nil
	}
	t.size = sizeOf(sentences)
	q := &b.queues[t.size]
	results := make([]hypotheses, len(sentences))
	j := &job{ctx: ctx, task: t, sentences: sentences, results: results, done: make(chan error, 1)}
	b.mutex.Lock()
	q.waiting = append(q.waiting, j)
	b.mutex.Unlock()
	runtime.Gosched() // so that requests which have arrived, and lack only a core, can join
	b.mutex.Lock()
	b.dispatch(q)
	b.mutex.Unlock()
	var err error
	select {
	case err = <-j.done:
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err != nil {
		b.mutex.Lock()
		defer b.mutex.Unlock()
		q.waiting = slices.DeleteFunc(q.waiting, func(other *job) bool { return other == j })
		return nil, err
	}
	return results, nil
}

// dispatch starts a batch beside another only if it can be as large. Otherwise one client's single
// sentences would keep half of the device from all the rest.
func (b *batcher) dispatch(q *queue) {
	for q.batches < batchesAtOnce {
		ready := 0
		for _, j := range q.waiting {
			ready += len(j.sentences) - j.taken
		}
		if ready == 0 || ready < q.running {
			return
		}
		batch, count := q.take(b.batchSize), 0
		for _, s := range batch {
			count += s.end - s.first
		}
		q.batches++
		q.running += count
		go func() {
			results, err := b.translate(batch)
			b.mutex.Lock()
			defer b.mutex.Unlock()
			deliver(batch, results, err)
			q.batches--
			q.running -= count
			b.dispatch(q)
		}()
	}
}

func deliver(batch []share, results []hypotheses, err error) {
	for _, s := range batch {
		if err == nil {
			count := copy(s.results[s.first:s.end], results)
			results = results[count:]
			s.finished += count
		}
		if err != nil || s.finished == len(s.sentences) {
			select {
			case s.done <- err:
			default: // another of its batches has failed
			}
		}
	}
}

// take makes a batch for the task of the first job. Its jobs get even shares, and those with more to
// do go to the back, so that a long text does not hold up a short one.
func (q *queue) take(room int) (batch []share) {
	t, peers := q.waiting[0].task, 0
	for _, j := range q.waiting {
		if j.task == t {
			peers++
		}
	}
	var passed, unfinished []*job
	for _, j := range q.waiting {
		if j.task != t || room <= 0 {
			passed = append(passed, j)
			continue
		}
		first, left := j.taken, room-max(1, room/peers)
		for ; room > left && j.taken < len(j.sentences); j.taken++ {
			room -= weight(j.sentences[j.taken])
		}
		batch = append(batch, share{j, first, j.taken})
		peers--
		if j.taken < len(j.sentences) {
			unfinished = append(unfinished, j)
		}
	}
	q.waiting = slices.Concat(passed, unfinished)
	return batch
}

// translate runs a batch for as long as one of its clients waits.
func (b *batcher) translate(batch []share) ([]hypotheses, error) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	var sentences []string
	var gone atomic.Int64
	for _, s := range batch {
		sentences = append(sentences, s.sentences[s.first:s.end]...)
		stop := context.AfterFunc(s.ctx, func() {
			left := gone.Add(1)
			if left == int64(len(batch)) {
				cancel()
			}
		})
		defer stop()
	}
	return b.run(ctx, batch[0].task, sentences)
}
