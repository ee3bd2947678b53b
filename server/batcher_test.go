package server

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	_ "github.com/tolk-mt/tolk/internal/seeded"

	"github.com/tolk-mt/tolk/internal/testenv"
	"github.com/tolk-mt/tolk/model/modeltest"
	"github.com/tolk-mt/tolk/translate"
)

// gate is a model that tells of each batch, and finishes one for each value sent to open.
type gate struct {
	began chan []string
	open  chan struct{}
}

func newGate() gate { return gate{make(chan []string, 100), make(chan struct{})} }

func (g gate) run(ctx context.Context, t task, sentences []string) ([]hypotheses, error) {
	g.began <- sentences
	select {
	case <-g.open:
		return shouting(ctx, t, sentences)
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// queue submits each text's words as a job, in order, behind jobs that fill every place for a batch.
func (g gate) queue(ctx context.Context, t *testing.T, b *batcher, texts ...string) {
	for i, text := range append(slices.Repeat([]string{"busy"}, batchesAtOnce), texts...) {
		go b.do(ctx, task{nBest: 1}, strings.Fields(text)) //nolint:errcheck // the batches are what is checked
		if synctest.Wait(); i < batchesAtOnce {
			<-g.began
		}
	}
	t.Cleanup(func() { close(g.open) })
}

func TestWaitingRequestsShareABatchEvenly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGate()
		g.queue(t.Context(), t, newBatcher(100, 4, g.run), "a b c d e f g h i j k", "x", "y")
		// The last is too small to start beside another.
		for _, want := range []string{"a x y", "b c d e", "f g h i", "", "j k"} {
			g.open <- struct{}{}
			var got []string
			if synctest.Wait(); len(g.began) > 0 {
				got = <-g.began
			}
			if strings.Join(got, " ") != want {
				t.Errorf("the batch is %q, not %q", got, want)
			}
		}
	})
}

func TestAShortRequestStartsAtOnceBesideLongOnes(t *testing.T) {
	const sentence = "A dog runs on the beach. "
	for name, long := range map[string][]string{
		"many lines": slices.Repeat([]string{sentence}, 4000),
		"one line":   {strings.Repeat(sentence, 9600)},
	} {
		synctest.Test(t, func(t *testing.T) {
			g := newGate()
			defer close(g.open)
			b := newBatcher(1<<20, 128, g.run)
			for range batchesAtOnce + 1 {
				go b.do(t.Context(), task{nBest: 1}, long) //nolint:errcheck // the batches are what is checked
			}
			synctest.Wait()
			for range batchesAtOnce {
				<-g.began
			}
			go b.do(t.Context(), task{nBest: 1}, []string{"x"}) //nolint:errcheck // likewise
			synctest.Wait()
			if len(g.began) != 1 || !slices.Equal(<-g.began, []string{"x"}) {
				t.Errorf("beside %s, the short request has no batch of its own", name)
			}
		})
	}
}

func TestWorkEndsWhenItsClientsLeave(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, leave := context.WithCancel(t.Context())
		g := newGate()
		b := newBatcher(100, 1, g.run)
		g.queue(ctx, t, b, "a b c")
		leave()
		synctest.Wait()
		if q := b.queues[short]; q.batches > 0 || len(q.waiting) > 0 {
			t.Errorf("%d batches are left, and %d jobs", q.batches, len(q.waiting))
		}
	})
}

func TestABatchOutlivesOneOfItsClients(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, leave := context.WithCancel(t.Context())
		g := newGate()
		b := newBatcher(100, 4, g.run)
		g.queue(ctx, t, b, "leaves")
		go func() {
			synctest.Wait()
			g.open <- struct{}{}
			g.open <- struct{}{}
			<-g.began
			leave()
			synctest.Wait()
			g.open <- struct{}{}
		}()
		if lists := must(b.do(t.Context(), task{nBest: 1}, []string{"stays"}))(t); lists[0][0].Text != "STAYS" {
			t.Error(lists)
		}
	})
}

func TestEveryJobGetsItsOwnResults(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		b := newBatcher(1000, rapid.IntRange(1, 9).Draw(t, "batch"), shouting)
		var clients sync.WaitGroup
		for client, size := range rapid.SliceOfN(rapid.IntRange(0, 12), 1, 12).Draw(t, "sizes") {
			clients.Go(func() {
				job, sentences := task{nBest: 1 + client%2}, make([]string, size)
				for i := range sentences {
					sentences[i] = fmt.Sprint(client, i, strings.Repeat("a", 100*(i%4)))
				}
				want, _ := shouting(t.Context(), job, sentences)
				if got, err := b.do(t.Context(), job, sentences); err != nil || fmt.Sprint(got) != fmt.Sprint(want) {
					t.Errorf("%v, %v", got, err)
				}
			})
		}
		clients.Wait()
	})
}

