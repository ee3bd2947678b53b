// Package config reads a run's YAML configuration and turns it into the options of other packages.
//
// The struct tags in this file are the one description of every key: checking, defaults, the
// template of `tolk init` and the reference table all come from them. Language codes and names are
// always values, never keys, and are kept as typed. Every error names the place that caused it.
package config

import (
	"strings"

	"github.com/tolk-mt/tolk/lang"
	"github.com/tolk-mt/tolk/langid"
	"github.com/tolk-mt/tolk/model"
	"github.com/tolk-mt/tolk/train"
)

// Config is a whole configuration. [Load] fills in every value that does not depend on the corpus,
// and the options that it gives know how to settle the others.
type Config struct {
	Seed            uint64          `key:"seed" default:"1" range:"[0,)" doc:"Every random choice of training derives from it."`
	Directions      []direction     `key:"directions" default:"auto" doc:"What to train, such as [en>de, de>en], or all. Auto is first>second with two languages, else all that have data."`
	Data            Data            `key:"data" doc:"The corpora."`
	Text            Text            `key:"text" doc:"Rewriting of text before it is split; kept with the model."`
	BPE             BPE             `key:"bpe" doc:"Subwords, shared by all languages."`
	Model           Model           `key:"model" doc:"The network."`
	Train           Train           `key:"train" doc:"The budget, the optimizer and validation."`
	Backtranslation Backtranslation `key:"backtranslation" doc:"Rounds that make more pairs from monolingual text."`
	Noise           Noise           `key:"noise" doc:"What denoising and noised-beam do to a source."`
	Translate       Translate       `key:"translate" doc:"Search, for the test sets; kept with the model as its defaults."`
	Score           Score           `key:"score" doc:"Scoring of dev and test sets."`

	source string // what errors call the file
	folder string // that relative paths start from
	given  layer  // what the file and --set said
	chosen layer  // what the corpus decided, and the defaults that a run began with
	kind   string // of the architecture
	// These are of model.from.
	base           *model.Model
	baseIdentifier *langid.Identifier
}

// Text is the section "text".
type Text struct {
	Normalize string      `key:"normalize" default:"none" choices:"none nfc nfd nfkc nfkd" doc:"The Unicode normal form."`
	Replace   [][2]string `key:"replace" default:"[]" doc:"Pairs of old and new text, such as [[ş, ș]]."`
}

// BPE is the section "bpe".
type BPE struct {
	Size    *int    `key:"size" default:"auto" or:"merges from" range:"[1,1000000]" doc:"Pieces in the vocabulary; fewer if the corpus is small."`
	Merges  *int    `key:"merges" or:"size from" range:"[1,1000000]" doc:"Merges to learn."`
	From    string  `key:"from" or:"size merges" is:"path free" doc:"An existing bpe.model."`
	Dropout float64 `key:"dropout" default:"0" range:"[0,1)" doc:"The chance of skipping a merge in training (BPE-dropout)."`
}

// Model is the section "model".
type Model struct {
	Preset         string   `key:"preset" default:"auto" or:"from" resets:"encoder_layers decoder_layers layers width feed_forward heads norm cell state layer_norm tied_embeddings" doc:"The architecture, from which the keys of its shape take their defaults. Auto follows the corpus, and is transformer-tiny if any of those keys is given."`
	From           string   `key:"from" or:"preset" is:"path free" resets:"encoder_layers decoder_layers layers width feed_forward heads norm cell state layer_norm tied_embeddings" doc:"A model or run folder to fine-tune. Its shape and subwords are kept, and the keys of bpe other than dropout are not used."`
	Dropout        *float64 `key:"dropout" default:"auto" range:"[0,1)" doc:"On a transformer's embeddings and residual branches, or the inputs of a recurrent model's layers."`
	WordDropout    *float64 `key:"word_dropout" default:"auto" range:"[0,1)" doc:"The share of input subwords, on both sides, whose embeddings are removed whole."`
	Layers         *int     `key:"layers" range:"[1,100]" resets:"encoder_layers decoder_layers" doc:"Layers of both the encoder and the decoder."`
	EncoderLayers  *int     `key:"encoder_layers" default:"auto" range:"[1,100]" doc:"Layers of the encoder."`
	DecoderLayers  *int     `key:"decoder_layers" default:"auto" range:"[1,100]" doc:"Layers of the decoder."`
	Width          *int     `key:"width" default:"auto" range:"[1,65536]" doc:"The size of embeddings, and of a transformer's states."`
	FeedForward    *int     `key:"feed_forward" default:"auto" range:"[1,65536]" doc:"Transformers: the inner size of feed-forward blocks."`
	Heads          *int     `key:"heads" default:"auto" range:"[1,1024]" doc:"Transformers: attention heads, which must divide the width."`
	Norm           *string  `key:"norm" default:"auto" choices:"pre post" doc:"Transformers: whether layer norm comes before a block or after its residual sum."`
	Cell           *string  `key:"cell" choices:"gru lstm" doc:"Recurrent models: the kind of cell; gru by default."`
	State          *int     `key:"state" range:"[1,65536]" doc:"Recurrent models: the units of a cell."`
	LayerNorm      *bool    `key:"layer_norm" doc:"Recurrent models: normalise each projection into a cell's gates; false by default."`
	TiedEmbeddings *bool    `key:"tied_embeddings" default:"auto" doc:"Share one matrix between the embeddings and the output."`
}

