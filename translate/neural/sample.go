package neural

import (
	"cmp"
	"slices"

	"github.com/tolk-mt/tolk/internal/engine/kernel"
	"github.com/tolk-mt/tolk/internal/shuffle"
	"github.com/tolk-mt/tolk/translate/system"
)

// drawing is zero without sampling.
func drawing(s *system.Sampling, vocabulary int) kernel.Drawing {
	if s == nil {
		return kernel.Drawing{}
	}
	d := kernel.Drawing{Temperature: float32(cmp.Or(s.Temperature, 1)), TopK: min(s.TopK, vocabulary)}
	if s.TopP > 0 && s.TopP < 1 {
		d.TopP = max(float32(s.TopP), 1e-30)
	}
	return d
}

// seed gives the parts of the segment at some place their own draws.
func seed(parts []*part, s system.Sampling, place int) {
	for i, p := range parts {
		p.seed = shuffle.Mix(s.Seed, uint64(s.First+place), uint64(i))
	}
}

// drawAll gives each part count results, best first, by searching that many copies of it.
func drawAll(parts []*part, count int, search func([]*part) error) error {
	copies := make([]*part, 0, count*len(parts))
	for _, p := range parts {
		for i := range count {
			another := *p
			another.seed = shuffle.Mix(p.seed, uint64(i))
			copies = append(copies, &another)
		}
	}
	if err := search(slices.Clone(copies)); err != nil {
		return err
	}
	for i, p := range parts {
		for _, drawn := range copies[i*count:][:count] {
			p.results = append(p.results, drawn.results[0])
		}
		slices.SortStableFunc(p.results, betterFirst)
	}
	return nil
}
