package collective

import (
	"context"
	"fmt"
	"os"
	"sync/atomic"
	"time"
)

const (
	timeoutVariable = "TOLK_RANK_TIMEOUT"
	usualTimeout    = 20 * time.Second
	beatInterval    = 100 * time.Millisecond
)

// The tags of the empty messages that ranks send beside their calls.
const (
	tagAlive = iota
	tagStop
)

// pulse finds the deaths that a launcher does not, such as a frozen machine or a cut cable: each rank
// keeps telling the next that it lives. It also spreads the end of any rank's context.
type pulse struct {
	timeout time.Duration
	ctx     context.Context
	stop    context.CancelFunc

	last      time.Time
	announced bool
	// silence counts the beats that this rank has waited. A clock would also count a suspension of the whole job.
	silence atomic.Int64
	left    atomic.Bool
}

func timeout() (time.Duration, error) {
	text := os.Getenv(timeoutVariable)
	if text == "" {
		return usualTimeout, nil
	}
	d, err := time.ParseDuration(text)
	if err != nil || d < time.Second {
		return 0, fmt.Errorf("%s is %q; give a time of a second or more, such as 90s or 5m", timeoutVariable, text)
	}
	return d, nil
}

// beat sends and takes those messages, if it is time to. Only the thread of the calls runs it.
func (g *Group) beat() {
	p := &g.pulse
	if time.Since(p.last) < beatInterval/2 {
		return
	}
	p.last = time.Now()
	g.tell((g.Rank+1)%g.Size, tagAlive)
	if g.heard(tagAlive) {
		p.silence.Store(0)
	}
	if g.heard(tagStop) {
		p.stop()
	}
	if p.ctx.Err() == nil || p.announced {
		return
	}
	p.announced = true
	for rank := range g.Size { // by way of the leader, to which all are connected
		if (rank == Leader) != (g.Rank == Leader) {
			g.tell(rank, tagStop)
		}
	}
}

func (g *Group) tell(rank int, tag int32) {
	var request handle
	g.mpi.StartSend(0, 0, g.mpi.Byte, int32(rank), tag, g.mpi.World, &request)
	g.mpi.Forget(&request)
}

func (g *Group) heard(tag int32) (heard bool) {
	for found := int32(0); ; heard = true {
		if g.mpi.Probe(anySource, tag, g.mpi.World, &found, noStatus); found == 0 {
			return heard
		}
		g.mpi.Receive(0, 0, g.mpi.Byte, anySource, tag, g.mpi.World, noStatus)
	}
}

// watch has a goroutine of its own, since the thread of the calls may be the one that waits for a dead rank.
func (g *Group) watch() {
	for p := &g.pulse; !p.left.Load(); time.Sleep(beatInterval) {
		if time.Duration(p.silence.Add(1))*beatInterval > p.timeout {
			g.Abort(fmt.Errorf("%s has been silent for %s (%s), so it is taken for dead",
				g.Describe((g.Rank+g.Size-1)%g.Size), p.timeout, timeoutVariable))
		}
	}
}

// Abort prints the reason and ends all ranks. Any goroutine may call it, and it does not return.
func (g *Group) Abort(reason error) {
	fmt.Fprintf(os.Stderr, "tolk: %s ends the job: %v. Any checkpoints are kept\n", g.Describe(g.Rank), reason)
	time.AfterFunc(2*time.Second, func() { os.Exit(1) }) // the launcher may be out of reach too
	g.mpi.Abort(g.mpi.World, 1)
	select {}
}
