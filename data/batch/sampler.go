package batch

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"unsafe"

	"github.com/tolk-mt/tolk/bpe"
	"github.com/tolk-mt/tolk/data/internal/lists"
	"github.com/tolk-mt/tolk/internal/shuffle"
	"github.com/tolk-mt/tolk/subword"
)

// Each kind of random draw has its own position under the seed. Zero is that of the held-out sets.
const (
	drawStream = iota + 1
	drawOrder
	drawDropout
	drawNoise
)

// The most sentences that [Sampler.Steps] draws before it extrapolates.
const (
	simulatedSentences        = 1 << 18
	simulatedDropoutSentences = 1 << 15
)

// Pieces holds the subwords of each line of a column.
type Pieces interface {
	At(line int) []int32
}

// Stream is one corpus in one direction.
type Stream struct {
	Sources, Targets Pieces
	// Lines are those that are drawn. A stream without any takes no part.
	Lines []uint32
	// Share is the probability that a sentence comes from this stream.
	Share float64
	// SourceFrame and TargetFrame stand around the pieces of each sentence.
	SourceFrame, TargetFrame subword.Frame
	// Noised applies [Corpus.Noise] to the sources.
	Noised bool
}

// Corpus is what a sampler draws from.
type Corpus struct {
	Streams  []Stream
	Subwords *bpe.Model
	Noise    Noise
	// LongestSource and LongestTarget are the most ids that BPE-dropout may give a sentence.
	LongestSource, LongestTarget int
}

// Options sizes and seeds batches. Exactly one of BatchTokens and BatchSentences is set.
type Options struct {
	Seed uint64
	// BatchTokens is the most target tokens in a batch, end-of-sentence included. A longer sentence
	// makes a batch alone.
	BatchTokens    int
	BatchSentences int
	// BPEDropout is the probability of skipping a merge, on both sides.
	BPEDropout float64
}

// State is all that a sampler needs to continue.
type State struct {
	// Drawn counts the sentences taken from each stream.
	Drawn []int64 `json:"drawn"`
}

// Sampler yields an endless sequence of batches. It serves one goroutine.
//
// The sequence of sentences depends on the seed alone; batches are cut from it without sorting, and
// run on across epochs. No batch holds more than an epoch.
type Sampler struct {
	corpus  Corpus
	options Options
	epoch   int64     // sentences
	bounds  []float64 // running sums of the shares, without the last

	drawn []int64 // sentences of each stream
	total int64   // their sum

	// Reused by each Next.
	batch   Batch
	ids     []int32
	dropout []int32
	text    []byte
	encoder *bpe.Encoder
	noiser  noiser

	stepsPerEpoch float64 // zero until asked for
}

// NewSampler returns a sampler at the start of its sequence.
func NewSampler(c Corpus, o Options) (*Sampler, error) {
	isNegative := o.BatchTokens < 0 || o.BatchSentences < 0
	hasOneSize := (o.BatchTokens == 0) != (o.BatchSentences == 0)
	isProbability := o.BPEDropout >= 0 && o.BPEDropout <= 1
	switch {
	case isNegative || !hasOneSize:
		return nil, errors.New("give a positive batch_tokens or batch_sentences, and not both")
	case !isProbability:
		return nil, fmt.Errorf("BPE-dropout is %v; give a probability such as 0.1", o.BPEDropout)
	case !slices.ContainsFunc(c.Streams, func(s Stream) bool { return len(s.Lines) > 0 }):
		return nil, errors.New("there is no pair to draw")
	}
	return newSampler(c, o), nil
}

func newSampler(c Corpus, o Options) *Sampler {
	s := &Sampler{corpus: c, options: o, drawn: make([]int64, len(c.Streams)), encoder: c.Subwords.NewEncoder()}
	s.noiser = noiser{Noise: c.Noise, subwords: c.Subwords}
	last := 0
	for i, stream := range c.Streams {
		if len(stream.Lines) > 0 {
			s.epoch += int64(len(stream.Lines))
			last = i
		}
	}
	bound := 0.0
	for _, stream := range c.Streams[:last] {
		bound += stream.Share
		s.bounds = append(s.bounds, bound)
	}
	return s
}

// Next returns the next batch, which is valid until the call after.
func (s *Sampler) Next() Batch {
	b := Batch{s.batch.Source[:0], s.batch.Target[:0]}
	s.ids = s.ids[:0]
	tokens := 0
	for int64(len(b.Target)) < s.mostSentences() {
		i := s.nextStream()
		stream := &s.corpus.Streams[i]
		line, order := s.nextLine(i)
		dropoutSeed := shuffle.Mix(order, drawDropout, uint64(line))

		pieces := s.withDropout(stream.Targets.At(line), s.corpus.LongestTarget-stream.TargetFrame.Len(), dropoutSeed)
		target := s.frame(stream.TargetFrame, pieces)
		tokens += len(target)
		isFull := s.options.BatchTokens > 0 && tokens > s.options.BatchTokens
		if isFull && len(b.Target) > 0 {
			break
		}
		pieces = s.withDropout(stream.Sources.At(line), s.corpus.LongestSource-stream.SourceFrame.Len(), dropoutSeed+1)
		if stream.Noised {
			pieces = s.noiser.apply(pieces, shuffle.Mix(order, drawNoise, uint64(line)))
		}
		source := s.frame(stream.SourceFrame, pieces)
		b.Source, b.Target = append(b.Source, source), append(b.Target, target)
		s.drawn[i]++
		s.total++
	}
	s.batch = b
	return b
}

