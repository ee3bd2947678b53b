package folder

import (
	"fmt"
	"strconv"

	"github.com/tolk-mt/tolk/data"
	"github.com/tolk-mt/tolk/model"
	"github.com/tolk-mt/tolk/train"
)

// These are the keys of [Manifest.Settings] that have rules of their own.
const (
	// BaseKey and ReverseKey name models, which are known by their content since their paths may change.
	BaseKey    = "model.from"
	ReverseKey = "backtranslation.model"
	// MonolingualKey begins the keys of a list that may grow.
	MonolingualKey = "data.monolingual"

	searchKeys = "translate."
)

// ModelSetting returns the value that stands for a model, which may be nil.
func ModelSetting(m *model.Model) string {
	if m == nil {
		return ""
	}
	return "the model with sha256 " + m.Hash()
}

// Selection returns what chooses the run's model.
func (m *Manifest) Selection() train.Select {
	if m.Select != nil {
		return *m.Select
	}
	return m.selectionOfVersion1()
}

// GainedText reports whether monolingual text was added after round 0 began.
func (m *Manifest) GainedText() bool {
	return m.Settings[fmt.Sprintf("%s[%d].language", MonolingualKey, m.Monolingual)] != ""
}

// WithVocabulary returns options that give the run's subwords: with their size, if that is open, and their text.
func (m *Manifest) WithVocabulary(o data.Options) data.Options {
	o = m.FirstRoundData(o)
	if o.BPE == (data.BPEOptions{}) {
		o.BPE.Size, _ = strconv.Atoi(m.Settings["bpe.size"]) // a run with given subwords has no number there
	}
	return o
}
