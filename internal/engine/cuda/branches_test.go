//go:build gpu

package cuda

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/tolk-mt/tolk/internal/engine/conformance"
	"github.com/tolk-mt/tolk/internal/engine/kernel"
)

func TestTasksThatShareMemoryKeepTheirOrder(t *testing.T) {
	anAccess := rapid.Custom(func(t *rapid.T) access {
		start := pointer(rapid.IntRange(0, 30).Draw(t, "start"))
		return access{start, start.plus(rapid.IntRange(1, 3).Draw(t, "bytes")), rapid.Bool().Draw(t, "writes")}
	})
	rapid.Check(t, func(t *rapid.T) {
		var tasks []task
		for _, accesses := range rapid.SliceOfN(rapid.SliceOfN(anAccess, 1, 3), 1, 60).Draw(t, "tasks") {
			tasks = append(tasks, task{accesses: accesses})
		}
		assignBranches(tasks)
		follows := make([]uint64, len(tasks)) // a bit for each task that is over when this one starts
		for i, later := range tasks {
			for j, earlier := range tasks[:i] {
				if earlier.branch == later.branch || earlier.awaited && slices.Contains(later.awaits, j) {
					follows[i] |= follows[j] | 1<<j
				}
			}
			for j, earlier := range tasks[:i] {
				if conflict(earlier.accesses, later.accesses) && follows[i]>>j&1 == 0 {
					t.Fatalf("task %d may overtake task %d", i, j)
				}
			}
		}
	})
}

func TestGrowingTheScratchKeepsTheGraphs(t *testing.T) {
	d := OpenForTest(t, Options{})
	layout := kernel.Layout{Rows: 40, Cols: 8}
	x := Must(kernel.NewTensor(d, layout))(t)
	sum := Must(kernel.NewTensor(d, kernel.Layout{Rows: 1, Cols: 8, Type: kernel.Float}))(t)
	defer x.Buffer.Free()
	defer sum.Buffer.Free()
	program := Must(d.Compile([]kernel.Kernel{&kernel.ColumnSum{X: x, Sum: sum}}))(t)
	defer program.Free()
	Check(t, d.Run(&kernel.Frame{}, program))

	before := d.branches[mainBranch].scratch
	checkCases(t, d, "cross-entropy [140")
	if d.branches[mainBranch].scratch == before || d.Graphs() != 1 {
		t.Fatalf("the scratch has not grown, or there are %d graphs", d.Graphs())
	}
	got := make([]float32, 8)
	Check(t, d.Upload(x, kernel.Bytes(slices.Repeat([]float32{1}, layout.Size()))))
	Check(t, d.Run(&kernel.Frame{}, program))
	Check(t, d.Download(sum, kernel.Bytes(got)))
	if got[7] != 40 {
		t.Errorf("the old graph gave %v", got)
	}
}

func TestMuonWithoutProductsOutOfPlace(t *testing.T) {
	NeedStandIn(t)
	t.Setenv("STANDIN_OUT_OF_PLACE", "0")
	checkCases(t, OpenForTest(t, Options{}), "batch products of a step", "batch products [3")
}

func TestAProfileCountsEveryLaunch(t *testing.T) {
	d := OpenForTest(t, Options{})
	times := Must(d.Profile(func() error { return conformance.Quick()[0].Check(d, d.Precision()) }))(t)
	at := slices.IndexFunc(times, func(k KernelTime) bool { return k.Name == "attention_grad" })
	if at < 0 || times[at].Calls != 2 || times[at].Time <= 0 || times[0].Time < times[len(times)-1].Time {
		t.Errorf("got %v", times)
	}
}
