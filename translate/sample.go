package translate

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/tolk-mt/tolk/internal/engine/kernel"
	"github.com/tolk-mt/tolk/internal/shuffle"
)

// Sampling draws translations at random instead of searching for the best. The zero value draws
// from the model's whole distribution.
type Sampling struct {
	// Temperature divides the logits: below 1 is more cautious. Zero is 1, except that candidates
	// for MBR or reranking are drawn at [CandidateTemperature] unless TopK or TopP is set.
	Temperature float64
	// TopK, unless zero, allows only that many of the likeliest pieces. TopP, unless zero, allows
	// only the fewest likeliest ones that have that probability together.
	TopK int
	TopP float64
	// The draws follow from Seed and each sentence's place. First is the place of the call's first sentence.
	Seed  uint64
	First int
}

// The range of [Sampling.Temperature].
const (
	MinTemperature = 0.01
	MaxTemperature = 100.0
)

// CandidateTemperature keeps candidates clear of the unlikely pieces that label smoothing makes room for.
const CandidateTemperature = 0.5

// ofCandidates returns s as it draws for MBR or reranking.
func (s Sampling) ofCandidates() *Sampling {
	if s.Temperature == 0 && s.TopK == 0 && s.TopP == 0 {
		s.Temperature = CandidateTemperature
	}
	return &s
}

func (s Sampling) validate(o Options) error {
	switch {
	case s.Temperature != 0 && !(s.Temperature >= MinTemperature && s.Temperature <= MaxTemperature):
		return fmt.Errorf("the temperature is %g; choose from %g to %g", s.Temperature, MinTemperature, MaxTemperature)
	case s.TopK < 0:
		return fmt.Errorf("top-k is %d; choose 1 or more", s.TopK)
	case !(s.TopP >= 0 && s.TopP <= 1):
		return fmt.Errorf("top-p is %g; choose above 0 and up to 1", s.TopP)
	case o.Beam > 1:
		return errors.New("sampling and a beam are alternatives; choose one")
	}
	return nil
}

// drawing is zero without sampling.
func (s *Sampling) drawing(vocabulary int) kernel.Drawing {
	if s == nil {
		return kernel.Drawing{}
	}
	d := kernel.Drawing{Temperature: float32(cmp.Or(s.Temperature, 1)), TopK: min(s.TopK, vocabulary)}
	if s.TopP > 0 && s.TopP < 1 {
		d.TopP = max(float32(s.TopP), 1e-30)
	}
	return d
}

// seed gives the segments of the i-th sentence of a call their own draws.
func (s *Sampling) seed(segments []*segment, i int) {
	for j := 0; s != nil && j < len(segments); j++ {
		segments[j].seed = shuffle.Mix(s.Seed, uint64(s.First+i), uint64(j))
	}
}

// drawAll gives each segment count results, best first, by searching that many copies of it.
func drawAll(segments []*segment, count int, search func([]*segment) error) error {
	copies := make([]*segment, 0, count*len(segments))
	for _, s := range segments {
		for i := range count {
			another := *s
			another.seed = shuffle.Mix(s.seed, uint64(i))
			copies = append(copies, &another)
		}
	}
	if err := search(slices.Clone(copies)); err != nil {
		return err
	}
	for i, s := range segments {
		for _, drawn := range copies[i*count:][:count] {
			s.results = append(s.results, drawn.results[0])
		}
		slices.SortStableFunc(s.results, betterFirst)
	}
	return nil
}
