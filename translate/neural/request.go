package neural

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/tolk-mt/tolk/lang"
	"github.com/tolk-mt/tolk/model"
	"github.com/tolk-mt/tolk/model/shortlist"
	"github.com/tolk-mt/tolk/translate/system"
)

// maxHypotheses bounds the rows of a step, whatever batch size is asked for.
const maxHypotheses = 4096

// maxBanned bounds the pieces that prefixes rule out in a step, where each of some rows lists nearly all.
const maxBanned = 1 << 23

// request is a [system.Request] that has been checked, and completed with the model's defaults.
type request struct {
	model.Search
	direction                  lang.Direction
	nBest, batchSize, noRepeat int
	alignments                 bool
	sampling                   *system.Sampling
	shortlist                  *shortlist.Section
	prefix                     *system.Prefix
}

// Check implements [system.Checker].
func (s *System) Check(asked system.Request) error {
	_, err := s.resolve(asked)
	return err
}

// resolve leaves out the shortlist.
func (s *System) resolve(asked system.Request) (request, error) {
	r := request{
		Search: searchFor(asked, s.model.Search), direction: asked.Direction, nBest: asked.Hypotheses,
		noRepeat: asked.NoRepeat, alignments: asked.Alignments, sampling: asked.Sampling, prefix: asked.Prefix,
	}
	if err := cmp.Or(r.Validate(), checkRequest(asked, r.Beam)); err != nil {
		return request{}, err
	}
	if r.sampling != nil {
		r.Beam = 1
	}
	usual := s.limits.SearchRows / r.Beam
	most := max(maxHypotheses, s.limits.SearchRows) / r.Beam
	if r.prefix.Forces() {
		most = min(most, maxBanned/r.bannedByPrefix(s.model.Vocabulary))
	}
	r.batchSize = max(1, min(cmp.Or(asked.BatchSize, usual), most))
	return r, nil
}

// searchFor takes the defaults where a request leaves a setting open. Their beam widens to hold its hypotheses.
func searchFor(asked system.Request, defaults model.Search) model.Search {
	widened := max(defaults.Beam, min(asked.Hypotheses, model.MaxBeam))
	return model.Search{
		Beam:           cmp.Or(asked.Beam, widened),
		LengthPenalty:  cmp.Or(asked.LengthPenalty, defaults.LengthPenalty),
		Alpha:          *cmp.Or(asked.Alpha, &defaults.Alpha),
		MaxLengthRatio: cmp.Or(asked.MaxLengthRatio, defaults.MaxLengthRatio),
	}
}

func checkRequest(r system.Request, beam int) error {
	n, sampling := r.Hypotheses, r.Sampling != nil
	switch {
	case sampling && r.Beam > 1:
		return errors.New("sampling and a beam are alternatives; choose one")
	case sampling && (n < 1 || n > model.MaxBeam):
		return fmt.Errorf("cannot draw %d samples of a sentence; ask for 1 to %d", n, model.MaxBeam)
	case !sampling && (n < 1 || n > beam):
		return fmt.Errorf("cannot give the %d best from a beam of %d; ask for 1 to %[2]d, or widen the beam", n, beam)
	case r.NoRepeat < 0:
		return fmt.Errorf("cannot forbid repeated runs of %d pieces; choose 1 or more", r.NoRepeat)
	case sampling && r.Shortlist:
		return errors.New("a shortlist is for search, and sampling needs every piece; choose one")
	case r.BatchSize < 0:
		return fmt.Errorf("the batch size is %d; choose 1 or more", r.BatchSize)
	}
	return nil
}

// bannedByPrefix returns the most pieces that the prefix of one sentence rules out in a step.
func (r request) bannedByPrefix(vocabulary int) int {
	if !r.prefix.Forces() {
		return 0
	}
	return min(r.Beam, longestOpen) * vocabulary
}
