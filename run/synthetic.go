package run

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/tolk-mt/tolk/data"
	"github.com/tolk-mt/tolk/internal/shuffle"
	"github.com/tolk-mt/tolk/lang"
	"github.com/tolk-mt/tolk/model"
	"github.com/tolk-mt/tolk/run/backtranslate"
)

// generate makes a corpus from each monolingual text for each direction into its language. It
// returns those that are not empty, and the counts of all.
func (r *run) generate(ctx context.Context, name string, directions []lang.Direction, teacher *model.Model, seed uint64) (
	corpora []data.Synthetic, generated []backtranslate.Counts, err error,
) {
	dir, err := filepath.Abs(r.folder.path(name))
	if err != nil {
		return nil, nil, err
	}
	translator, err := r.NewTranslator(teacher)
	if err != nil {
		return nil, nil, err
	}
	defer func() { err = errors.Join(err, translator.Close()) }()
	job := backtranslate.Job{
		Folder: dir, Translate: translator.Translate, Ranks: r.Team.Size(), Search: r.Backtranslation.Search,
		Pause: r.checkTime, Progress: r.Progress,
	}
	identifier := r.identifier()
	for _, text := range r.corpus.Monolingual {
		for _, d := range directions {
			if d.To != text.Language {
				continue
			}
			if back := spelledAs(teacher.Directions, d.Reverse()); !teacher.Translates(back) {
				return nil, nil, fmt.Errorf("pairs for %s need a model that translates %s, and none has learned that; "+
					"continue with a larger budget, or name one in backtranslation.model", d, back)
			}
			job.Name, job.Direction, job.Text = text.Name, d, text
			if job.Search.Sampling != nil {
				sampling := *job.Search.Sampling
				sampling.Seed, job.Search.Sampling = shuffle.Mix(seed, uint64(len(generated))), &sampling
			}
			if job.Identify = identifier.Identify; !identifier.Knows(d.From) {
				job.Identify = func(string) string { return "" }
			}
			counts, err := job.Run(ctx)
			if err != nil {
				return nil, nil, err
			}
			r.Progress.Printf("%s", counts)
			if generated = append(generated, counts); counts.Kept > 0 {
				corpora = append(corpora, job.Corpus())
			}
		}
	}
	return corpora, generated, nil
}

// checkTime ends a call whose time is up.
func (r *run) checkTime() error {
	if r.StopAfter > 0 && time.Since(r.started) >= r.StopAfter {
		return r.stage
	}
	return nil
}

// checkReverse refuses a named model that cannot translate the monolingual text.
func (r *run) checkReverse() error {
	m := r.Backtranslation.Reverse
	if m == nil {
		return nil
	}
	for _, d := range lang.Reversed(r.corpus.Backtranslated) {
		if !m.Translates(spelledAs(m.Directions, d)) {
			return fmt.Errorf("backtranslation.model: it translates %v, and pairs for %s need %s; name another model, or limit backtranslation.directions",
				m.Directions, d.Reverse(), d)
		}
	}
	return nil
}
