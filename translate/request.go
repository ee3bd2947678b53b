package translate

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/tolk-mt/tolk/model"
	"github.com/tolk-mt/tolk/model/shortlist"
)

// maxHypotheses bounds the rows of a step, whatever batch size is asked for.
const maxHypotheses = 4096

// maxBanned bounds the pieces that prefixes rule out in a step, where each of some rows lists nearly all.
const maxBanned = 1 << 23

// request is options that have been checked and completed.
type request struct {
	model.Search
	from, to            string // as the model spells them
	batchSize, noRepeat int
	// Search finds nBest results, and kept of those are returned.
	nBest, kept     int
	alignments, mbr bool
	sampling        *Sampling
	shortlist       *shortlist.Section
	prefix          *Prefix
	rerank          *reranker
}

// bannedByPrefix returns the most pieces that the prefix of one sentence rules out in a step.
func (r request) bannedByPrefix(vocabulary int) int {
	if !r.prefix.forces() {
		return 0
	}
	return min(r.Beam, longestOpen) * vocabulary
}

func (t *Translator) resolve(o Options, nBest int) (request, error) {
	m := t.model
	r := request{
		Search: m.Search, noRepeat: o.NoRepeat, kept: nBest,
		alignments: o.Alignments, mbr: o.MBR, sampling: o.Sampling, prefix: o.Prefix,
	}
	nBest, err := o.candidates(nBest, m.Search)
	if err != nil {
		return r, err
	}
	r.nBest = nBest
	r.Beam, r.LengthPenalty = cmp.Or(o.Beam, max(r.Beam, min(nBest, model.MaxBeam))), cmp.Or(o.LengthPenalty, r.LengthPenalty)
	if r.MaxLengthRatio = cmp.Or(o.MaxLengthRatio, r.MaxLengthRatio); o.Alpha != nil {
		r.Alpha = *o.Alpha
	}
	if err := r.Validate(); err != nil {
		return r, err
	}
	if o.Sampling != nil {
		if err := o.Sampling.validate(o); err != nil {
			return r, err
		}
		if r.Beam = 1; o.chooses() {
			r.sampling = o.Sampling.ofCandidates()
		}
	}
	r.from, r.to, err = findLanguages(m, o.From, o.To)
	if err != nil {
		return r, err
	}
	switch {
	case o.Sampling != nil && (nBest < 1 || nBest > model.MaxBeam):
		return r, fmt.Errorf("cannot draw %d samples of a sentence; ask for 1 to %d", nBest, model.MaxBeam)
	case o.Sampling == nil && (nBest < 1 || nBest > r.Beam):
		return r, fmt.Errorf("cannot give the %d best from a beam of %d; ask for 1 to %d, or widen the beam", nBest, r.Beam, r.Beam)
	case o.NoRepeat < 0:
		return r, fmt.Errorf("cannot forbid repeated runs of %d pieces; choose 1 or more", o.NoRepeat)
	case o.Shortlist && o.Sampling != nil:
		return r, errors.New("a shortlist is for search, and sampling needs every piece; choose one")
	case o.BatchSize < 0:
		return r, fmt.Errorf("the batch size is %d; choose 1 or more", o.BatchSize)
	}
	r.batchSize = max(1, min(cmp.Or(o.BatchSize, t.limits.SearchRows/r.Beam), max(maxHypotheses, t.limits.SearchRows)/r.Beam))
	if o.Prefix.forces() {
		r.batchSize = max(1, min(r.batchSize, maxBanned/r.bannedByPrefix(m.Vocabulary)))
	}
	return r, nil
}

// leg is resolve for a step that will be taken, and so also finds what that step needs.
func (t *Translator) leg(o Options, nBest int) (leg, error) {
	r, err := t.resolve(o, nBest)
	if err == nil && o.Shortlist {
		r.shortlist, err = t.section(r)
	}
	if err == nil && o.Rerank != nil {
		r.rerank, err = o.Rerank.resolve(t.sources(r), r.to, o.BatchSize)
	}
	return leg{t, r}, err
}

// sources returns the languages that a request's input may be in.
func (t *Translator) sources(r request) []string {
	if r.from != "" {
		return []string{r.from}
	}
	return slices.DeleteFunc(t.model.SourceLanguages(), func(from string) bool { return from == r.to })
}

// section refuses a direction that the shortlist has no translations for.
func (t *Translator) section(r request) (*shortlist.Section, error) {
	all, err := t.shortlist()
	if err != nil {
		return nil, err
	}
	section := all.Into(r.to)
	for _, from := range t.sources(r) {
		if section == nil || !slices.Contains(section.From, from) {
			return nil, fmt.Errorf("the shortlist was made without text from %s into %s; name a source language that it has, take a pivot, or leave it out", from, r.to)
		}
	}
	return section, nil
}
