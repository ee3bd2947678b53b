//go:build gpu

package cuda_test

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/tolk-mt/tolk/internal/engine/cuda"
	"github.com/tolk-mt/tolk/internal/engine/cuda/kernels"
	"github.com/tolk-mt/tolk/model/modeltest"
	"github.com/tolk-mt/tolk/model/shortlist"
	"github.com/tolk-mt/tolk/translate"
)

func TestAConstrainedEnsembleGivesTheCPUsOutput(t *testing.T) {
	gpu(t, kernels.Float32)
	dirs := []string{t.TempDir(), t.TempDir()}
	var sources []string
	for i, name := range []string{"pre-norm", "gru"} {
		m, own := memorized(t, modeltest.New(t, modeltest.Architectures[name]))
		pairs := []shortlist.Pair{{Direction: m.Directions[0], Source: own[0], Target: "Il gatto. Un cane corre."}}
		list := cuda.Must(shortlist.Learn(t.Context(), m, slices.Values(pairs), shortlist.Options{Frequent: 30, Best: 5}))(t)
		cuda.Check(t, m.Save(dirs[i]))
		cuda.Check(t, os.WriteFile(filepath.Join(dirs[i], shortlist.FileName), list.Bytes(m.Tokenizer), 0o600))
		sources = own[:2]
	}
	search := func(settings ...translate.Setting) []translate.Hypothesis {
		translator := cuda.Must(translate.OpenEnsemble(dirs, settings...))(t)
		defer func() { cuda.Check(t, translator.Close()) }()
		o := translate.Options{
			Beam: 2, BatchSize: 2, MaxLengthRatio: 1, Shortlist: true, NoRepeat: 1, Prefix: &translate.Prefix{All: "Un"},
		}
		found := slices.Concat(cuda.Must(translator.NBest(t.Context(), sources, 2, o))(t)...)
		for _, l := range cuda.Must(translator.Score(t.Context(), sources, []string{"Il cane.", ""}, o))(t) {
			found = append(found, translate.Hypothesis{Score: l.LogProb})
		}
		return found
	}
	got, want := search(translate.WithDevice("cuda"), translate.WithPrecision("float32")),
		search(translate.WithDevice("cpu"))
	if !slices.EqualFunc(got, want, func(a, b translate.Hypothesis) bool {
		return a.Text == b.Text && math.Abs(a.Score-b.Score) <= 1e-3
	}) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestNewWeightsKeepATranslatorsGraphs(t *testing.T) {
	count := cuda.NeedStandIn(t).Count
	m, sources := memorized(t, modeltest.New(t, aligned["aligned transformer"]))
	o := translate.Options{Beam: 1, MaxLengthRatio: 1}
	translator := cuda.Must(translate.New(m.Initialized(2), translate.WithDevice("cuda")))(t)
	defer func() { cuda.Check(t, translator.Close()) }()
	cuda.Must(translator.Translate(t.Context(), sources[:1], o))(t)

	before := count("captures") + count("allocations")
	cuda.Check(t, translator.SetWeights(m))
	got := cuda.Must(translator.Translate(t.Context(), sources[:1], o))(t)
	if made := count("captures") + count("allocations") - before; made > 0 || got[0] != "Il gatto." {
		t.Errorf("it made %v graphs or allocations, and gave %q", made, got)
	}
}
