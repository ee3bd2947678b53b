package train

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/tolk-mt/tolk/internal/atomicfile"
	"github.com/tolk-mt/tolk/model"
)

func sampleCheckpoint(step int) Checkpoint {
	return Checkpoint{
		state:   state{Step: step, Best: &Validation{Step: 1, Loss: 1.0 / 3}},
		learner: model.Weights{"w": {Rows: 1, Cols: 2, Data: []float32{1, float32(step)}}},
		best:    model.Weights{"w": {Rows: 2, Cols: 1, Data: []float32{3, 4}}},
	}
}

func savedFolder(t *testing.T, steps ...int) *Checkpoints {
	t.Helper()
	f := &Checkpoints{Dir: t.TempDir()}
	for _, step := range steps {
		must(t, f.Save(sampleCheckpoint(step)))
	}
	return f
}

func wantCheckpoint(t *testing.T, f *Checkpoints, step int) {
	t.Helper()
	if got, err := f.Load(); err != nil || !reflect.DeepEqual(*got, sampleCheckpoint(step)) {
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
		if got, err := ParseCheckpoint(damaged); err == nil && !reflect.DeepEqual(got, want) {
			t.Errorf("a flip in byte %d gives %+v", i, got)
		}
		if _, err := ParseCheckpoint(file.Bytes()[:i]); err == nil {
			t.Errorf("the first %d bytes pass for a checkpoint", i)
		}
	}
}

func TestThePreviousCheckpointIsKeptAndUsed(t *testing.T) {
	f := savedFolder(t, 8, 9, 20)
	wantSlice(t, "files", f.names(), "step-000000009.safetensors", "step-000000020.safetensors")
	wantCheckpoint(t, f, 20)
	must(t, f.Save(sampleCheckpoint(20)))
	must(t, os.Truncate(filepath.Join(f.Dir, "step-000000020.safetensors"), 100))
	wantCheckpoint(t, f, 9)

	must(t, f.Save(sampleCheckpoint(10)))
	wantSlice(t, "files", f.names(), "step-000000009.safetensors", "step-000000010.safetensors")
	for _, name := range f.names() {
		must(t, os.Truncate(filepath.Join(f.Dir, name), 0))
	}
	_, err := f.Load()
	wantError(t, err, "step-000000010.safetensors is damaged", "to train from the start")
}

func TestANewerCheckpointIsNotPassedOver(t *testing.T) {
	f := savedFolder(t, 1)
	must(t, atomicfile.Write(filepath.Join(f.Dir, "step-000000002.safetensors"), func(w io.Writer) error {
		return model.WriteSafetensors(w, sampleCheckpoint(2).learner, map[string]string{"checkpoint_version": "2"})
	}))
	_, err := f.Load()
	wantError(t, err, "newer tolk")
}
