package config

import (
	"slices"

	"github.com/tolk-mt/tolk/data"
	"github.com/tolk-mt/tolk/run/backtranslate"
	"github.com/tolk-mt/tolk/translate"
)

// Backtranslation is the section "backtranslation".
type Backtranslation struct {
	Rounds      int         `key:"rounds" default:"0" is:"free" range:"[0,100]"`
	Directions  []direction `key:"directions" default:"auto"`
	Model       string      `key:"model" is:"path free"`
	Method      string      `key:"method" default:"beam" choices:"beam sample noised-beam"`
	Beam        int         `key:"beam" default:"5" range:"[1,1000]"`
	Temperature float64     `key:"temperature" default:"0.7" range:"[0.01,100]"`
	TopK        int         `key:"top_k" default:"0" range:"[0,)"`
	TopP        float64     `key:"top_p" default:"1" range:"(0,1]"`
	Tagged      bool        `key:"tagged" default:"true"`
	Ratio       float64     `key:"ratio" default:"0.5" range:"[0.001,1000]"`
	Steps       *int        `key:"steps" default:"auto" range:"[1,)"`

	LearningRate     *float64 `key:"learning_rate" default:"auto" was:"auto" range:"(0,)"`
	MuonLearningRate *float64 `key:"muon_learning_rate" default:"auto" was:"auto" range:"(0,)"`
}

// Noise is the section "noise".
type Noise struct {
	Drop    float64 `key:"drop" default:"0.1" range:"[0,1)"`
	Blank   float64 `key:"blank" default:"0.1" range:"[0,1)"`
	Shuffle int     `key:"shuffle" default:"3" range:"[0,1000]"`
}

// dataOptions returns what the rounds ask of the data, or nil if there are none.
func (b Backtranslation) dataOptions() *data.Backtranslation {
	if b.Rounds == 0 {
		return nil
	}
	return &data.Backtranslation{
		Directions:    parseDirections(b.Directions),
		AllDirections: slices.Contains(b.Directions, all),
		Ratio:         b.Ratio,
		Tagged:        b.Tagged,
		Noised:        b.Method == "noised-beam",
	}
}

func (b Backtranslation) search() translate.Options {
	if b.Method == "sample" {
		return translate.Options{Sampling: &translate.Sampling{Temperature: b.Temperature, TopK: b.TopK, TopP: b.TopP}}
	}
	return translate.Options{Beam: b.Beam}
}

// roundOptions loads backtranslation.model, if the run uses one.
func (c *Config) roundOptions() (backtranslate.Options, error) {
	b := c.Backtranslation
	o := backtranslate.Options{
		Rounds:           b.Rounds,
		Search:           b.search(),
		Steps:            orZero(b.Steps),
		LearningRate:     orZero(b.LearningRate),
		MuonLearningRate: orZero(b.MuonLearningRate),
	}
	if b.Rounds == 0 || b.Model == "" {
		return o, nil
	}
	reverse, err := translate.Load(b.Model)
	if err != nil {
		return o, c.blame(err, "backtranslation.model")
	}
	o.Reverse = reverse
	return o, nil
}
