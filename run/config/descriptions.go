package config

import (
	"reflect"

	"github.com/tolk-mt/tolk/internal/schema"
)

// descriptions are what users read of each key: in the template, the JSON Schema and the reference.
var descriptions = schema.Descriptions{
	reflect.TypeFor[Config](): {
		"seed": "Every random choice of training derives from it.",
		"directions": "What to train, such as [en>de, de>en], or all. Auto is first>second with two languages, " +
			"else all that have data.",
		"data":            "The corpora.",
		"text":            "Rewriting of text before it is split; kept with the model.",
		"bpe":             "Subwords, shared by all languages.",
		"model":           "The network.",
		"train":           "The budget, the optimizer and validation.",
		"backtranslation": "Rounds that make more pairs from monolingual text.",
		"noise":           "What denoising and noised-beam do to a source.",
		"translate":       "Search, for the test sets; kept with the model as its defaults.",
		"score":           "Scoring of dev and test sets.",
	},
	reflect.TypeFor[Text](): {
		"normalize": "The Unicode normal form.",
		"replace":   "Pairs of old and new text, such as [[ş, ș]].",
	},
	reflect.TypeFor[BPE](): {
		"size":    "Pieces in the vocabulary; fewer if the corpus is small.",
		"merges":  "Merges to learn.",
		"from":    "An existing bpe.model.",
		"dropout": "The chance of skipping a merge in training (BPE-dropout).",
	},
	reflect.TypeFor[Model](): {
		"preset": "The architecture, from which the keys of its shape take their defaults. Auto follows " +
			"the corpus, and is transformer-tiny if any of those keys is given.",
		"from": "A model or run folder to fine-tune. Its shape and subwords are kept, and the keys of " +
			"bpe other than dropout are not used.",
		"dropout": "On a transformer's embeddings and residual branches, or the inputs of a recurrent " +
			"model's layers.",
		"word_dropout":    "The share of input subwords, on both sides, whose embeddings are removed whole.",
		"layers":          "Layers of both the encoder and the decoder.",
		"encoder_layers":  "Layers of the encoder.",
		"decoder_layers":  "Layers of the decoder.",
		"width":           "The size of embeddings, and of a transformer's states.",
		"feed_forward":    "Transformers: the inner size of feed-forward blocks.",
		"heads":           "Transformers: attention heads, which must divide the width.",
		"norm":            "Transformers: whether layer norm comes before a block or after its residual sum.",
		"cell":            "Recurrent models: the kind of cell; gru by default.",
		"state":           "Recurrent models: the units of a cell.",
		"layer_norm":      "Recurrent models: normalise each projection into a cell's gates; false by default.",
		"tied_embeddings": "Share one matrix between the embeddings and the output.",
	},
	reflect.TypeFor[Train](): {
		"max_epochs":      "The budget in passes over the data.",
		"max_steps":       "The budget in updates.",
		"batch_tokens":    "Real target tokens in one update, which is split if it does not fit in memory.",
		"batch_sentences": "Sentences in one update.",
		"optimizer":       "Muon updates the layers' matrices and leaves the rest to Adam.",
		"learning_rate": "The peak rate of Adam or Adagrad. Auto follows the optimizer and the width, and is " +
			"lower in fine-tuning.",
		"muon_learning_rate": "The peak rate of Muon. Auto follows the width, and is lower in fine-tuning.",
		"betas":              "The decay of Adam's two moments.",
		"weight_decay":       "Decoupled decay of the layers' matrices.",
		"clip_norm":          "The largest norm of the gradient; 0 never clips.",
		"label_smoothing":    "The probability spread over the whole vocabulary.",
		"consistency": "Unless 0, each pair is read twice with different dropout, and this weighs how far the " +
			"two predictions differ (R-Drop).",
		"both_ways": "For a model of one direction: the first part of the budget, in which every other pair " +
			"is learned backwards.",
		"denoising":      "The share of a batch that is data.monolingual, to be restored from a noised copy.",
		"schedule":       "What the rate does after warm-up.",
		"warmup_steps":   "Updates over which the rate rises to its peak. Auto follows the width.",
		"decay_fraction": "The last part of the budget, over which the linear schedule falls to zero.",
		"average_decay": "Validate and keep a moving average of the weights with this decay, such as 0.999; 0 " +
			"keeps none.",
		"validate_every": "Updates between validations. Auto keeps them to a small share of the run.",
		"select":         "What \"best\" means.",
		"patience": "Stop after this many validations without a better score, not counting the warm-up; 0 " +
			"never does. Auto waits for 10 of them and 5,000 updates.",
		"checkpoint_every": "A duration or a number of updates.",
		"log_every":        "Updates between the training rows of metrics.jsonl.",
	},
	reflect.TypeFor[Select](): {
		"metric":     "The dev score, averaged over sets and directions.",
		"directions": "The directions that count.",
	},
	reflect.TypeFor[Translate](): {
		"beam":             "Hypotheses kept for each sentence; 1 is greedy.",
		"length_penalty":   "Scores are divided by length^alpha, or by GNMT's ((5+length)/6)^alpha.",
		"alpha":            "The exponent of that penalty; more favours longer output.",
		"max_length_ratio": "A translation has at most this many subwords for each of its source, and ten more.",
	},
	reflect.TypeFor[Score](): {
		"tokenizer": "BLEU's tokenizer. Auto follows the target language; none suits text that is already " +
			"tokenised.",
		"lowercase": "Ignore case.",
	},
	reflect.TypeFor[Data](): {
		"root":  "The folder or URL that paths start from, itself relative to the configuration file.",
		"train": "Training corpora. The only required key.",
		"dev": "Sets that choose the best model. A trained direction without one gets one held out of " +
			"its corpora; [] asks for none.",
		"test":        "Sets that are scored once, at the end.",
		"monolingual": "Text in one language, for backtranslation.rounds and train.denoising.",
		"checksums":   "What each download must hash to.",
		"max_length":  "Training pairs with more subwords on a side are dropped.",
		"max_ratio":   "Training pairs with one side this many times longer than the other predicts are dropped.",
		"drop_duplicates": "Drop the repeats of a pair within a corpus. Another translation of the same source is " +
			"kept.",
		"drop_untranslated":   "Drop training pairs whose target is a copy of the source.",
		"drop_wrong_language": "Drop training pairs with a side in another language.",
		"min_alignment":       "Drop training pairs whose words predict each other less than this; try 0.",
		"sampling":            "The mix of corpora and directions; by default in proportion to size.",
	},
	reflect.TypeFor[Corpus](): {
		"name":      "What reports call it; by default its file's name.",
		"languages": "Two or more language codes.",
		"path": "One file with all its languages, or with {lang} one for each. It may be compressed, " +
			"inside an archive, or a pattern.",
		"paths": "One file for each language, in their order.",
		"columns": "Where each language is in its file: a header's or field's name, or a column's number " +
			"from 1.",
		"format":     "How its files are read; by default their names decide.",
		"max_lines":  "Use only this many lines from the start.",
		"directions": "The only directions that it serves.",
		"weight":     "Train only: its part in the batches, whatever its size.",
		"corpus":     "Dev and test only: the name of the training corpus to hold lines out of.",
		"holdout":    "Dev and test only: how many lines to hold out, in place of files.",
	},
	reflect.TypeFor[Monolingual](): {
		"name":     "What reports call it; by default its file's name.",
		"language": "Its language code.",
		"path":     "Its file.",
		"column": "Where its text is in a file with more: a header's or field's name, or a column's number " +
			"from 1.",
		"format":     "How the file is read; by default its name decides.",
		"max_lines":  "Use only this many lines from the start of the file.",
		"skip_lines": "Leave out this many lines before those.",
	},
	reflect.TypeFor[Checksum](): {
		"path":   "A corpus's path with {lang} filled in, or that of its archive.",
		"sha256": "64 hexadecimal digits.",
	},
	reflect.TypeFor[Sampling](): {
		"alpha":         "Draw in proportion to size to this power; 0 is uniform.",
		"temperature":   "The same as 1/alpha.",
		"unimax_epochs": "Draw evenly, with at most this many passes over any corpus.",
	},
	reflect.TypeFor[Backtranslation](): {
		"rounds": "Times to translate data.monolingual backwards and train on the result beside the real " +
			"pairs.",
		"directions": "Those that get synthetic pairs, or all. Auto is each trained or scored one whose target " +
			"language has monolingual text.",
		"model": "An existing model to translate the text with. By default the run's own, or a reverse " +
			"one that it trains.",
		"method":      "How the synthetic sources are made.",
		"beam":        "The beam of beam and noised-beam.",
		"temperature": "Sampling divides the logits by it.",
		"top_k":       "Sample among this many likeliest pieces; 0 is all.",
		"top_p":       "Sample among the likeliest pieces that have this probability together.",
		"tagged":      "Mark synthetic sources with a tag, in the directions that also have real ones.",
		"ratio":       "Real pairs in a batch for each synthetic one.",
		"steps": "The updates of each round. Auto is the run's budget, or one pass over the synthetic " +
			"pairs if that is more.",
		"learning_rate": "The rate of the rounds and of a reverse model. Auto is train.learning_rate, but not " +
			"lowered for fine-tuning.",
		"muon_learning_rate": "The same for Muon.",
	},
	reflect.TypeFor[Noise](): {
		"drop":    "The chance that a word is removed.",
		"blank":   "The chance that a word is replaced by a filler.",
		"shuffle": "The most places that a word moves.",
	},
}
