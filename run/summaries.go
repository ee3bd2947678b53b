package run

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/tolk-mt/tolk/lang"
)

// setKey names a dev or test set in one direction.
type setKey struct {
	name      string
	direction lang.Direction
}

func (s SetScore) key() setKey { return setKey{s.Name, s.Direction} }

// label names a set among others, by its direction alone if that is enough.
func (s setKey) label(among []setKey) string {
	if slices.ContainsFunc(among, func(other setKey) bool { return other.name != s.name }) {
		return s.name + " " + s.direction.String()
	}
	return s.direction.String()
}

// withSets adds those that the list lacks.
func withSets(list []setKey, more ...setKey) []setKey {
	for _, set := range more {
		if !slices.Contains(list, set) {
			list = append(list, set)
		}
	}
	return list
}

// bestRoutes returns a metric for each set and direction, on its better route. Higher is better.
func (s Scores) bestRoutes(metric string) map[setKey]float64 {
	best := map[setKey]float64{}
	for _, set := range s {
		key, score := set.key(), map[string]float64{"bleu": set.BLEU, "chrf": set.ChrF, "loss": -set.Loss}[metric]
		if earlier, seen := best[key]; (!seen || score > earlier) && (metric != "loss" || set.Loss != 0) {
			best[key] = score
		}
	}
	return best
}

// lead sums how far s is ahead, over the selected sets that both have.
func (s Scores) lead(other Scores, by Select) float64 {
	ours, theirs, total := s.bestRoutes(by.Metric), other.bestRoutes(by.Metric), 0.0
	for _, set := range s {
		key := set.key()
		score, scored := ours[key]
		if rival, both := theirs[key]; scored && both && by.Counts(set.Direction) {
			total += score - rival
		}
		delete(ours, key)
	}
	return total
}

// mean is over sets and directions, each on its better route.
func (s Scores) mean(metric string) string {
	scores, total := s.bestRoutes(metric), 0.0
	if len(scores) == 0 {
		return "-"
	}
	for _, score := range slices.Sorted(maps.Values(scores)) { // so that rounding is always the same
		total += score
	}
	if metric == devLoss.key {
		return fmt.Sprintf("%.3f", -total/float64(len(scores)))
	}
	return fmt.Sprintf("%.2f", total/float64(len(scores)))
}

// heading names the score that chooses among rounds. It is empty if that is the mean BLEU or chrF of all dev sets.
func selectHeading(s Select) string {
	metric := metricNamed(s.Metric)
	if len(s.Directions) == 0 && metric != devLoss {
		return ""
	}
	words := []string{"chosen by dev", metric.name}
	for _, d := range s.Directions {
		words = append(words, d.String())
	}
	return strings.Join(words, " ")
}

// score returns the figure under [Select.heading].
func chosenScore(s Select, dev Scores) string {
	s.Directions = dev.spell(s.Directions)
	selected := slices.DeleteFunc(slices.Clone(dev), func(set SetScore) bool { return !s.Counts(set.Direction) })
	return selected.mean(metricNamed(s.Metric).key)
}

// spell returns the directions in the codes of the scores, where those name the same languages.
func (s Scores) spell(directions []lang.Direction) []lang.Direction {
	var codes []string
	for _, set := range s {
		codes = append(codes, set.Direction.From, set.Direction.To)
	}
	var spelled []lang.Direction
	for _, d := range directions {
		from, _ := lang.Find(d.From, codes) // one that is not found selects nothing
		to, _ := lang.Find(d.To, codes)
		spelled = append(spelled, lang.Direction{From: from, To: to})
	}
	return spelled
}

// selection returns what chooses the run's model.
func (r *Record) selection() Select {
	if r.manifest.Select != nil {
		return *r.manifest.Select
	}
	settings := r.manifest.Settings
	s := Select{Metric: settings["train.select.metric"]}
	_ = yaml.Unmarshal([]byte(settings["train.select.directions"]), &s.Directions) // "all" is no list, and leaves nil
	return s
}
