package data

import (
	"github.com/tolk-mt/tolk/data/batch"
	"github.com/tolk-mt/tolk/data/clean"
	"github.com/tolk-mt/tolk/internal/progress"
	"github.com/tolk-mt/tolk/lang"
)

// QuickstartRoot is the [Options.Root] of the generated corpus: {train,dev,test}.{en,it,ro}.
const QuickstartRoot = "builtin:quickstart"

// What a zero in [BPEOptions] or [Filter] stands for.
const (
	DefaultBPESize   = 8000
	DefaultMaxLength = clean.DefaultMaxLength
	DefaultMaxRatio  = clean.DefaultMaxRatio
)

// Options says what [Prepare] reads and how. Everything but Train is optional.
type Options struct {
	// Root is the folder or URL that relative paths start from, or [QuickstartRoot].
	Root  string
	Train []Corpus
	// Dev gains a held-out set for each trained direction that it lacks. An empty, non-nil slice asks for none.
	Dev         []Corpus
	Test        []Corpus
	Monolingual []Monolingual
	// Checksums are checked on downloads only.
	Checksums []Checksum

	// Directions are the ones to train. The default is first>second where the training corpora
	// have two languages, and otherwise all that have data, which AllDirections also asks for.
	Directions    []lang.Direction
	AllDirections bool

	Sampling Sampling
	Budget   Budget
	Text     lang.Rules
	BPE      BPEOptions
	Filter   Filter
	// Seed chooses the held-out lines under version 1 of the rules, and nothing under later ones.
	Seed   uint64
	Pinned Pinned

	// Denoising is the share of sentences that are monolingual text, to be restored from its [Noise].
	Denoising float64
	Noise     Noise
	// Backtranslation and Base may be nil. A base brings its own subwords.
	Backtranslation *Backtranslation
	Base            *Base
	Seen            Seen

	// CacheDir defaults to $TOLK_CACHE, or else to tolk in the user's cache folder.
	CacheDir string
	// Threads defaults to all cores and never changes the result.
	Threads  int
	Progress *progress.Reporter
}

// Corpus is parallel text in two or more languages, or in Dev and Test a held-out part of one.
type Corpus struct {
	// Name defaults to the file's name without its language and extension.
	Name      string
	Languages []string
	// Path names one file with all of Languages, or with {lang} one for each, as Paths does in
	// their order. A path is relative to the root, or absolute, or a URL. It may be a pattern, and
	// may go on through an archive as through a folder.
	Path  string
	Paths []string
	// Columns says where each of Languages is in its file: by a header's or field's name, or by a
	// table's column number from 1. By default the languages are looked for.
	Columns []string
	// Format is one of [read.Formats]. By default each file's name decides.
	Format string
	// MaxLines, unless zero, reads only that many sentences from the start.
	MaxLines int
	// Directions limits the directions that the corpus serves.
	Directions []lang.Direction
	// Weight fixes a training corpus's part in the batches, whatever its size. Zero is unset, and
	// counts as 1 if another corpus has a weight.
	Weight float64

	// Corpus names the training corpus from which Holdout lines are taken. It may be empty if
	// there is only one.
	Corpus  string
	Holdout int

	// written holds Languages as they were given, once those have the run's spelling.
	written []string
}

// Checksum is the SHA-256, in hexadecimal, of the download at Path: a corpus's path with {lang}
// filled in, up to the end of any archive's name.
type Checksum struct {
	Path   string
	SHA256 string
}

// BPEOptions chooses the subword model. At most one field is set.
type BPEOptions struct {
	Size   int
	Merges int
	// From is an existing bpe.model or its folder, opened as given and not under the root. A
	// language that it has no tag for is given one.
	From string
}

// The options that are passed on whole have names here, so that preparing and sampling take one import.
type (
	// Filter says which training pairs are dropped.
	Filter = clean.Filter
	// Sampling mixes corpora and directions.
	Sampling = batch.Sampling
	// Budget is the length of training. It decides [Stream.Passes] and UniMax's shares, and nothing else.
	Budget = batch.Budget
	// Noise damages the sources that are denoised or back-translated.
	Noise = batch.Noise
	// SamplerOptions sizes and seeds batches.
	SamplerOptions = batch.Options
)
