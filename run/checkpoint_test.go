package run

import (
	"bytes"
	"errors"
	"io"
	"math"
	"os"
	"reflect"
	"slices"
	"syscall"
	"testing"

	"github.com/tolk-mt/tolk/model"
)

func sampleCheckpoint(step int) checkpoint {
	return checkpoint{
		state:   state{Step: step, Best: &validation{Step: 1, Loss: 1.0 / 3}},
		learner: model.Weights{"w": {Rows: 1, Cols: 2, Data: []float32{1, float32(step)}}},
		best:    model.Weights{"w": {Rows: 2, Cols: 1, Data: []float32{3, 4}}},
	}
}

func savedFolder(t *testing.T, steps ...int) *folder {
	t.Helper()
	f, err := openFolder(t.TempDir(), nil)
	must(t, err)
	t.Cleanup(func() { must(t, f.close()) })
	_, err = f.openMetrics(0)
	must(t, err)
	for _, step := range steps {
		must(t, f.saveCheckpoint(sampleCheckpoint(step)))
	}
	return f
}

func wantCheckpoint(t *testing.T, f *folder, step int) {
	t.Helper()
	if got, err := f.loadCheckpoint(); err != nil || !reflect.DeepEqual(*got, sampleCheckpoint(step)) {
		t.Fatalf("got %+v, %v; want the checkpoint of step %d", got, err, step)
	}
}

func TestEveryDamagedByteIsNoticedOrHarmless(t *testing.T) {
	var file bytes.Buffer
	want := sampleCheckpoint(7)
	must(t, want.write(&file))
	for i := range file.Len() {
		damaged := slices.Clone(file.Bytes())
		damaged[i] ^= 1 << (i % 8)
		if got, err := parseCheckpoint(damaged); err == nil && !reflect.DeepEqual(got, want) {
			t.Errorf("a flip in byte %d gives %+v", i, got)
		}
		if _, err := parseCheckpoint(file.Bytes()[:i]); err == nil {
			t.Errorf("the first %d bytes pass for a checkpoint", i)
		}
	}
}

func TestThePreviousCheckpointIsKeptAndUsed(t *testing.T) {
	f := savedFolder(t, 8, 9, 20)
	wantSlice(t, "files", f.checkpointNames(), "step-000000009.safetensors", "step-000000020.safetensors")
	wantCheckpoint(t, f, 20)
	must(t, f.saveCheckpoint(sampleCheckpoint(20)))
	must(t, os.Truncate(f.path(checkpointsFolder, "step-000000020.safetensors"), 100))
	wantCheckpoint(t, f, 9)

	must(t, f.saveCheckpoint(sampleCheckpoint(10)))
	wantSlice(t, "files", f.checkpointNames(), "step-000000009.safetensors", "step-000000010.safetensors")
	for _, name := range f.checkpointNames() {
		must(t, os.Truncate(f.path(checkpointsFolder, name), 0))
	}
	_, err := f.loadCheckpoint()
	wantError(t, err, "step-000000010.safetensors is damaged", "to train from the start")
}

func TestANewerCheckpointIsNotPassedOver(t *testing.T) {
	f := savedFolder(t, 1)
	must(t, f.write("checkpoints/step-000000002.safetensors", func(w io.Writer) error {
		return model.WriteSafetensors(w, sampleCheckpoint(2).learner, map[string]string{"checkpoint_version": "2"})
	}))
	_, err := f.loadCheckpoint()
	wantError(t, err, "newer tolk")
}

func TestAFullDiskLeavesTheOldFile(t *testing.T) {
	f := savedFolder(t, 1)
	before := snapshot(t, f.dir)
	err := f.write("checkpoints/"+f.checkpointNames()[0], func(w io.Writer) error {
		_, err := w.Write(make([]byte, 2<<20))
		return errors.Join(err, syscall.ENOSPC)
	})
	wantError(t, err, "step-000000001.safetensors", syscall.ENOSPC.Error())
	wantUntouched(t, f.dir, before)
}

func TestMetricsAreCutBackToWholeRows(t *testing.T) {
	for rows, want := range map[int]string{0: "null\n", 1: "1\nnull\n", 5: "1\n2\nnull\n"} {
		f := &folder{dir: t.TempDir()}
		must(t, os.WriteFile(f.path(metricsFile), []byte("1\n2\n{\"torn"), 0o666))
		kept, err := f.openMetrics(rows)
		must(t, errors.Join(err, f.appendMetrics(number(math.NaN())), f.metrics.Close()))
		if got, _ := os.ReadFile(f.path(metricsFile)); string(got) != want || kept != min(rows, 2) {
			t.Errorf("asked for %d rows, kept %d: %q", rows, kept, got)
		}
	}
}
