package data

import (
	"fmt"
	"slices"

	"github.com/tolk-mt/tolk/data/batch"
	"github.com/tolk-mt/tolk/subword"
)

// NewSampler returns a sampler at the start of its sequence.
func (p *Prepared) NewSampler(o SamplerOptions) (*batch.Sampler, error) {
	options := p.prep.options
	corpus := batch.Corpus{
		Subwords: p.BPE, Noise: options.Noise, LongestSource: p.LongestSource, LongestTarget: p.LongestTarget,
	}
	for i, s := range p.streams {
		stream := batch.Stream{
			Sources: &p.ids[s.source], Targets: &p.ids[s.target], Share: p.Report.Corpora[i].Share,
			SourceFrame: s.sourceFrame, TargetFrame: s.targetFrame,
		}
		if s.drawn {
			stream.Lines = s.kept
		}
		switch s.corpus.role {
		case roleMonolingual:
			stream.Noised = true
		case roleSynthetic:
			stream.Noised = options.Backtranslation.Noised
		}
		corpus.Streams = append(corpus.Streams, stream)
	}
	return batch.NewSampler(corpus, o)
}

// frames returns the symbols that stand around the sentences of a stream.
func (p *Prepared) frames(s stream) (source, target subword.Frame, err error) {
	template := subword.NewTemplate(p.BPE, p.Tagged)
	if template.Check(s.direction) != nil {
		return source, target, fmt.Errorf("the subword model has no tag for %s", s.direction.To)
	}
	source, target = template.Source(s.direction), template.Target(s.direction)
	isTagged := s.corpus.role == roleSynthetic && p.prep.options.Backtranslation.Tagged
	// Without real pairs, a model would see the direction only with a tag that its users never give.
	if !isTagged || !slices.Contains(p.prep.realDirections(), s.direction) {
		return source, target, nil
	}
	source, err = template.BackTranslated(s.direction)
	if err != nil {
		return source, target, fmt.Errorf("%w; set backtranslation.tagged to false", err)
	}
	return source, target, nil
}

// mixture returns that of the first streams, which have these numbers of pairs, for a budget in sentences.
func (prep *preparation) mixture(sizes []float64, budget float64) batch.Mixture {
	m := batch.Mixture{Sampling: prep.options.Sampling, Budget: budget}
	for i, size := range sizes {
		switch c := prep.streams[i].corpus; c.role {
		case roleTrain:
			m.Real = append(m.Real, batch.Part{Pairs: size, Corpus: c.name, Weight: c.weight})
		case roleSynthetic:
			m.Synthetic = append(m.Synthetic, size)
			m.Ratio = prep.options.Backtranslation.Ratio
		case roleMonolingual:
			m.Monolingual = append(m.Monolingual, size)
			m.Denoising = prep.options.Denoising
		}
	}
	return m
}
