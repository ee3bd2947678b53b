// Package translate runs trained models.
//
// A [Translator] is safe for concurrent use. On a CPU, the translation of a sentence depends on
// nothing but the model, the sentence and the [Options]: not on the other sentences, the batch size
// or the number of threads.
package translate

import (
	"cmp"
	"errors"
	"runtime"
	"slices"
	"sync"

	"github.com/tolk-mt/tolk/internal/engine"
	"github.com/tolk-mt/tolk/internal/engine/kernel"
	"github.com/tolk-mt/tolk/model"
	"github.com/tolk-mt/tolk/model/shortlist"
	"github.com/tolk-mt/tolk/model/weights"
)

// ErrClosed is what a [Translator] returns after Close.
var ErrClosed = errors.New("the translator is closed")

// Translator is a model on a device.
type Translator struct {
	model   *model.Model
	rewrite func(string) string
	classes []int32

	device  kernel.Device
	limits  kernel.Limits
	threads int // for work on the host
	weights *weights.Resident
	// shortlist reads the model folder's, once.
	shortlist func() (shortlist.Shortlist, error)
	lanes     *lanes
	decoders  *pool

	inUse  sync.RWMutex // read-locked by each call
	closed bool
}

// Setting chooses where a [Translator] runs.
type Setting func(*engine.Options)

// WithDevice chooses "auto" (the default), "cpu" or "cuda[:N]".
func WithDevice(name string) Setting { return func(o *engine.Options) { o.Device = name } }

// WithThreads limits the CPU threads. The default is one for each core.
func WithThreads(threads int) Setting { return func(o *engine.Options) { o.Threads = threads } }

// WithPrecision chooses "float32", "int8" on a CPU, "fp16" on a GPU, or "bf16" on either if it has the
// instructions. The default is float32 on a CPU, and a GPU's fastest.
func WithPrecision(name string) Setting { return func(o *engine.Options) { o.Precision = name } }

// WithNotices passes on what a user should know about the choice of device, such as a GPU that is not used.
func WithNotices(notice func(string)) Setting { return func(o *engine.Options) { o.Notice = notice } }

// New copies a model's weights to a device.
func New(m *model.Model, chosen ...Setting) (*Translator, error) {
	options := engine.Options{Inference: true}
	for _, choose := range chosen {
		choose(&options)
	}
	rewrite, err := m.Text.Compile()
	if err != nil {
		return nil, err
	}
	device, err := engine.Open(options)
	if err != nil {
		return nil, err
	}
	t := &Translator{model: m.With(nil), rewrite: rewrite, classes: classify(m), device: device, limits: device.Limits()}
	t.threads = cmp.Or(options.Threads, runtime.GOMAXPROCS(0))
	t.shortlist = func() (shortlist.Shortlist, error) { return readShortlist(nil, t.model) }
	t.lanes = &lanes{count: t.limits.Lanes}
	// There is room for every lane to alternate between two kinds of search, and a little more.
	t.decoders = &pool{build: t.newDecoder, mostDecoders: 2*t.limits.Lanes + 2, mostBytes: t.limits.Memory / 4}
	if t.weights, err = weights.Place(device, m); err != nil {
		return nil, errors.Join(err, device.Close())
	}
	return t, nil
}

// SetWeights takes the weights of a model that differs from the translator's in nothing else, such as a
// later one of the same training. That is much quicker than a new translator. It waits for the calls in progress.
func (t *Translator) SetWeights(m *model.Model) error {
	t.inUse.Lock()
	defer t.inUse.Unlock()
	if t.closed {
		return ErrClosed
	}
	if !slices.Equal(m.Declared(), t.model.Declared()) {
		return errors.New("the weights are those of another architecture or vocabulary; make a new translator for them")
	}
	return t.weights.Upload(t.device, m)
}

// Model returns the model's description and subwords. Its weights are on the device, not in it.
func (t *Translator) Model() *model.Model { return t.model }

// Device describes what the translator runs on.
func (t *Translator) Device() string { return t.device.Name() }

// Close waits for the calls in progress and frees the device.
func (t *Translator) Close() error {
	t.inUse.Lock()
	defer t.inUse.Unlock()
	if t.closed {
		return nil
	}
	t.closed = true
	t.decoders.close()
	t.weights.Free()
	return t.device.Close()
}
