package run

import (
	"context"
	"errors"
	"iter"
	"path/filepath"

	"github.com/tolk-mt/tolk/data"
	"github.com/tolk-mt/tolk/internal/atomicfile"
	"github.com/tolk-mt/tolk/lang"
	"github.com/tolk-mt/tolk/model/shortlist"
	"github.com/tolk-mt/tolk/run/folder"
	"github.com/tolk-mt/tolk/translate"
)

// WriteShortlist gives a model folder or run folder a shortlist, made from the training pairs of r.
func (r Run) WriteShortlist(ctx context.Context, dir string, sizes shortlist.Options) error {
	if err := sizes.Validate(); err != nil {
		return err
	}
	m, err := translate.Load(dir)
	if err != nil {
		return err
	}
	prepared, err := r.prepareAs(ctx, folder.ManifestAround(dir)) // which says what was held out
	if err != nil {
		return err
	}
	sizes.Threads, sizes.Progress = r.Threads, r.Progress
	list, err := shortlist.Learn(ctx, m, respelledPairs(prepared, m.Directions), sizes)
	if err := errors.Join(err, prepared.Close()); err != nil {
		return err
	}
	path := filepath.Join(translate.ModelDir(dir), shortlist.FileName)
	if err := atomicfile.WriteBytes(path, list.Bytes(m.Tokenizer)); err != nil {
		return err
	}
	r.Progress.Printf("wrote %s; translate with --shortlist to use it", path)
	return nil
}

// respelledPairs returns the pairs of a corpus with the codes of a model's directions.
func respelledPairs(prepared *data.Prepared, known lang.Directions) iter.Seq[shortlist.Pair] {
	respelled := map[lang.Direction]lang.Direction{}
	return func(yield func(shortlist.Pair) bool) {
		for pair := range prepared.Pairs() {
			d := lang.Direction{From: pair.From, To: pair.To}
			if _, seen := respelled[d]; !seen {
				respelled[d] = known.Respell(d)
			}
			if !yield(shortlist.Pair{Direction: respelled[d], Source: pair.Source, Target: pair.Target}) {
				return
			}
		}
	}
}
