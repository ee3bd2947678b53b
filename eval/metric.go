// Package eval scores translations, and tests whether two systems differ.
//
// BLEU and chrF run from 0 to 100, and equal sacreBLEU 2.6's under the settings named in their signature.
// Hypotheses and references are plain, detokenised text. References are indexed refs[r][line]. A blank
// one is missing where the line has another, and otherwise a sentence without words. Results do not
// depend on the number of threads.
//
// [BLEU] and [ChrF] score one system, and a [Metric] also gives the statistics of each line. [Settings] makes
// metrics from their keys, [ByMetric] holds something for each of them, and [Compare] ranks several systems.
package eval

// Metric scores translations of one [Set]. It is safe for concurrent use.
type Metric interface {
	// Name is for people to read, such as "BLEU" or "chrF++".
	Name() string
	// Signature returns the settings in sacreBLEU's notation, which begins with the field nrefs.
	Signature() string
	// Warnings names the reasons to distrust any score on this set, or not to compare it with others'.
	Warnings() []string
	// Lines returns the statistics of each hypothesis.
	Lines(hyps []string) ([]Stats, error)
	// Value returns the score of one line's statistics, or of a [Sum] of them. Higher is better.
	Value(s Stats) float64
}

// Set is what translations are scored against. It must not change while a metric of it is in use.
type Set struct {
	// Language is the code of the references' language, if known.
	Language string
	// Sources is nil if they are not known. A metric that reads them then refuses the set.
	Sources    []string
	References [][]string
}

// Score is a metric's value, with the settings that are needed to repeat it.
type Score struct {
	Score     float64 `json:"score"`
	Signature string  `json:"signature"`
}

// scoreWhole returns the score of a whole test set.
func scoreWhole(m Metric, hyps []string) (Score, error) {
	lines, err := m.Lines(hyps)
	if err != nil {
		return Score{}, err
	}
	return Score{m.Value(Sum(lines)), m.Signature()}, nil
}

// Stats is all that a metric needs to know of a line or, summed, of any set of lines.
type Stats struct {
	// NGrams is by order. BLEU fills four entries with word 1- to 4-grams; chrF six with characters,
	// and chrF++ two more with words.
	NGrams [charOrder + maxWordOrder]Counts
	// Total and Weight are for a metric that is a mean of its lines' scores, Total / Weight.
	Total, Weight float64
}

// Counts holds how many n-grams of one order the hypothesis has, the reference has, and both share.
type Counts struct{ Hypothesis, Reference, Matched int64 }

// Add adds other to s.
func (s *Stats) Add(other *Stats) {
	for n := range s.NGrams {
		s.NGrams[n].Hypothesis += other.NGrams[n].Hypothesis
		s.NGrams[n].Reference += other.NGrams[n].Reference
		s.NGrams[n].Matched += other.NGrams[n].Matched
	}
	s.Total += other.Total
	s.Weight += other.Weight
}

// Sum returns the statistics of all the lines together.
func Sum(lines []Stats) Stats {
	var total Stats
	for i := range lines {
		total.Add(&lines[i])
	}
	return total
}
