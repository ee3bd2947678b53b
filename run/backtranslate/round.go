package backtranslate

import (
	"context"
	"fmt"

	"github.com/tolk-mt/tolk/data"
	"github.com/tolk-mt/tolk/internal/shuffle"
	"github.com/tolk-mt/tolk/lang"
	"github.com/tolk-mt/tolk/langid"
	"github.com/tolk-mt/tolk/translate"
	"github.com/tolk-mt/tolk/translate/system"
)

// Translator is the part of a [translate.Translator], over any system, that back-translation uses.
type Translator interface {
	Describe() system.Description
	Translate(ctx context.Context, sentences []string, o translate.Options) ([]string, error)
}

// Round makes a corpus from each monolingual text for each direction into its language.
type Round struct {
	// Job is what their jobs have in common: Folder, Search, Ranks, Pause and Progress.
	Job   Job
	Texts []data.Text
	// Directions are those of the pairs. The translator goes the other way.
	Directions []lang.Direction
	// Seed decides any samples.
	Seed uint64
	// Identifier, unless nil, finds the translations that are in the wrong language.
	Identifier *langid.Identifier
}

// Run completes the corpora. It returns those that are not empty, and the counts of all.
func (r Round) Run(ctx context.Context, t Translator) (corpora []data.Synthetic, generated []Counts, err error) {
	known := t.Describe().Directions
	for _, job := range r.jobs() {
		back := known.Respell(job.Direction.Reverse())
		if !known.Reach(back) {
			return nil, nil, fmt.Errorf("pairs for %s need a model that translates %s, and none has learned that; "+
				"continue with a larger budget, or name one in backtranslation.model", job.Direction, back)
		}
		job.Translate = t.Translate
		counts, err := job.Run(ctx)
		if err != nil {
			return nil, nil, err
		}
		job.Progress.Printf("%s", counts)
		generated = append(generated, counts)
		if counts.Kept > 0 {
			corpora = append(corpora, job.Corpus())
		}
	}
	return corpora, generated, nil
}

func (r Round) jobs() []Job {
	var jobs []Job
	for _, text := range r.Texts {
		for _, d := range r.Directions {
			if d.To != text.Language {
				continue
			}
			job := r.Job
			job.Name, job.Direction, job.Text = text.Name, d, text
			if job.Search.Sampling != nil {
				sampling := *job.Search.Sampling
				sampling.Seed = shuffle.Mix(r.Seed, uint64(len(jobs)))
				job.Search.Sampling = &sampling
			}
			if r.Identifier != nil && r.Identifier.Knows(d.From) {
				job.Identify = r.Identifier.Identify
			}
			jobs = append(jobs, job)
		}
	}
	return jobs
}

// Kept returns the pairs of some corpora together.
func Kept(generated []Counts) int {
	pairs := 0
	for _, counts := range generated {
		pairs += counts.Kept
	}
	return pairs
}
