package data

import (
	"iter"
	"slices"

	"github.com/tolk-mt/tolk/bpe"
	"github.com/tolk-mt/tolk/data/inspect"
	"github.com/tolk-mt/tolk/data/internal/store"
	"github.com/tolk-mt/tolk/lang"
	"github.com/tolk-mt/tolk/subword"
)

// Prepared is an encoded training corpus with its dev and test sets. It is safe for concurrent use.
type Prepared struct {
	BPE *bpe.Model
	// Directions are those with pairs, and Inherited the others that the base model keeps.
	Directions, Inherited []lang.Direction
	// Backtranslated are the directions that get synthetic pairs, which are made from Monolingual.
	Backtranslated []lang.Direction
	Monolingual    []Text
	// Tagged says that each source starts with the tag of its target language.
	Tagged bool
	// Dev is in trained directions and UntrainedDev in the others that the model can take. Test is in both.
	Dev, UntrainedDev, Test []Set
	Inputs                  []Input
	Report                  Report
	// LongestSource and LongestTarget bound every sentence of every batch, with BPE-dropout too.
	LongestSource, LongestTarget int
	// Synthetic says that the text is generated, so that its scores say nothing about real language.
	Synthetic bool
	// Fingerprint hashes the inputs and options that shape the encoded corpus. Names, paths, the
	// budget and pinned sets do not enter it.
	Fingerprint string
	// Pinned has a later preparation use the same rules, held-out sets and files.
	Pinned Pinned

	prep    *preparation
	store   *store.Store
	ids     []store.Rows[int32] // by column, like origins
	origins []origins
	streams []encodedStream // in the order of Report.Corpora
	// warnings are those that preparing gives, and refusal what CheckKept returns.
	warnings []inspect.Warning
	refusal  error
}

type encodedStream struct {
	stream
	kept                     []uint32
	dropped                  droppedPairs
	sourceFrame, targetFrame subword.Frame
	// drawn is false for text that takes no part in batches.
	drawn bool
}

// decode returns a line of a column after the text rules, or nothing if it was left out.
func (p *Prepared) decode(column, line int) string { return p.BPE.Decode(p.ids[column].At(line)) }

// UsualLengthRatio returns the median of target over source pieces, in the real corpus and direction where
// that is greatest.
func (p *Prepared) UsualLengthRatio() (greatest float64) {
	const sample = 10_000
	for _, s := range p.streams[:len(p.prep.realStreams())] {
		sources, targets := p.ids[s.source], p.ids[s.target]
		var ratios []float64
		for i := 0; i < len(s.kept); i += 1 + len(s.kept)/sample {
			line := int(s.kept[i])
			ratios = append(ratios, float64(len(targets.At(line)))/float64(len(sources.At(line))))
		}
		slices.Sort(ratios)
		greatest = max(greatest, ratios[len(ratios)/2])
	}
	return greatest
}

// Pairs yields the kept training pairs, stream by stream, in the order of their files.
func (p *Prepared) Pairs() iter.Seq[Pair] {
	return func(yield func(Pair) bool) {
		for _, s := range p.streams {
			if s.corpus.role == roleMonolingual {
				continue
			}
			for _, line := range s.kept {
				source, target := p.decode(s.source, int(line)), p.decode(s.target, int(line))
				if !yield(Pair{s.direction.From, s.direction.To, source, target}) {
					return
				}
			}
		}
	}
}

// Close unmaps the corpus. The fields stay valid; samplers and the other methods must not be used afterwards.
func (p *Prepared) Close() error {
	if p == nil {
		return nil
	}
	p.streams, p.ids, p.origins = nil, nil, nil
	return p.store.Close()
}
