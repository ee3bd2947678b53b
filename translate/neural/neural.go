// Package neural is the [system.System] of a neural model, or of an ensemble of them: beam search and sampling,
// in batches, on a device.
//
// A line that is longer than the model was trained on is translated in parts. On a CPU, the translation of a
// segment depends on nothing but the model, the segment and the request: not on the other segments, the batch
// size or the number of threads. Programs use it through package translate, which checks what it is given.
package neural

import (
	"errors"
	"slices"

	"github.com/tolk-mt/tolk/internal/engine"
	"github.com/tolk-mt/tolk/internal/engine/kernel"
	"github.com/tolk-mt/tolk/lang"
	"github.com/tolk-mt/tolk/model"
	"github.com/tolk-mt/tolk/model/shortlist"
	"github.com/tolk-mt/tolk/model/weights"
	"github.com/tolk-mt/tolk/translate/system"
)

// System is a model on a device. SetWeights and Close must not run beside any other call.
type System struct {
	model   *model.Model // without its weights
	rewrite func(string) string
	classes []int32

	device  kernel.Device
	limits  kernel.Limits
	weights *weights.Resident
	// shortlist reads the model folder's, once.
	shortlist func() (shortlist.Shortlist, error)
	lanes     *lanes
	decoders  *pool
}

var _ interface {
	system.System
	system.Checker
	system.Shortlister
	system.Scorer
	system.Divider
} = (*System)(nil)

// New copies a model's weights to a device.
func New(m *model.Model, settings system.Settings) (*System, error) {
	rewrite, err := m.Text.Compile()
	if err != nil {
		return nil, err
	}
	device, err := engine.Open(engine.Options{
		Device: settings.Device, Threads: settings.Threads, Precision: settings.Precision, Notice: settings.Notice,
		Inference: true,
	})
	if err != nil {
		return nil, err
	}
	s := &System{model: m.With(nil), rewrite: rewrite, device: device, limits: device.Limits()}
	s.classes = m.Template().Classes(m.Tokenizer)
	s.shortlist = func() (shortlist.Shortlist, error) { return readShortlist(nil, s.model) }
	s.lanes = &lanes{count: s.limits.Lanes}
	// There is room for every lane to alternate between two kinds of search, and a little more.
	s.decoders = &pool{build: s.newDecoder, mostDecoders: 2*s.limits.Lanes + 2, mostBytes: s.limits.Memory / 4}
	s.weights, err = weights.Place(device, m)
	if err != nil {
		return nil, errors.Join(err, device.Close())
	}
	return s, nil
}

// Describe implements [system.System].
func (s *System) Describe() system.Description {
	pivots := map[lang.Direction]string{}
	for _, route := range s.model.Routes {
		pivots[route.Direction] = route.Pivot
	}
	return system.Description{
		Directions:   s.model.Directions,
		Pivots:       pivots,
		Multilingual: s.model.Tagged,
		Beam:         s.model.Search.Beam,
		Abilities:    []system.Ability{system.Sample, system.BanRepeats, system.ForcePrefix, system.Align},
		Device:       s.device.Name(),
	}
}

// SetWeights takes the weights of a model that differs from the system's in nothing else.
func (s *System) SetWeights(m *model.Model) error {
	if !slices.Equal(m.Declared(), s.model.Declared()) {
		return errors.New("the weights are those of another architecture or vocabulary; make a new translator for them")
	}
	return s.weights.Upload(s.device, m)
}

// Close frees the device.
func (s *System) Close() error {
	s.decoders.close()
	s.weights.Free()
	return s.device.Close()
}
