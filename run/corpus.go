package run

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/tolk-mt/tolk/data"
	"github.com/tolk-mt/tolk/internal/build"
	"github.com/tolk-mt/tolk/lang"
	"github.com/tolk-mt/tolk/model"
	"github.com/tolk-mt/tolk/run/folder"
	"github.com/tolk-mt/tolk/train"
)

// corpus is the data of round 0, with any text that was added for the later rounds.
type corpus struct {
	*train.Corpus
	added *data.Prepared // nil without such text
}

// openCorpus also returns the manifest that describes the corpus and the options.
func openCorpus(ctx context.Context, o Options) (*corpus, folder.Manifest, error) {
	first := o
	first.Data = o.began.FirstRoundData(o.Data)
	prepared, err := first.prepare(ctx)
	if err != nil {
		return nil, folder.Manifest{}, err
	}
	c, err := newCorpus(prepared, o.Training)
	if err != nil {
		return nil, folder.Manifest{}, errors.Join(err, prepared.Close())
	}
	m := c.manifest(o)
	if !o.hasAddedText() || o.Backtranslation.Rounds == 0 {
		return c, m, nil
	}
	err = c.addText(ctx, o)
	if err == nil {
		m.Inputs, err = o.Inputs(ctx)
	}
	if err != nil {
		return nil, m, errors.Join(err, c.close())
	}
	return c, m, nil
}

func newCorpus(prepared *data.Prepared, o train.Options) (*corpus, error) {
	if err := prepared.CheckKept(); err != nil {
		return nil, err
	}
	batched, err := train.NewCorpus(prepared, o)
	return &corpus{Corpus: batched}, err
}

// addText prepares all the monolingual text with the subwords of round 0.
func (c *corpus) addText(ctx context.Context, o Options) (err error) {
	o.Data.Pinned = c.Pinned
	o.Base, err = c.newModel(o)
	if err != nil {
		return err
	}
	added, err := o.prepare(ctx)
	if err != nil {
		return err
	}
	c.added, c.Monolingual, c.Backtranslated = added, added.Monolingual, added.Backtranslated
	return nil
}

func (c *corpus) close() error {
	if c.added == nil {
		return c.Close()
	}
	return errors.Join(c.Close(), c.added.Close())
}

// manifest leaves out the device, and the history of any earlier one.
func (c *corpus) manifest(o Options) folder.Manifest {
	return folder.Manifest{
		Version:     folder.Version,
		Inputs:      c.Inputs,
		FirstInputs: c.Inputs,
		RootFromRun: folder.RootFromRun(o.Folder, o.Data.Root),
		Corpus:      c.Fingerprint,
		BPE:         folder.Hash(c.BPE.Bytes()),
		Budget:      c.Steps,
		Rounds:      o.Backtranslation.Rounds,
		Build:       build.Current(),
		Ranks:       o.Team.Size(),
		Settings:    o.BoundSettings(),
		Chosen:      o.Chosen,
		Data:        c.Report.Corpora,
		Select:      new(c.respell(o.Training.Select)),
		Beginning:   o.began.WithDefaults(o.Defaults),
		DataRecord:  folder.NewDataRecord(c.Prepared),
	}
}

func (c *corpus) modelDirections() lang.Directions { return slices.Concat(c.Directions, c.Inherited) }

// respell gives a selection the corpus's codes.
func (c *corpus) respell(by train.Select) train.Select {
	respelled := train.Select{Metric: by.Metric}
	for _, d := range by.Directions {
		respelled.Directions = append(respelled.Directions, c.modelDirections().Respell(d))
	}
	return respelled
}

// lengthHeadroom is how many times its usual length a translation may have.
const lengthHeadroom = 2

// newModel returns the model that training starts from. It has weights only if they are the base's.
func (c *corpus) newModel(o Options) (*model.Model, error) {
	d := model.Description{
		Architecture: o.Architecture, Directions: c.modelDirections(), Tagged: c.Tagged,
		LongestSource: c.LongestSource, LongestTarget: c.LongestTarget, Text: o.Data.Text, Search: o.Search,
	}
	var baseWeights model.Weights
	lengthRatio := model.DefaultSearch().MaxLengthRatio
	if base := o.Base; base != nil {
		d.Architecture, baseWeights, lengthRatio = base.Architecture, base.Weights, base.Search.MaxLengthRatio
		d.LongestSource = max(d.LongestSource, base.LongestSource)
		d.LongestTarget = max(d.LongestTarget, base.LongestTarget)
	}
	if o.Training.BothWays > 0 {
		if len(c.Directions) > 1 || c.Tagged || o.Data.Denoising > 0 {
			return nil, errors.New("train.both_ways is for a model of one direction, without denoising; " +
				"leave it out, and list both ways under directions")
		}
		d.LongestSource = max(d.LongestSource, d.LongestTarget)
		d.LongestTarget = d.LongestSource
	}
	if d.Search.MaxLengthRatio == 0 {
		// A script that the subwords lack is spelled in bytes, many times as long as its source.
		needed := min(math.Ceil(lengthHeadroom*c.UsualLengthRatio()), model.WidestLengthRatio)
		d.Search.MaxLengthRatio = max(lengthRatio, needed)
	}
	m, err := model.New(d, c.BPE)
	if err != nil {
		return nil, err
	}
	return m.With(baseWeights), nil
}
