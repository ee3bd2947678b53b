//go:build gpu

package cuda

import (
	"maps"
	"slices"

	"github.com/tolk-mt/tolk/internal/engine/kernel"
)

// segment is a list of kernels without a loop, spread over the branches of a graph.
type segment struct {
	signature
	tasks []task
}

// signature is what tells apart the launches of a segment or a loop, from frame to frame.
type signature struct {
	id int
	// sized lists the extents whose buckets shape the launches, with their capacities.
	sized []kernel.Layout
	// opens says that the launches depend on [kernel.Frame.Afresh].
	opens bool
}

func (d *Device) newSegment(list []kernel.Kernel) (s *segment, err error) {
	s = &segment{}
	for len(list) > 0 {
		first, size := list[0], 1
		lower := d.fused(list)
		if lower != nil {
			size = 2
		} else {
			lower = func(l *lowering) { l.lowerOne(first) }
		}
		s.tasks = append(s.tasks, task{lower: lower, accesses: d.accessesOf(list[:size]...)})
		list = list[size:]
	}
	assignBranches(s.tasks)
	s.signature, err = d.sign(s)
	return s, err
}

// sign lowers a section at full capacity, which finds what its launches depend on, the scratch that
// they need, and any kernel that cannot run.
func (d *Device) sign(s section) (signature, error) {
	trial := d.lower(nil, s)
	if trial.err != nil {
		return signature{}, trial.err
	}
	d.signed++
	found := signature{id: d.signed, opens: trial.opens}
	for _, extent := range slices.Sorted(maps.Keys(trial.capacities)) {
		found.sized = append(found.sized, kernel.Layout{Extent: extent, Rows: trial.capacities[extent]})
	}
	_, err := d.growScratch(trial.scratchPeaks)
	return found, err
}

func (s *signature) appendKey(key []byte, frame *kernel.Frame) []byte {
	key = appendNumbers(key, s.id, number(s.opens && frame.Afresh))
	for _, layout := range s.sized {
		key = appendNumbers(key, rowBucket(frame.Rows[layout.Extent], layout.Rows))
	}
	return key
}

// lower forks the other branches from the main one, and joins them to it at the end.
func (s *segment) lower(l *lowering) {
	forked := l.record()
	started := [branchCount]bool{mainBranch: true}
	finished := make([]int, len(s.tasks)) // the event of each task that another branch awaits
	for i, t := range s.tasks {
		l.enter(t.branch)
		if !started[t.branch] {
			started[t.branch] = true
			l.await(forked)
		}
		for _, earlier := range t.awaits {
			l.await(finished[earlier])
		}
		t.lower(l)
		if t.awaited {
			finished[i] = l.record()
		}
	}
	for branch := range started {
		if started[branch] && branch != mainBranch {
			l.enter(branch)
			ended := l.record()
			l.enter(mainBranch)
			l.await(ended)
		}
	}
	l.enter(mainBranch)
}
