package train

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tolk-mt/tolk/eval"
	"github.com/tolk-mt/tolk/lang"
	"github.com/tolk-mt/tolk/model"
)

// Select says which model is best.
type Select struct {
	// Metric is [Loss] or the key of a metric, such as "chrf" or "bleu".
	Metric string `json:"metric"`
	// Directions limits the dev sets that count; nil is all.
	Directions []lang.Direction `json:"directions,omitempty"`
}

func (s Select) check(metrics []string) error {
	if s.Metric != Loss && !slices.Contains(metrics, s.Metric) {
		return fmt.Errorf("unknown metric %q; choose %s or %s", s.Metric, strings.Join(metrics, ", "), Loss)
	}
	return nil
}

// Counts reports whether the dev sets of a direction are selected.
func (s Select) Counts(d lang.Direction) bool {
	return len(s.Directions) == 0 || slices.Contains(s.Directions, d)
}

// Prefers reports whether some dev scores are ahead of others, summed over the selected sets that both have.
func (s Select) Prefers(scores, others Scores) bool {
	ours, theirs := scores.merits(s.Metric), others.merits(s.Metric)
	lead := 0.0
	for _, set := range scores {
		merit, scored := ours[set.Key()]
		rival, rivalScored := theirs[set.Key()]
		if scored && rivalScored && s.Counts(set.Direction) {
			lead += merit - rival
		}
		delete(ours, set.Key()) // its other route is not counted again
	}
	return lead > 0
}

// Routes returns the better route of each untrained direction, summed over its dev sets. The pivot wins a tie.
// A pivot has no loss, so chrF stands in for that.
func (s Select) Routes(dev Scores) []model.Route {
	metric := s.Metric
	if metric == Loss {
		metric = eval.KeyChrF
	}
	var routes []model.Route
	pivotsLead := map[lang.Direction]float64{}
	for _, set := range dev {
		switch set.Route {
		case lang.ZeroShot:
			pivotsLead[set.Direction] -= set.Value(metric)
		case lang.Pivot:
			pivotsLead[set.Direction] += set.Value(metric)
			route := model.Route{Direction: set.Direction, Kind: lang.Pivot, Pivot: set.Pivot}
			if !slices.Contains(routes, route) {
				routes = append(routes, route)
			}
		}
	}
	for i, route := range routes {
		if pivotsLead[route.Direction] < 0 {
			routes[i] = model.Route{Direction: route.Direction, Kind: lang.ZeroShot}
		}
	}
	return routes
}
