package bench

import (
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/tolk-mt/tolk/internal/engine"
	"github.com/tolk-mt/tolk/internal/engine/cpu"
	"github.com/tolk-mt/tolk/internal/engine/kernel"
	"github.com/tolk-mt/tolk/train/learn"
)

// faulty is a CPU that alters each kernel that it is given.
type faulty struct {
	engine.Device
	alter func(kernel.Kernel)
}

func (f faulty) Compile(kernels []kernel.Kernel) (kernel.Program, error) {
	for _, k := range kernels {
		f.alter(k)
	}
	return f.Device.Compile(kernels)
}

func altering[K kernel.Kernel](alter func(K)) engine.Device {
	return faulty{cpu.New(1), func(k kernel.Kernel) {
		if chosen, ok := k.(K); ok {
			alter(chosen)
		}
	}}
}

func small(t *testing.T, optimizer string) Options {
	t.Helper()
	t.Setenv("TOLK_CACHE", t.TempDir())
	return Options{Preset: "transformer-tiny", Vocabulary: 500, Tokens: 48, Optimizer: optimizer, Sentences: 3}
}

var nan = float32(math.NaN())

func TestTrainFailsUnlessTheModelLearns(t *testing.T) {
	o := small(t, learn.AdamW)
	for name, c := range map[string]struct {
		device engine.Device
		want   error
	}{
		"a sound device": {cpu.New(1), nil},
		"a NaN loss":     {altering(func(k *kernel.CrossEntropy) { k.Smoothing = nan }), errSkipped},
		"a NaN gradient": {altering(func(k *kernel.EmbedGrad) { k.Scale = nan }), errSkipped},
		"no update":      {altering(func(k *kernel.Adam) { k.Rate = 0 }), errNoFall},
		"a step uphill":  {altering(func(k *kernel.Adam) { k.Rate = -k.Rate }), errNoFall},
	} {
		if _, err := Train(t.Context(), c.device, o); !errors.Is(err, c.want) {
			t.Errorf("%s gives %v, not %v", name, err, c.want)
		}
	}
}

// At the start, the gradient of its attention's queries is so small that Muon's epsilon counts.
func TestVerifyPassesARecurrentModel(t *testing.T) {
	o := small(t, "")
	o.Preset = "gru-small"
	if _, err := Verify(t.Context(), cpu.New(2), cpu.New(1), o); err != nil {
		t.Error(err)
	}
}

func TestVerifyNamesWhatIsWrong(t *testing.T) {
	o := small(t, "")
	if _, err := Verify(t.Context(), cpu.New(2), cpu.New(1), o); err != nil {
		t.Error(err)
	}
	for want, device := range map[string]engine.Device{
		"the loss is":                      altering(func(k *kernel.CrossEntropy) { k.Smoothing = 0 }),
		"the gradient of embedding":        altering(func(k *kernel.EmbedGrad) { k.Scale *= 0.9 }),
		"the update of decoder.0.self.qkv": altering(func(k *kernel.BatchProduct) { k.Beta *= 0.9 }),
		"the update of decoder.norm":       altering(func(k *kernel.Adam) { k.Beta2 = 0.9 }),
	} {
		if _, err := Verify(t.Context(), device, cpu.New(1), o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("in place of %q: %.200v", want, err)
		}
	}
}
