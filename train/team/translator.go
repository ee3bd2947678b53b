package team

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/tolk-mt/tolk/model"
	"github.com/tolk-mt/tolk/translate"
)

// Translator is a [translate.Translator] on every rank. Only Translate shares out its work.
type Translator struct {
	*translate.Translator
	team *Team
	id   int // its place in each rank's list
}

// NewTranslator is [translate.New] on every rank. A team has settings of its own, and leaves the given ones alone.
func (t *Team) NewTranslator(m *model.Model, settings ...translate.Setting) (*Translator, error) {
	if t == nil {
		alone, err := translate.New(m, settings...)
		return &Translator{Translator: alone}, err
	}
	offered, err := offerModel(m)
	if err != nil {
		return nil, err
	}
	shared := &Translator{team: t, id: len(t.translators)}
	if _, err := t.all(openTranslator{offered}); err != nil {
		return nil, errors.Join(err, shared.Close())
	}
	shared.Translator = t.translators[shared.id]
	return shared, nil
}

type openTranslator struct{ Model travellingModel }

func (o openTranslator) carryOut(m *member) (reply, error) {
	var opened *translate.Translator
	trained, err := o.Model.take(m.group)
	if e := m.options.Engine; err == nil {
		opened, err = translate.New(trained,
			translate.WithDevice(e.Device), translate.WithThreads(e.Threads), translate.WithPrecision(e.Precision))
	}
	m.translators = append(m.translators, opened)
	return reply{}, err
}

// SetWeights is [translate.Translator.SetWeights] on every rank.
func (t *Translator) SetWeights(m *model.Model) error {
	if t.team == nil {
		return t.Translator.SetWeights(m)
	}
	offered, err := offerModel(m)
	if err == nil {
		_, err = t.team.all(setWeights{t.id, offered})
	}
	return err
}

type setWeights struct {
	Translator int
	Model      travellingModel
}

func (o setWeights) carryOut(m *member) (reply, error) {
	trained, err := o.Model.take(m.group)
	if err != nil {
		return reply{}, err
	}
	return reply{}, m.translators[o.Translator].SetWeights(trained)
}

// Translate gives each rank consecutive sentences. Samples are drawn as they would be on one.
func (t *Translator) Translate(ctx context.Context, sentences []string, o translate.Options) ([]string, error) {
	if t.team == nil {
		return t.Translator.Translate(ctx, sentences, o)
	}
	search, err := json.Marshal(o) // gob would lose a pointer to zero
	if err != nil {
		return nil, err
	}
	bounds := divide(len(sentences), t.team.Size(), func(i int) int { return 1 + len(sentences[i]) })
	replies, err := t.team.each(func(rank int) order {
		return translateLines{t.id, sentences[bounds[rank]:bounds[rank+1]], bounds[rank], search, ctx}
	})
	if err != nil {
		return nil, err
	}
	translations := make([]string, 0, len(sentences))
	for _, r := range replies {
		translations = append(translations, r.Lines...)
	}
	return translations, nil
}

type translateLines struct {
	Translator int
	Lines      []string
	First      int
	Search     []byte
	ctx        context.Context
}

func (o translateLines) carryOut(m *member) (r reply, err error) {
	var search translate.Options
	if err := json.Unmarshal(o.Search, &search); err != nil {
		return r, err
	}
	if search.Sampling != nil {
		search.Sampling.First += o.First
	}
	if o.ctx == nil {
		o.ctx = m.ctx
	}
	r.Lines, err = m.translators[o.Translator].Translate(o.ctx, o.Lines, search)
	return r, err
}

// Close frees the translator on every rank.
func (t *Translator) Close() error {
	if t.team == nil {
		return t.Translator.Close()
	}
	_, err := t.team.all(closeTranslator{t.id})
	return err
}

type closeTranslator struct{ Translator int }

func (o closeTranslator) carryOut(m *member) (r reply, err error) {
	if open := m.translators[o.Translator]; open != nil {
		err = open.Close()
	}
	m.translators[o.Translator] = nil
	return r, err
}
