package learn

import (
	"encoding/json"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/tolk-mt/tolk/internal/engine/conformance"
	"github.com/tolk-mt/tolk/internal/testenv"
	"github.com/tolk-mt/tolk/model"
	"github.com/tolk-mt/tolk/model/modeltest"
)

type job struct {
	Options Options
	Batches []model.Pass
	Stacked map[string]int // the projections
}

func TestLossGradientsAndUpdatesEqualPyTorch(t *testing.T) {
	python, dir := testenv.Peer(t, "python"), t.TempDir()
	optimizers := map[string]string{
		"pre-norm": Muon, "post-norm": AdamW, "gru": Adagrad, "deep-gru": AdamW, "deep-lstm": Muon,
	}
	arguments, jobs := []string{"testdata/reference.py"}, map[string]job{}
	for name, architecture := range modeltest.Architectures {
		m, folder := modeltest.New(t, architecture), filepath.Join(dir, name)
		j := job{Options: plainOptions(optimizers[name]), Stacked: map[string]int{}}
		if j.Options.Name == Adagrad {
			j.Options.WeightDecay = 0 // PyTorch's is not decoupled
		}
		for seed := range uint64(3) {
			source, target := modeltest.Batch(m, seed, 5)
			j.Batches = append(j.Batches, model.Pass{Source: source, Target: target})
		}
		for _, p := range m.Declared() {
			if p.Role == model.Projection {
				j.Stacked[p.Name] = p.Stacked
			}
		}
		check(t, m.Save(folder))
		check(t, os.WriteFile(filepath.Join(folder, "job.json"), must(json.Marshal(j))(t), 0o600))
		arguments, jobs[name] = append(arguments, folder), j
	}
	if output, err := exec.CommandContext(t.Context(), python, arguments...).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	for name, j := range jobs {
		t.Run(name, func(t *testing.T) { compareWithReference(t, filepath.Join(dir, name), j) })
	}
}

func compareWithReference(t *testing.T, folder string, j job) {
	want, _, err := model.ReadSafetensors(must(os.ReadFile(filepath.Join(folder, "reference.safetensors")))(t))
	check(t, err)
	m := must(model.Load(os.DirFS(folder)))(t)
	loss, gradients := gradientsOf(t, start(t, m, j.Options, 2), j.Batches[0].Source, j.Batches[0].Target)
	if expected := want["loss"].Data[0]; !(math.Abs(float64(loss-expected)) < 1e-5) {
		t.Errorf("the loss is %g, not %g", loss, expected)
	}
	l := start(t, m, j.Options, 2)
	for i, batch := range j.Batches {
		check(t, l.Step(i+1, batch.Source, batch.Target, 1))
	}
	for name, trained := range must(l.Model())(t).Weights {
		gradient := want["gradient."+name].Data
		if err := conformance.Compare([][]float32{gradients[name].Data}, [][]float32{gradient}, 2e-6); err != nil {
			t.Errorf("the gradient of %s: %v", name, err)
		}
		for i, got := range trained.Data {
			// An adaptive step from a gradient that is all rounding, such as a key bias's, is noise.
			if expected := want[name].Data[i]; math.Abs(float64(gradient[i])) > 1e-5 &&
				!(math.Abs(float64(got-expected)) < 5e-5) {
				t.Fatalf("weight %d of %s is %g after the updates, not %g", i, name, got, expected)
			}
		}
	}
}
