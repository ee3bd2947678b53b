// Package backtranslate turns monolingual text into a synthetic parallel corpus. It streams, and a
// second call continues an unfinished corpus to the same bytes.
//
// A [Job] makes one corpus, and a [Round] all those of a run's texts. Any system may translate for them.
package backtranslate

import (
	"context"
	"fmt"
	"iter"

	"github.com/tolk-mt/tolk/data"
	"github.com/tolk-mt/tolk/internal/progress"
	"github.com/tolk-mt/tolk/lang"
	"github.com/tolk-mt/tolk/translate"
)

// chunkLines for each rank are translated and saved together.
const chunkLines = 2048

// Text is what [data.Text] offers.
type Text interface {
	Len() int
	From(first int) iter.Seq2[string, error]
}

// Job makes one corpus.
type Job struct {
	// Folder and Name place the files: NAME.FROM-TO.LANGUAGE.txt for each side, and NAME.FROM-TO.json.
	Folder, Name string
	// Direction is that of the pairs. Text is in its target language, and is translated the other way.
	Direction lang.Direction
	Text      Text
	Translate func(ctx context.Context, sentences []string, o translate.Options) ([]string, error)
	// Ranks, if more than one, share each call of Translate.
	Ranks int
	// Search's languages, and the place of its samples, are set here.
	Search translate.Options
	// Identify, unless nil, returns the language of a sentence, or "" if it cannot tell.
	Identify func(sentence string) string
	// Pause, unless nil, is asked after each chunk but the last whether to stop with that error.
	Pause    func() error
	Progress *progress.Reporter
}

// Counts says what became of a text.
type Counts struct {
	Name      string         `json:"name"`
	Direction lang.Direction `json:"direction"`
	Read      int            `json:"read"`
	Kept      int            `json:"kept"`
	Dropped   map[Fault]int  `json:"dropped"`
}

func (c Counts) String() string {
	text := fmt.Appendf(nil, "%s %s: kept %d of %d", c.Name, c.Direction, c.Kept, c.Read)
	for _, fault := range faults {
		if c.Dropped[fault] > 0 {
			text = fmt.Appendf(text, ", %d %s", c.Dropped[fault], fault)
		}
	}
	return string(text)
}

// Corpus names the job's files.
func (j Job) Corpus() data.Synthetic {
	d := j.Direction
	return data.Synthetic{Name: j.Name, Direction: d, Source: j.path(d.From + ".txt"), Target: j.path(d.To + ".txt")}
}

// Run completes the corpus.
func (j Job) Run(ctx context.Context) (Counts, error) {
	out, err := j.resume()
	if err != nil || out.Read == j.Text.Len() {
		return out.Counts, err
	}
	bar := j.Progress.Start(fmt.Sprintf("back-translating %s into %s", j.Name, j.Direction.From), int64(j.Text.Len()))
	defer bar.Finish()
	var chunk []string
	for sentence, err := range j.Text.From(out.Read) {
		if err != nil {
			return out.Counts, err
		}
		chunk = append(chunk, sentence)
		full := len(chunk) == chunkLines*max(1, j.Ranks)
		last := out.Read+len(chunk) == j.Text.Len()
		if !full && !last {
			continue
		}
		if err := j.add(ctx, &out, chunk); err != nil {
			return out.Counts, err
		}
		bar.Set(int64(out.Read), "")
		chunk = chunk[:0]
		if last || j.Pause == nil {
			continue
		}
		if err := j.Pause(); err != nil {
			return out.Counts, err
		}
	}
	return out.Counts, nil
}

// add translates the next chunk and saves its sound pairs.
func (j Job) add(ctx context.Context, out *output, targets []string) error {
	search := j.Search
	search.From, search.To = j.Direction.To, j.Direction.From
	if search.Sampling != nil {
		sampling := *search.Sampling
		sampling.First, search.Sampling = out.Read, &sampling
	}
	sources, err := j.Translate(ctx, targets, search)
	if err != nil {
		return err
	}
	var sides [2][]byte
	for i, source := range sources {
		if fault := j.judge(source, targets[i]); fault != "" {
			out.Dropped[fault]++
			continue
		}
		out.Kept++
		sides[0], sides[1] = fmt.Appendln(sides[0], source), fmt.Appendln(sides[1], targets[i])
	}
	out.Read += len(targets)
	return j.save(out, sides)
}