// Train is the section "train".
type Train struct {
	MaxEpochs        *float64       `key:"max_epochs" default:"auto" or:"max_steps" is:"free" range:"(0,1000000]" doc:"The budget in passes over the data."`
	MaxSteps         *int           `key:"max_steps" or:"max_epochs" is:"free" range:"[1,)" doc:"The budget in updates."`
	BatchTokens      *int           `key:"batch_tokens" default:"auto" or:"batch_sentences" range:"[1,16777216]" doc:"Real target tokens in one update, which is split if it does not fit in memory."`
	BatchSentences   *int           `key:"batch_sentences" or:"batch_tokens" range:"[1,1048576]" doc:"Sentences in one update."`
	Optimizer        string         `key:"optimizer" default:"muon" choices:"muon adamw adagrad" doc:"Muon updates the layers' matrices and leaves the rest to Adam."`
	LearningRate     *float64       `key:"learning_rate" default:"auto" range:"(0,)" doc:"The peak rate of Adam or Adagrad. Auto follows the optimizer and the width, and is lower in fine-tuning."`
	MuonLearningRate *float64       `key:"muon_learning_rate" default:"auto" range:"(0,)" doc:"The peak rate of Muon. Auto follows the width, and is lower in fine-tuning."`
	Betas            [2]float64     `key:"betas" default:"[0.9, 0.98]" range:"[0,1)" doc:"The decay of Adam's two moments."`
	WeightDecay      *float64       `key:"weight_decay" default:"auto" range:"[0,1]" doc:"Decoupled decay of the layers' matrices."`
	ClipNorm         float64        `key:"clip_norm" default:"1" range:"[0,)" doc:"The largest norm of the gradient; 0 never clips."`
	LabelSmoothing   float64        `key:"label_smoothing" default:"0.1" range:"[0,1)" doc:"The probability spread over the whole vocabulary."`
	Consistency      *float64       `key:"consistency" default:"auto" range:"[0,100]" doc:"Unless 0, each pair is read twice with different dropout, and this weighs how far the two predictions differ (R-Drop)."`
	BothWays         *float64       `key:"both_ways" default:"auto" range:"[0,1)" doc:"For a model of one direction: the first part of the budget, in which every other pair is learned backwards."`
	Denoising        float64        `key:"denoising" default:"0" range:"[0,1)" doc:"The share of a batch that is data.monolingual, to be restored from a noised copy."`
	Schedule         string         `key:"schedule" default:"linear" choices:"linear inverse-sqrt constant" doc:"What the rate does after warm-up."`
	WarmupSteps      *int           `key:"warmup_steps" default:"auto" range:"[0,)" doc:"Updates over which the rate rises to its peak. Auto follows the width."`
	DecayFraction    float64        `key:"decay_fraction" default:"0.6" range:"(0,1]" doc:"The last part of the budget, over which the linear schedule falls to zero."`
	AverageDecay     float64        `key:"average_decay" default:"0" range:"[0,1)" doc:"Validate and keep a moving average of the weights with this decay, such as 0.999; 0 keeps none."`
	ValidateEvery    *int           `key:"validate_every" default:"auto" range:"[1,)" doc:"Updates between validations. Auto keeps them to a small share of the run."`
	Select           Select         `key:"select" doc:"What \"best\" means."`
	Patience         *int           `key:"patience" default:"auto" range:"[0,)" doc:"Stop after this many validations without a better score, not counting the warm-up; 0 never does. Auto waits for 10 of them and 5,000 updates."`
	CheckpointEvery  train.Interval `key:"checkpoint_every" default:"10m" doc:"A duration or a number of updates."`
	LogEvery         int            `key:"log_every" default:"50" range:"[1,)" doc:"Updates between the training rows of metrics.jsonl."`
}

// Select is the section "train.select".
type Select struct {
	Metric     string      `key:"metric" default:"chrf" choices:"chrf bleu loss" doc:"The dev score, averaged over sets and directions."`
	Directions []direction `key:"directions" default:"all" doc:"The directions that count."`
}

// Translate is the section "translate".
type Translate struct {
	Beam           *int     `key:"beam" default:"auto" range:"[1,1000]" doc:"Hypotheses kept for each sentence; 1 is greedy."`
	LengthPenalty  *string  `key:"length_penalty" default:"auto" choices:"power gnmt" doc:"Scores are divided by length^alpha, or by GNMT's ((5+length)/6)^alpha."`
	Alpha          *float64 `key:"alpha" default:"auto" range:"[0,10]" doc:"The exponent of that penalty; more favours longer output."`
	MaxLengthRatio *float64 `key:"max_length_ratio" default:"auto" range:"(0,20]" doc:"A translation has at most this many subwords for each of its source, and ten more."`
}

// Score is the section "score".
type Score struct {
	Tokenizer *string `key:"tokenizer" default:"auto" doc:"BLEU's tokenizer. Auto follows the target language; none suits text that is already tokenised."`
	Lowercase bool    `key:"lowercase" default:"false" doc:"Ignore case."`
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
