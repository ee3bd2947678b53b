package run

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/tolk-mt/tolk/internal/atomicfile"
	"github.com/tolk-mt/tolk/lang"
	"github.com/tolk-mt/tolk/model/shortlist"
	"github.com/tolk-mt/tolk/translate"
)

// WriteShortlist gives a model folder or run folder a shortlist, made from the training pairs of o.
func WriteShortlist(ctx context.Context, dir string, o Options, sizes shortlist.Options) error {
	if err := sizes.Validate(); err != nil {
		return err
	}
	m, err := translate.Load(dir)
	if err != nil {
		return err
	}
	o, err = o.tailored(ctx, manifestAround(dir)) // which says what was held out
	if err != nil {
		return err
	}
	corpus, err := Prepare(ctx, o)
	if err != nil {
		return err
	}
	sizes.Threads, sizes.Progress = o.Threads, o.Progress
	spelled := map[lang.Direction]lang.Direction{}
	list, err := shortlist.Learn(ctx, m, func(yield func(shortlist.Pair) bool) {
		for pair := range corpus.Pairs() {
			d := lang.Direction{From: pair.From, To: pair.To}
			if _, seen := spelled[d]; !seen {
				spelled[d] = spelledAs(m.Directions, d)
			}
			if !yield(shortlist.Pair{Direction: spelled[d], Source: pair.Source, Target: pair.Target}) {
				return
			}
		}
	}, sizes)
	if err = errors.Join(err, corpus.Close()); err != nil {
		return err
	}
	path := filepath.Join(translate.ModelDir(dir), shortlist.FileName)
	if err := atomicfile.WriteBytes(path, list.Bytes(m.BPE)); err != nil {
		return err
	}
	o.Progress.Printf("wrote %s; translate with --shortlist to use it", path)
	return nil
}
