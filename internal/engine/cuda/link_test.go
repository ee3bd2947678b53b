//go:build gpu

package cuda

import (
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tolk-mt/tolk/internal/engine/kernel"
	"github.com/tolk-mt/tolk/train/learn"
)

var _ learn.Assembler = (*link)(nil)

// linkAlone returns the link of a single rank, and something to sum.
func linkAlone(t *testing.T, failed func(error)) (*link, *kernel.Tensor) {
	t.Helper()
	d := OpenForTest(t, Options{})
	l := Must(d.Link(Must(d.NewLinkID())(t), 0, 1, failed))(t)
	x := Must(kernel.NewTensor(d, kernel.Layout{Rows: 1, Cols: 8, Type: kernel.Float}))(t)
	t.Cleanup(x.Buffer.Free)
	return l.(*link), x
}

func TestWatchingNeverMeetsASum(t *testing.T) {
	NeedStandIn(t)
	l, x := linkAlone(t, func(err error) { t.Error(err) })
	var (
		watcher sync.WaitGroup
		done    atomic.Bool
		fault   error
	)
	watcher.Go(func() {
		for fault == nil && !done.Load() {
			fault = l.communicator.Fault()
		}
	})
	var err error
	for i := 0; i < 3000 && err == nil; i++ {
		err = l.StartSum(x, x, x, x)
	}
	done.Store(true)
	watcher.Wait()
	Check(t, errors.Join(err, fault, l.Await(), l.device.Download(x, make([]byte, 4))))
}

func TestALostConnectionFreesTheCard(t *testing.T) {
	NeedStandIn(t)
	t.Setenv("STANDIN_CUT_AT_SUM", "2")
	faults := make(chan error, 1)
	l, x := linkAlone(t, func(err error) { faults <- err })
	Check(t, errors.Join(l.StartSum(x), l.Await()))
	download := func() error { return l.device.Download(x, make([]byte, 4)) }
	stuck := time.AfterFunc(time.Minute, func() { panic("the host still waits for a sum that cannot end") })
	defer stuck.Stop()
	_ = download() // it ends with the abort, and may or may not know of it
	if err := <-faults; !strings.Contains(err.Error(), "NCCL") {
		t.Errorf("the fault is %v", err)
	}
	if download() == nil {
		t.Error("the result of an aborted sum can be read")
	}
}
