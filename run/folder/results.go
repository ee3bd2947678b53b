package folder

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/tolk-mt/tolk/lang"
	"github.com/tolk-mt/tolk/run/backtranslate"
	"github.com/tolk-mt/tolk/train"
)

// Results is the content of results.json.
type Results struct {
	Train train.Summary `json:"train"`
	// Dev holds the greedy scores at the best step, and Tests those of the model's own search.
	Dev     train.Scores `json:"dev"`
	Tests   train.Scores `json:"tests"`
	Samples []Sample     `json:"samples"`
	// Rounds is empty without back-translation. With it, the rest is of the best round, but for the sums in Train.
	Rounds []Round `json:"rounds,omitempty"`
	// KeptFrom, such as "rounds-1200/2", names a smaller budget's round that none of Rounds has beaten.
	KeptFrom string `json:"kept_from,omitempty"`
	// Unlearned and Forgotten are the new and the old directions in which a fine-tuned model answered in
	// another language. The model does not have them.
	Unlearned []lang.Direction `json:"unlearned,omitempty"`
	Forgotten []lang.Direction `json:"forgotten,omitempty"`
	// Synthetic says that the corpus was generated.
	Synthetic bool `json:"synthetic,omitempty"`

	// These come from the rest of the folder: where it is, its model's directions, and what chose that model.
	Dir        string           `json:"-"`
	Directions []lang.Direction `json:"-"`
	Select     train.Select     `json:"-"`
}

// Sample is a translated sentence of a test or dev set.
type Sample struct {
	Direction lang.Direction `json:"direction"`
	// Pivot is empty for a trained direction.
	Pivot       string `json:"pivot,omitempty"`
	Source      string `json:"source"`
	Translation string `json:"translation"`
	Reference   string `json:"reference"`
}

// Round is what one round of back-translation came to. Round 0 is the training before the first.
type Round struct {
	Round int `json:"round"`
	// Best marks the round whose model was kept.
	Best      bool                   `json:"best"`
	Synthetic []backtranslate.Counts `json:"synthetic,omitempty"`
	Train     train.Summary          `json:"train"`
	Dev       train.Scores           `json:"dev"`
	Tests     train.Scores           `json:"tests"`
}

// AsRound returns the results as an entry of a run's rounds.
func (r *Results) AsRound(number int, generated []backtranslate.Counts) Round {
	return Round{Round: number, Synthetic: generated, Train: r.Train, Dev: r.Dev, Tests: r.Tests}
}

// WithRounds returns the results of the kept model with the work of all rounds. Best is -1 if it is none of them.
func (r Results) WithRounds(history []Round, best int) *Results {
	r.Rounds = history
	for i, round := range history {
		history[i].Best = i == best
		if i != best {
			r.Train.AddWork(round.Train)
		}
	}
	return &r
}

// BestRound returns -1 without back-translation, and if the model is from [Results.KeptFrom].
func (r *Results) BestRound() int {
	return slices.IndexFunc(r.Rounds, func(round Round) bool { return round.Best })
}

// TranslationFile returns where a run folder keeps the output behind a test score.
func TranslationFile(s train.SetScore) string {
	name := fmt.Sprintf("%s.%s-%s.%s.txt", s.Name, s.Direction.From, s.Direction.To, s.Route)
	return filepath.Join(TranslationsDir, name)
}

// FinishedResults returns nil unless the results and the model are there. A checkpoint gives both again.
func (f *Folder) FinishedResults() *Results {
	results, _ := readOptional[Results](f, ResultsFile) // damaged ones are made again
	if results == nil {
		return nil
	}
	m, err := f.LoadModel()
	if err != nil {
		return nil
	}
	results.Dir, results.Directions = f.Dir, m.Directions
	return results
}

// SetResultsAside marks the run as unfinished, and keeps any results under the step that they came from.
func (f *Folder) SetResultsAside(step int) error {
	return f.setAside(ResultsFile, fmt.Sprintf("results-%d.json", step))
}
