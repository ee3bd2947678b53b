// Package collective joins the processes that mpirun or srun started, the ranks, through Open MPI,
// which it loads at run time.
//
// All ranks call a group's methods in the same order. These return no errors: once a rank is lost the
// others could only wait for it, so the job ends with a message.
package collective

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"
)

// Leader is the rank that broadcasts, scatters and gathers.
const Leader = 0

// pieceBytes bounds one call, during which a rank sends no sign of life.
const pieceBytes = 32 << 20

// Group is all the ranks, as one of them sees them. It serves one caller.
type Group struct {
	Rank, Size int
	// OnHost counts the ranks on this machine, and Local is this one's place among them.
	OnHost, Local int
	// Threads is this rank's share of the cores that it may use.
	Threads int

	mpi   *library
	hosts []string
	// One thread makes all calls, in order.
	calls   chan func()
	pending sync.WaitGroup
	// awaited says that the caller has nothing else to do.
	awaited atomic.Bool
	pulse   pulse
}

// Join waits for all ranks. The context that it returns ends when that of any rank does.
func Join(ctx context.Context) (*Group, context.Context, error) {
	g := &Group{calls: make(chan func(), 256)}
	err := checkLauncher()
	if err != nil {
		return nil, nil, err
	}
	if g.pulse.timeout, err = timeout(); err != nil {
		return nil, nil, err
	}
	if g.mpi, err = load(); err != nil {
		return nil, nil, err
	}
	g.pulse.ctx, g.pulse.stop = context.WithCancel(ctx)
	usable := runtime.GOMAXPROCS(0)
	runtime.GOMAXPROCS(usable + 1) // or the thread of the calls would wait for a computing one to be pre-empted
	g.pending.Add(1)
	go g.serve()
	g.pending.Wait()
	if g.Size != Launched() {
		g.Leave()
		return nil, nil, fmt.Errorf("%d processes were started, but Open MPI joins only %d; use Open MPI's own mpirun",
			Launched(), g.Size)
	}
	g.locate(usable)
	go g.watch()
	return g, g.pulse.ctx, nil
}

// locate finds the ranks that share this one's machine, and those that share its cores.
func (g *Group) locate(usable int) {
	host, _ := os.Hostname() // only messages and defaults depend on it
	sharing := 0
	places := g.exchange(fmt.Append(nil, host, "\n", cores()))
	for rank, place := range places {
		theirs, _, _ := strings.Cut(string(place), "\n")
		if g.hosts = append(g.hosts, theirs); rank == g.Rank {
			g.Local = g.OnHost
		}
		if theirs == host {
			g.OnHost++
		}
		if bytes.Equal(place, places[g.Rank]) {
			sharing++
		}
	}
	g.Threads = max(1, usable/sharing)
}

// Describe names a rank and its machine.
func (g *Group) Describe(rank int) string { return fmt.Sprintf("rank %d on %s", rank, g.hosts[rank]) }

// Machines returns their number.
func (g *Group) Machines() int { return len(slices.Compact(slices.Sorted(slices.Values(g.hosts)))) }

func (g *Group) serve() {
	runtime.LockOSThread()
	var provided, rank, size int32
	g.mpi.Init(0, 0, threadFunneled, &provided)
	g.mpi.Rank(g.mpi.World, &rank)
	g.mpi.Size(g.mpi.World, &size)
	g.Rank, g.Size = int(rank), int(size)
	g.pending.Done()
	for idle := time.Tick(beatInterval); ; {
		select {
		case <-idle:
			g.beat()
		case call := <-g.calls:
			g.beat()
			g.meet()
			if call == nil {
				g.mpi.Finalize()
				g.pending.Done()
				return
			}
			call()
			g.pending.Done()
		}
	}
}

// meet waits for all ranks to reach the same call. Open MPI's own waits would take a whole core,
// which this one does only briefly, and only once the caller has no use for it.
func (g *Group) meet() {
	const pollsInARow, longestSpin, longestPause = 16, 4 * time.Millisecond, time.Millisecond
	var request handle
	var done int32
	g.mpi.StartBarrier(g.mpi.World, &request)
	for start := time.Now(); ; g.beat() {
		for range pollsInARow {
			if g.mpi.Test(&request, &done, noStatus); done != 0 {
				return
			}
		}
		if waited := time.Since(start); waited > longestSpin || !g.awaited.Load() {
			pause(min(waited/16, longestPause))
		}
	}
}

func (g *Group) wait() {
	g.awaited.Store(true)
	g.pending.Wait()
	g.awaited.Store(false)
}

func (g *Group) start(call func()) {
	g.pending.Add(1)
	g.calls <- call
}

func (g *Group) do(call func()) {
	g.start(call)
	g.wait()
}

// Leave waits for all ranks to leave.
func (g *Group) Leave() {
	g.do(nil)
	g.pulse.left.Store(true)
	g.pulse.stop()
}

// Broadcast gives all ranks the leader's content, whose length they know.
func (g *Group) Broadcast(content []byte) {
	for piece := range slices.Chunk(content, pieceBytes) {
		g.do(func() { g.mpi.Broadcast(piece, int32(len(piece)), g.mpi.Byte, Leader, g.mpi.World) })
	}
}

// Scatter returns this rank's message, of those that the leader has for each.
func (g *Group) Scatter(messages [][]byte) (own []byte) {
	g.do(func() {
		sizes := make([]int32, g.Size)
		for rank, message := range messages {
			sizes[rank] = int32(len(message))
		}
		g.mpi.Broadcast(unsafe.Slice((*byte)(unsafe.Pointer(&sizes[0])), 4*g.Size),
			int32(4*g.Size), g.mpi.Byte, Leader, g.mpi.World)
		own = make([]byte, sizes[g.Rank])
		g.mpi.Scatter(bytes.Join(messages, nil), sizes, startsOf(sizes), g.mpi.Byte, own,
			sizes[g.Rank], g.mpi.Byte, Leader, g.mpi.World)
	})
	return own
}

// Gather returns the messages of all ranks to the leader, and nil to the others.
func (g *Group) Gather(own []byte) (messages [][]byte) {
	g.do(func() {
		size, sizes := int32(len(own)), make([]int32, g.Size)
		g.mpi.GatherEqual(unsafe.Pointer(&size), 4, g.mpi.Byte, unsafe.Pointer(&sizes[0]), 4, g.mpi.Byte, g.mpi.World)
		var all []byte
		starts := startsOf(sizes)
		if g.Rank == Leader {
			all = make([]byte, starts[g.Size])
			for rank := range g.Size {
				messages = append(messages, all[starts[rank]:starts[rank+1]])
			}
		}
		g.mpi.Gather(own, size, g.mpi.Byte, all, sizes, starts, g.mpi.Byte, Leader, g.mpi.World)
	})
	return messages
}

// exchange gives every rank the start of every rank's short message, padded with zeros.
func (g *Group) exchange(message []byte) [][]byte {
	const size = 1024
	own, all := make([]byte, size), make([]byte, size*g.Size)
	copy(own, message)
	g.do(func() {
		g.mpi.GatherEqual(unsafe.Pointer(&own[0]), size, g.mpi.Byte, unsafe.Pointer(&all[0]), size, g.mpi.Byte, g.mpi.World)
	})
	return slices.Collect(slices.Chunk(all, size))
}

// startsOf returns where consecutive pieces start, and then where they end.
func startsOf(sizes []int32) []int32 {
	starts := make([]int32, len(sizes)+1)
	for i, size := range sizes {
		starts[i+1] = starts[i] + size
	}
	return starts
}
