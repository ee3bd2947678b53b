//go:build gpu

package cuda

import (
	"slices"

	"github.com/tolk-mt/tolk/internal/engine/kernel"
)

// A graph runs kernels side by side on its branches: the gradients of weights beside the backward pass,
// and Muon's groups beside each other. Kernels that share memory keep their order, so results do not change.
const (
	mainBranch  = 0
	branchCount = 4
)

// task is a kernel, or two that are fused.
type task struct {
	lower    func(l *lowering)
	accesses []access

	branch int
	// awaits lists the tasks of other branches that it follows, and awaited says that it is in such a list.
	awaits  []int
	awaited bool
}

// access is the memory of an operand.
type access struct {
	start, end pointer
	writes     bool
}

func (d *Device) accessOf(t *kernel.Tensor, writes bool) access {
	return access{addressOf(t), addressOf(t).plus(t.Size() * d.SizeOf(t.Type)), writes}
}

func (d *Device) accessesOf(list ...kernel.Kernel) (accesses []access) {
	for _, k := range list {
		for _, o := range kernel.Operands(k) {
			accesses = append(accesses, d.accessOf(o.Tensor(), o.Writes))
		}
	}
	return accesses
}

// conflict reports whether one side writes memory that the other touches.
func conflict(first, second []access) bool {
	for _, a := range first {
		for _, b := range second {
			if (a.writes || b.writes) && a.start < b.end && b.start < a.end {
				return true
			}
		}
	}
	return false
}

// dependencies is the order that memory imposes on tasks.
type dependencies struct {
	needs [][]int // the earlier tasks that each conflicts with, ascending
	// depth is the length of the longest path from each task to the end, and heir the next task on it, or 0.
	depth, heir []int
}

func dependenciesOf(tasks []task) dependencies {
	g := dependencies{make([][]int, len(tasks)), make([]int, len(tasks)), make([]int, len(tasks))}
	for i := range slices.Backward(tasks) {
		g.depth[i]++
		for earlier := range i {
			if !conflict(tasks[earlier].accesses, tasks[i].accesses) {
				continue
			}
			g.needs[i] = append(g.needs[i], earlier)
			if g.depth[i] >= g.depth[earlier] {
				g.depth[earlier], g.heir[earlier] = g.depth[i], i
			}
		}
	}
	return g
}

// assignBranches keeps each long path on one branch, and has a task await only what its branch has not.
func assignBranches(tasks []task) {
	g := dependenciesOf(tasks)
	tails := slices.Repeat([]int{-1}, branchCount) // the last task of each branch
	// passed[b][c] counts the tasks up to the last one of branch c that branch b follows.
	var passed [branchCount][branchCount]int
	for i := range tasks {
		t := &tasks[i]
		t.branch = g.chooseBranch(i, tails)
		tails[t.branch] = i
		for _, earlier := range slices.Backward(g.needs[i]) {
			other := tasks[earlier].branch
			if other != t.branch && earlier >= passed[t.branch][other] {
				passed[t.branch][other] = earlier + 1
				t.awaits = append(t.awaits, earlier)
				tasks[earlier].awaited = true
			}
		}
	}
}

// chooseBranch returns the branch that ends with a task whose heir this one is. Failing that, it takes
// the one on which it delays the shortest path, and of those the one that has rested longest.
func (g dependencies) chooseBranch(task int, tails []int) int {
	for branch, tail := range tails {
		if tail >= 0 && g.heir[tail] == task {
			return branch
		}
	}
	delayed := func(tail int) int {
		if tail < 0 || g.heir[tail] < task {
			return 0
		}
		return g.depth[g.heir[tail]]
	}
	best := mainBranch
	for branch, tail := range tails {
		own, least := delayed(tail), delayed(tails[best])
		if own < least || own == least && tail < tails[best] {
			best = branch
		}
	}
	return best
}