// mostSentences bounds a batch.
func (s *Sampler) mostSentences() int64 {
	if s.options.BatchSentences > 0 {
		return min(s.epoch, int64(s.options.BatchSentences))
	}
	return s.epoch
}

// nextLine returns the line that a stream gives next, and the key of the order of its present pass.
func (s *Sampler) nextLine(stream int) (line int, order uint64) {
	lines := s.corpus.Streams[stream].Lines
	pass, position := s.drawn[stream]/int64(len(lines)), s.drawn[stream]%int64(len(lines))
	order = shuffle.Mix(s.options.Seed, drawOrder, uint64(stream), uint64(pass))
	return int(lines[shuffle.At(order, int(position), len(lines))]), order
}

// nextStream places multiples of the golden ratio among the shares. Unlike independent draws,
// these keep every part of the sequence within a few sentences of its shares.
func (s *Sampler) nextStream() int {
	point := shuffle.Mix(s.options.Seed, drawStream) + uint64(s.total)*shuffle.Golden
	i, _ := slices.BinarySearch(s.bounds, float64(point>>11)/(1<<53))
	return i
}

// frame returns a framed sentence in the batch's memory.
func (s *Sampler) frame(frame subword.Frame, pieces []int32) []int32 {
	start := len(s.ids)
	s.ids = frame.Append(s.ids, pieces)
	return slices.Clip(s.ids[start:])
}

// withDropout splits the text anew, unless that gives more than most pieces. The result is valid until
// the next call.
func (s *Sampler) withDropout(pieces []int32, most int, seed uint64) []int32 {
	if s.options.BPEDropout == 0 {
		return pieces
	}
	s.dropout = s.encoder.AppendDropout(s.dropout[:0], s.decode(pieces), s.options.BPEDropout, seed)
	if len(s.dropout) > most {
		return pieces
	}
	return s.dropout
}

// decode returns text that is valid until the next call.
func (s *Sampler) decode(pieces []int32) string {
	s.text = s.text[:0]
	for _, id := range pieces {
		s.text = append(s.text, s.corpus.Subwords.Text(id)...)
	}
	return strings.TrimPrefix(unsafe.String(unsafe.SliceData(s.text), len(s.text)), " ")
}

// State returns the sampler's place in its sequence.
func (s *Sampler) State() State { return State{slices.Clone(s.drawn)} }

// Restore moves to a place that State returned.
func (s *Sampler) Restore(state State) error {
	if len(state.Drawn) != len(s.drawn) || slices.Min(state.Drawn) < 0 {
		return fmt.Errorf("the saved position %v does not fit %d corpora and directions; "+
			"it is damaged or from another run", state.Drawn, len(s.drawn))
	}
	copy(s.drawn, state.Drawn)
	s.total = lists.Sum(s.drawn)
	return nil
}

// Epochs returns the sentences drawn so far, in epochs.
func (s *Sampler) Epochs() float64 { return float64(s.total) / float64(s.epoch) }

// Steps returns the number of batches, from the start, after which [Sampler.Epochs] reaches epochs.
// It draws them to count them; for a long run it extrapolates from the first ones. It does not move
// the sampler.
func (s *Sampler) Steps(epochs float64) int {
	return int(min(math.Ceil(s.simulate(epochs)), math.MaxInt32))
}

// StepsPerEpoch returns the mean number of batches in an epoch.
func (s *Sampler) StepsPerEpoch() float64 {
	if s.stepsPerEpoch == 0 {
		s.stepsPerEpoch = s.simulate(1)
	}
	return s.stepsPerEpoch
}

// SentencesPerStep returns the mean size of a batch.
func (s *Sampler) SentencesPerStep() float64 { return float64(s.epoch) / s.StepsPerEpoch() }

// simulate returns the batches in that many epochs, counting the last by the part that is needed.
func (s *Sampler) simulate(epochs float64) float64 {
	wanted := epochs * float64(s.epoch)
	if s.options.BatchSentences > 0 {
		return wanted / float64(s.mostSentences())
	}
	most := int64(simulatedSentences)
	if s.options.BPEDropout > 0 {
		most = simulatedDropoutSentences
	}
	other := newSampler(s.corpus, s.options)
	steps := 0.0
	for other.total < most {
		missing := wanted - float64(other.total)
		size := float64(len(other.Next().Target))
		if missing <= size {
			return steps + missing/size
		}
		steps++
	}
	return steps * wanted / float64(other.total)
}
