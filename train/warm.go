package train

import (
	"github.com/tolk-mt/tolk/model"
	"github.com/tolk-mt/tolk/train/team"
)

// warmTranslator serves one model of a training after another, and keeps all that its device has prepared.
type warmTranslator struct {
	machine Machine
	open    *team.Translator // nil until it is first needed
}

// of returns the translator with a model's weights.
func (w *warmTranslator) of(m *model.Model) (*team.Translator, error) {
	if w.open != nil {
		return w.open, w.open.SetWeights(m)
	}
	opened, err := w.machine.NewTranslator(m)
	if err != nil {
		return nil, err
	}
	w.open = opened
	return opened, nil
}

// close frees the device until the next call of [warmTranslator.of].
func (w *warmTranslator) close() {
	if w.open != nil {
		_ = w.open.Close() // every result is in, and a fault of the device shows at its next use
	}
	w.open = nil
}
