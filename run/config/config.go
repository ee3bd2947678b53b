package config

import (
	"strings"

	"github.com/tolk-mt/tolk/data"
	"github.com/tolk-mt/tolk/internal/schema"
	"github.com/tolk-mt/tolk/lang"
	"github.com/tolk-mt/tolk/langid"
	"github.com/tolk-mt/tolk/model"
	"github.com/tolk-mt/tolk/train"
)

// Config is a whole configuration, to be read and not changed. [Load] fills in every value that does
// not depend on the corpus; the others are nil until [Config.Choose].
type Config struct {
	Seed            uint64          `key:"seed" default:"1" range:"[0,)"`
	Directions      []direction     `key:"directions" default:"auto"`
	Data            Data            `key:"data"`
	Text            Text            `key:"text"`
	BPE             BPE             `key:"bpe"`
	Model           Model           `key:"model"`
	Train           Train           `key:"train"`
	Backtranslation Backtranslation `key:"backtranslation"`
	Noise           Noise           `key:"noise"`
	Translate       Translate       `key:"translate"`
	Score           Score           `key:"score"`

	draft Draft
	// chosen has what the corpus decided, and the defaults that a run began with.
	chosen schema.Layer
	// began is what [Config.Restore] was given, or nil.
	began map[string]string
	// choices and notices become [Options.Chosen] and [Options.Notices].
	choices map[string]string
	notices []string

	kind string // of the architecture
	// These are of model.from.
	base           *model.Model
	baseIdentifier *langid.Identifier
	seen           data.Seen // by the base
}

// Text is the section "text".
type Text struct {
	Normalize string      `key:"normalize" default:"none" choices:"none nfc nfd nfkc nfkd"`
	Replace   [][2]string `key:"replace" default:"[]"`
}

// BPE is the section "bpe".
type BPE struct {
	Size    *int    `key:"size" default:"auto" or:"merges from" range:"[1,1000000]" is:"sized"`
	Merges  *int    `key:"merges" or:"size from" range:"[1,1000000]"`
	From    string  `key:"from" or:"size merges" is:"path free"`
	Dropout float64 `key:"dropout" default:"0" range:"[0,1)"`
}

// Model is the section "model".
type Model struct {
	Preset         string   `key:"preset" default:"auto" or:"from" resets:"shape" is:"sized"`
	From           string   `key:"from" or:"preset" is:"path free" resets:"shape"`
	Dropout        *float64 `key:"dropout" default:"auto" range:"[0,1)" is:"sized"`
	WordDropout    *float64 `key:"word_dropout" default:"auto" range:"[0,1)" is:"sized"`
	Layers         *int     `key:"layers" range:"[1,100]" resets:"depth" is:"shape"`
	EncoderLayers  *int     `key:"encoder_layers" default:"auto" range:"[1,100]" is:"shape depth"`
	DecoderLayers  *int     `key:"decoder_layers" default:"auto" range:"[1,100]" is:"shape depth"`
	Width          *int     `key:"width" default:"auto" range:"[1,65536]" is:"shape"`
	FeedForward    *int     `key:"feed_forward" default:"auto" range:"[1,65536]" is:"shape"`
	Heads          *int     `key:"heads" default:"auto" range:"[1,1024]" is:"shape"`
	Norm           *string  `key:"norm" default:"auto" choices:"pre post" is:"shape"`
	Cell           *string  `key:"cell" choices:"gru lstm" is:"shape"`
	State          *int     `key:"state" range:"[1,65536]" is:"shape"`
	LayerNorm      *bool    `key:"layer_norm" is:"shape"`
	TiedEmbeddings *bool    `key:"tied_embeddings" default:"auto" is:"shape"`
}

// Train is the section "train".
type Train struct {
	MaxEpochs        *float64   `key:"max_epochs" default:"auto" or:"max_steps" is:"sized free" range:"(0,1000000]"`
	MaxSteps         *int       `key:"max_steps" or:"max_epochs" is:"free" range:"[1,)"`
	BatchTokens      *int       `key:"batch_tokens" default:"auto" or:"batch_sentences" range:"[1,16777216]" is:"sized"`
	BatchSentences   *int       `key:"batch_sentences" or:"batch_tokens" range:"[1,1048576]"`
	Optimizer        string     `key:"optimizer" default:"muon" choices:"muon adamw adagrad"`
	LearningRate     *float64   `key:"learning_rate" default:"auto" range:"(0,)"`
	MuonLearningRate *float64   `key:"muon_learning_rate" default:"auto" range:"(0,)"`
	Betas            [2]float64 `key:"betas" default:"[0.9, 0.98]" range:"[0,1)"`
	WeightDecay      *float64   `key:"weight_decay" default:"auto" range:"[0,1]" is:"sized"`
	ClipNorm         float64    `key:"clip_norm" default:"1" range:"[0,)"`
	LabelSmoothing   float64    `key:"label_smoothing" default:"0.1" range:"[0,1)"`
	Consistency      *float64   `key:"consistency" default:"auto" range:"[0,100]" is:"sized"`
	BothWays         *float64   `key:"both_ways" default:"auto" range:"[0,1)" is:"sized"`
	Denoising        float64    `key:"denoising" default:"0" range:"[0,1)"`
	Schedule         string     `key:"schedule" default:"linear" choices:"linear inverse-sqrt constant"`
	WarmupSteps      *int       `key:"warmup_steps" default:"auto" range:"[0,)"`
	DecayFraction    float64    `key:"decay_fraction" default:"0.6" range:"(0,1]"`
	AverageDecay     float64    `key:"average_decay" default:"0" range:"[0,1)"`
	ValidateEvery    *int       `key:"validate_every" default:"auto" range:"[1,)"`
	Select           Select     `key:"select"`
	Patience         *int       `key:"patience" default:"auto" range:"[0,)"`

	CheckpointEvery train.Interval `key:"checkpoint_every" default:"10m"`
	LogEvery        int            `key:"log_every" default:"50" range:"[1,)"`
}

// Select is the section "train.select".
type Select struct {
	Metric     string      `key:"metric" default:"chrf" choices:"chrf bleu loss"`
	Directions []direction `key:"directions" default:"all"`
}

// Translate is the section "translate".
type Translate struct {
	Beam           *int     `key:"beam" default:"auto" range:"[1,1000]"`
	LengthPenalty  *string  `key:"length_penalty" default:"auto" choices:"power gnmt"`
	Alpha          *float64 `key:"alpha" default:"auto" range:"[0,10]"`
	MaxLengthRatio *float64 `key:"max_length_ratio" default:"auto" range:"(0,20]"`
}

// Score is the section "score".
type Score struct {
	Tokenizer *string `key:"tokenizer" default:"auto"`
	Lowercase bool    `key:"lowercase" default:"false"`
}

// direction is written like "en>de", or is [all].
type direction string

const all direction = "all"

// UnmarshalText implements [encoding.TextUnmarshaler].
func (d *direction) UnmarshalText(text []byte) error {
	if strings.EqualFold(string(text), string(all)) {
		*d = all
		return nil
	}
	parsed, err := lang.ParseDirection(string(text))
	*d = direction(parsed.String())
	return err
}

// parseDirections leaves out the word all, so that alone it gives nil.
func parseDirections(directions []direction) []lang.Direction {
	var parsed []lang.Direction
	for _, text := range directions {
		if d, err := lang.ParseDirection(string(text)); err == nil {
			parsed = append(parsed, d)
		}
	}
	return parsed
}
