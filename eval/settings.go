package eval

import (
	"fmt"
	"strings"
)

// The keys of the metrics in settings and results.
const (
	KeyBLEU = "bleu"
	KeyChrF = "chrf"
)

// Settings choose metrics, and their options. The zero value is the usual BLEU and chrF.
type Settings struct {
	// Metrics holds some of [Keys], or is empty for BLEU and chrF.
	Metrics []string
	// Tokenizer is that of [BLEUOptions], and WordOrder that of [ChrFOptions].
	Tokenizer string
	WordOrder int
	// Lowercase ignores case in every metric.
	Lowercase bool
}

// Keys returns those of the chosen metrics.
func (s Settings) Keys() []string {
	if len(s.Metrics) == 0 {
		return []string{KeyBLEU, KeyChrF}
	}
	return s.Metrics
}

// New returns the chosen metrics for a set.
func (s Settings) New(set Set) (ByMetric[Metric], error) {
	var metrics ByMetric[Metric]
	for _, key := range s.Keys() {
		kind, known := kinds.Get(key)
		if !known {
			return nil, fmt.Errorf("unknown metric %q; choose from %s", key, strings.Join(Keys(), ", "))
		}
		metric, err := kind.New(set, s)
		if err != nil {
			return nil, err
		}
		metrics.Set(key, metric)
	}
	return metrics, nil
}

// Kind is a metric before it has a set.
type Kind struct {
	// Title heads its column in a table.
	Title string
	New   func(Set, Settings) (Metric, error)
}

var kinds = ByMetric[Kind]{
	{KeyBLEU, Kind{"BLEU", func(set Set, s Settings) (Metric, error) {
		return NewBLEU(set.References, BLEUOptions{Tokenizer: s.Tokenizer, Language: set.Language, Lowercase: s.Lowercase})
	}}},
	{KeyChrF, Kind{"chrF", func(set Set, s Settings) (Metric, error) {
		return NewChrF(set.References, ChrFOptions{WordOrder: s.WordOrder, Lowercase: s.Lowercase})
	}}},
}

// Register adds a kind of metric from another package, whose init function calls it.
func Register(key string, kind Kind) { kinds.Set(key, kind) }

// Keys returns those of all the metrics that there are.
func Keys() []string { return kinds.Keys() }

// Title returns the [Kind.Title] for a key, or the key itself if no metric has it.
func Title(key string) string {
	if kind, known := kinds.Get(key); known {
		return kind.Title
	}
	return key
}
