//go:build gpu

package cuda

import (
	"math"
	"slices"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	_ "github.com/tolk-mt/tolk/internal/seeded"

	"github.com/tolk-mt/tolk/internal/engine/conformance"
	"github.com/tolk-mt/tolk/internal/engine/cuda/kernels"
	"github.com/tolk-mt/tolk/internal/engine/cuda/nvidia"
	"github.com/tolk-mt/tolk/internal/engine/kernel"
)

// checkCases runs the cases whose names have one of the given parts. The whole table is tolk doctor's.
func checkCases(t *testing.T, d *Device, parts ...string) {
	t.Helper()
	for _, part := range parts {
		cases := slices.DeleteFunc(conformance.Cases(), func(c conformance.Case) bool {
			return !strings.Contains(c.Name, part)
		})
		if len(cases) == 0 {
			t.Errorf("no case has %q", part)
		}
		for _, c := range cases {
			if err := c.Check(d, d.Precision()); err != nil {
				t.Errorf("%s: %v", c.Name, err)
			}
		}
	}
}

func TestLogitsInSeveralBlocks(t *testing.T) {
	d := OpenForTest(t, Options{})
	d.logitLimit = 1
	checkCases(t, d, "cross-entropy [140", "cross-entropy with a bias [140")
}

func TestProductsWithoutEpilogues(t *testing.T) {
	NeedStandIn(t)
	t.Setenv("STANDIN_EPILOGUES", "0")
	checkCases(t, OpenForTest(t, Options{}), "[16 32 64]")
}

func TestOlderCards(t *testing.T) {
	NeedStandIn(t)
	for _, capability := range []string{"75", "70"} {
		t.Setenv("STANDIN_CAPABILITY", capability)
		d := OpenForTest(t, Options{})
		if d.precision != kernels.FP16 {
			t.Errorf("%s computes in %s", capability, d.precision)
		}
		checkCases(t, d, "of a step")
	}
	if _, err := Open(Options{Precision: kernels.BF16}); err == nil ||
		!strings.Contains(err.Error(), "choose --precision fp16") {
		t.Errorf("bf16 on 7.0: %v", err)
	}
	t.Setenv("STANDIN_CAPABILITY", "61")
	if _, err := Open(Options{}); err == nil || !strings.Contains(err.Error(), "too old") {
		t.Errorf("6.1: %v", err)
	}
}

func TestLongTransfersArriveInOrder(t *testing.T) {
	for _, layout := range []kernel.Layout{{Rows: 1, Cols: parcels*parcelBytes/4 + 5, Type: kernel.Weight},
		{Rows: 3, Cols: 777}} {
		d := OpenForTest(t, Options{Precision: kernels.FP16})
		tensor := Must(kernel.NewTensor(d, layout))(t)
		want, got := make([]float32, layout.Size()), make([]float32, layout.Size())
		for i := range want {
			want[i] = float32(i%2047-1000) / (1 << 22) // subnormal in fp16 around zero
		}
		want[9] = float32(math.Inf(-1))
		Check(t, d.Upload(tensor, kernel.Bytes(want)))
		for round := range 3 * parcels {
			want[0] = float32(round)
			Check(t, d.Upload(tensor, kernel.Bytes(want[:2])))
		}
		Check(t, d.Download(tensor, kernel.Bytes(got)))
		if !slices.Equal(got, want) {
			t.Errorf("%v came back changed", layout)
		}
		tensor.Buffer.Free()
	}
}

func TestCallersAndDevicesShareACard(t *testing.T) {
	first, second := OpenForTest(t, Options{}), OpenForTest(t, Options{})
	var callers sync.WaitGroup
	for _, d := range []*Device{first, first, second} {
		callers.Go(func() { checkCases(t, d, "of a step", "scan of a GRU {5") })
	}
	callers.Wait()
}

func TestCloseFreesAll(t *testing.T) {
	count := NeedStandIn(t).Count
	before := count("live allocations") + count("live graphs")
	d := OpenForTest(t, Options{})
	checkCases(t, d, "of a step", "scan of a GRU {5")
	Check(t, d.Close())
	if left := count("live allocations") + count("live graphs") - before; left != 0 {
		t.Errorf("%v allocations or graphs are left", left)
	}
	if _, err := d.Alloc(4, false); err == nil {
		t.Error("a closed device allocated")
	}
}

// Before CUDA 12.4 these graphs would take 96 × 601 × 64 KiB together, which is twice what the plans leave.
func TestGraphsOfAnOldDriverFitBesideThePlans(t *testing.T) {
	count := NeedStandIn(t).Count
	t.Setenv("STANDIN_COUNT_ONLY", "1")
	t.Setenv("STANDIN_MEGABYTES", "8000")
	driver := Must(nvidia.OpenDriver())(t) // which reads its version once in a process
	t.Setenv("STANDIN_DRIVER", "12020")
	defer func(version int) { driver.Version = version }(driver.Version)
	driver.Version = 12020

	d := OpenForTest(t, Options{})
	x := Must(kernel.NewTensor(d, kernel.Layout{Rows: 1 << 14, Cols: 8, Extent: 1}))(t)
	defer x.Buffer.Free()
	defer Must(d.Alloc(int(d.Limits().Memory), false))(t).Free()
	program := Must(d.Compile(slices.Repeat([]kernel.Kernel{&kernel.Clear{X: x}}, 600)))(t)
	waits := count("draining waits")
	for rows := 0; rows < x.Rows; {
		rows = rowBucket(rows+1, x.Rows)
		Check(t, d.Run(&kernel.Frame{Rows: []int{0, rows}}, program))
	}
	if waits = count("draining waits") - waits; waits > 0 {
		t.Errorf("dropping graphs left the card idle %v times", waits)
	}
	Check(t, d.Download(x, make([]byte, 4)))
}

func TestFullCardNamesTheRemedy(t *testing.T) {
	d := OpenForTest(t, Options{})
	if _, err := d.Alloc(1<<42, false); err == nil || !strings.Contains(err.Error(), "smaller model") {
		t.Errorf("got %v", err)
	}
	checkCases(t, d, "update of a step")
}

func TestBucketsHoldTheirRowsWithLittleToSpare(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		capacity := rapid.IntRange(1, 1<<16).Draw(t, "capacity")
		rows := rapid.IntRange(0, capacity).Draw(t, "rows")
		got := rowBucket(rows, capacity)
		if got < max(1, rows) || got > capacity || got-rows > max(rowGrain, rows/16) || rowBucket(got, capacity) != got {
			t.Errorf("the bucket is %d", got)
		}
	})
}
