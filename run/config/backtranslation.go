package config

import (
	"slices"

	"github.com/tolk-mt/tolk/data"
	"github.com/tolk-mt/tolk/run"
	"github.com/tolk-mt/tolk/translate"
)

// Backtranslation is the section "backtranslation".
type Backtranslation struct {
	Rounds      int         `key:"rounds" default:"0" is:"free" range:"[0,100]" doc:"Times to translate data.monolingual backwards and train on the result beside the real pairs."`
	Directions  []direction `key:"directions" default:"auto" doc:"Those that get synthetic pairs, or all. Auto is each trained or scored one whose target language has monolingual text."`
	Model       string      `key:"model" is:"path free" doc:"An existing model to translate the text with. By default the run's own, or a reverse one that it trains."`
	Method      string      `key:"method" default:"beam" choices:"beam sample noised-beam" doc:"How the synthetic sources are made."`
	Beam        int         `key:"beam" default:"5" range:"[1,1000]" doc:"The beam of beam and noised-beam."`
	Temperature float64     `key:"temperature" default:"0.7" range:"[0.01,100]" doc:"Sampling divides the logits by it."`
	TopK        int         `key:"top_k" default:"0" range:"[0,)" doc:"Sample among this many likeliest pieces; 0 is all."`
	TopP        float64     `key:"top_p" default:"1" range:"(0,1]" doc:"Sample among the likeliest pieces that have this probability together."`
	Tagged      bool        `key:"tagged" default:"true" doc:"Mark synthetic sources with a tag, in the directions that also have real ones."`
	Ratio       float64     `key:"ratio" default:"0.5" range:"[0.001,1000]" doc:"Real pairs in a batch for each synthetic one."`
	Steps       *int        `key:"steps" default:"auto" range:"[1,)" doc:"The updates of each round. Auto is the run's budget, or one pass over the synthetic pairs if that is more."`

	LearningRate     *float64 `key:"learning_rate" default:"auto" was:"auto" range:"(0,)" doc:"The rate of the rounds and of a reverse model. Auto is train.learning_rate, but not lowered for fine-tuning."`
	MuonLearningRate *float64 `key:"muon_learning_rate" default:"auto" was:"auto" range:"(0,)" doc:"The same for Muon."`
}

// Noise is the section "noise".
type Noise struct {
	Drop    float64 `key:"drop" default:"0.1" range:"[0,1)" doc:"The chance that a word is removed."`
	Blank   float64 `key:"blank" default:"0.1" range:"[0,1)" doc:"The chance that a word is replaced by a filler."`
	Shuffle int     `key:"shuffle" default:"3" range:"[0,1000]" doc:"The most places that a word moves."`
}

// addMonolingualUses sets what denoising and back-translation ask of the data.
func (c *Config) addMonolingualUses(o *data.Options) {
	o.Denoising, o.Noise = c.Train.Denoising, data.Noise(c.Noise)
	if b := c.Backtranslation; b.Rounds > 0 {
		o.Backtranslation = &data.Backtranslation{
			Directions: parseDirections(b.Directions), AllDirections: slices.Contains(b.Directions, all),
			Ratio: b.Ratio, Tagged: b.Tagged, Noised: b.Method == "noised-beam",
		}
	}
}

func (c *Config) backtranslation() (run.Backtranslation, error) {
	b := c.Backtranslation
	rounds := run.Backtranslation{Rounds: b.Rounds, Steps: orZero(b.Steps), Search: translate.Options{Beam: b.Beam}}
	rounds.LearningRate, rounds.MuonLearningRate = orZero(b.LearningRate), orZero(b.MuonLearningRate)
	if b.Method == "sample" {
		rounds.Search = translate.Options{Sampling: &translate.Sampling{Temperature: b.Temperature, TopK: b.TopK, TopP: b.TopP}}
	}
	if b.Rounds == 0 || b.Model == "" {
		return rounds, nil
	}
	var err error
	if rounds.Reverse, err = translate.Load(b.Model); err != nil {
		return rounds, c.blame(err, "backtranslation.model")
	}
	return rounds, nil
}
