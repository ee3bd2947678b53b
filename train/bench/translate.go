package bench

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/tolk-mt/tolk/internal/engine"
	"github.com/tolk-mt/tolk/internal/textio"
	"github.com/tolk-mt/tolk/model/convert"
	"github.com/tolk-mt/tolk/translate"
)

// Translation is the speed of beam search, from text to text.
type Translation struct {
	Subject
	Beam               int     `json:"beam"`
	Sentences          int     `json:"sentences"`
	SentencesPerSecond float64 `json:"sentences_per_second"`
}

// Translate measures beam search on the first lines of the source. The weights are random, so a
// translation all but never ends before its limit, which is ten subwords more than its source has.
func Translate(ctx context.Context, device engine.Options, o Options) (Translation, error) {
	if o.Sentences < 1 {
		return Translation{}, fmt.Errorf("cannot time %d sentences; choose 1 or more", o.Sentences)
	}
	return measure(ctx, o, func(w *workload) (Translation, error) {
		if o.Export != "" {
			if _, err := convert.Write(w.model, convert.HuggingFace, o.Export); err != nil {
				return Translation{}, err
			}
		}
		translator, err := translate.New(w.model, translate.WithDevice(device.Device), translate.WithThreads(device.Threads),
			translate.WithPrecision(device.Precision), translate.WithNotices(device.Notice))
		if err != nil {
			return Translation{}, err
		}
		result, err := w.translate(ctx, translator)
		return result, errors.Join(err, translator.Close())
	})
}

func (w *workload) translate(ctx context.Context, translator *translate.Translator) (Translation, error) {
	sources, err := w.sources()
	if err != nil {
		return Translation{}, err
	}
	if err := search(ctx, translator, sources); err != nil { // to warm up
		return Translation{}, err
	}
	start, done := time.Now(), 0
	for ; done == 0 || time.Since(start) < w.Duration; done += len(sources) {
		if err := search(ctx, translator, sources); err != nil {
			return Translation{}, err
		}
	}
	speed := float64(done) / time.Since(start).Seconds()
	return Translation{w.subject(translator.Device()), w.model.Search.Beam, len(sources), math.Round(10*speed) / 10}, nil
}

// sources returns the first lines of the source file, or else sentences of the quickstart.
func (w *workload) sources() (lines []string, err error) {
	if len(w.Files) > 0 {
		lines, err = textio.ReadLines(w.Files[0])
	}
	for len(w.Files) == 0 && len(lines) < w.Sentences {
		for _, pieces := range w.sampler.Next().Source {
			lines = append(lines, w.model.Tokenizer.Decode(pieces))
		}
	}
	return lines[:min(len(lines), w.Sentences)], err
}

func search(ctx context.Context, translator *translate.Translator, sources []string) error {
	found, err := translator.NBest(ctx, sources, 1, translate.Options{MaxLengthRatio: 1})
	if err != nil {
		return err
	}
	for i, best := range found {
		if len(best) == 0 || math.IsNaN(best[0].Score) || math.IsInf(best[0].Score, 0) {
			return fmt.Errorf("%s found no translation of line %d with a finite score; run tolk doctor on it",
				translator.Device(), i+1)
		}
	}
	return nil
}