func TestOverloadIsRefusedAndShutdownFinishesWhatWasAccepted(t *testing.T) {
	o, g := DefaultOptions(), newGate()
	o.MaxQueue = 2
	s, accepted := startWith(t, o, g.run), make(chan answer)
	go func() { accepted <- s.ask("a\nb", "en", "it") }()
	<-g.began
	refused := s.ask("c", "en", "it")
	if refused.expect(t, 429, "queue of 2 sentences is full"); refused.header.Get("Retry-After") == "" {
		t.Error("no Retry-After")
	}
	check(t, s.requests.Acquire(t.Context(), maxRequests-1))
	s.ask("c", "en", "it").expect(t, 503, "requests open")
	s.get("/health").expect(t, 200, "ok")

	for s.stop(); s.get("/health").status != 0; {
		time.Sleep(time.Millisecond)
	}
	g.open <- struct{}{}
	(<-accepted).expect(t, 200, `"A\nB"`)
}

func TestShutdownDoesNotWaitForever(t *testing.T) {
	o, g := DefaultOptions(), newGate()
	o.Grace = time.Millisecond
	s, accepted := startWith(t, o, g.run), make(chan answer)
	go func() { accepted <- s.ask("a", "en", "it") }()
	<-g.began
	s.stop()
	<-s.stopped
	(<-accepted).expect(t, 0, "")
}

// crowd sends each sentence as a request of its own, from 64 clients at once.
func crowd(s *running, d [2]string, sentences, want []string) {
	next := make(chan int)
	var clients sync.WaitGroup
	for range 64 {
		clients.Go(func() {
			for i := range next {
				if got := s.ask(sentences[i], d[0], d[1]).text(); got != want[i] {
					s.tb.Errorf("%q gives %q, not %q", sentences[i], got, want[i])
				}
			}
		})
	}
	for i := range sentences {
		next <- i
	}
	close(next)
	clients.Wait()
}

func TestConcurrentClientsGetWhatBulkGives(t *testing.T) {
	m := untrained(t, "en>it")
	var sentences []string
	for i := range 200 {
		sentences = append(sentences, fmt.Sprint(i, " ", modeltest.Text[i%len(modeltest.Text)]))
	}
	want := must(m.Translator.Translate(t.Context(), sentences, translate.Options{}))(t)
	s := start(t, must(New([]Model{m}, DefaultOptions()))(t))
	crowd(s, [2]string{"en", "it"}, sentences, want)
	s.get("/metrics").expect(t, 200, "tolk_queue_sentences 0\n")
}

// BenchmarkCrowd alternates bulk translation of a test set with 64 clients, which share the server's cores.
func BenchmarkCrowd(b *testing.B) {
	translator := must(translate.Open(testenv.Model(b)))(b)
	b.Cleanup(func() { check(b, translator.Close()) })
	sentences := testenv.Lines(b, "multi30k/raw/test_2016_flickr.en.gz")
	s := start(b, must(New([]Model{{Translator: translator}}, DefaultOptions()))(b))
	must(translator.Translate(b.Context(), sentences[:200], translate.Options{}))(b)
	var bulk, served time.Duration
	for b.Loop() {
		began := time.Now()
		want := must(translator.Translate(b.Context(), sentences, translate.Options{}))(b)
		between := time.Now()
		crowd(s, [2]string{"en", "de"}, sentences, want)
		bulk, served = bulk+between.Sub(began), served+time.Since(between)
	}
	b.ReportMetric(float64(b.N*len(sentences))/bulk.Seconds(), "bulk-sentences/s")
	b.ReportMetric(float64(b.N*len(sentences))/served.Seconds(), "served-sentences/s")
	b.ReportMetric(100*bulk.Seconds()/served.Seconds(), "%-of-bulk")
}

// BenchmarkShortBesideLong compares the time of a one-line request alone and beside one of 240 KB.
func BenchmarkShortBesideLong(b *testing.B) {
	translator := must(translate.Open(testenv.Model(b)))(b)
	b.Cleanup(func() { check(b, translator.Close()) })
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + 1)) // as tolk serve does
	lines := testenv.Lines(b, "multi30k/raw/val.en.gz")
	s := start(b, must(New([]Model{{Translator: translator}}, DefaultOptions()))(b))
	for name, separator := range map[string]string{"alone": "", "beside-lines": "\n", "beside-a-line": " "} {
		b.Run(name, func(b *testing.B) {
			ctx, leave := context.WithCancel(b.Context())
			var other sync.WaitGroup
			long := strings.Join(slices.Repeat(lines, 4), separator)[:240_000]
			other.Go(func() {
				for separator != "" && ctx.Err() == nil {
					s.ask(long, "en", "de").expect(b, 200, "")
				}
			})
			for b.Loop() {
				s.ask("A dog runs on the beach.", "en", "de").expect(b, 200, "Hund")
			}
			leave()
			other.Wait()
		})
	}
}
