package data

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/tolk-mt/tolk/data/clean"
)

var kinds = map[string]Kind{roleTrain: RealPairs, roleSynthetic: SyntheticPairs, roleMonolingual: MonolingualText}

func (p *Prepared) report(built []streamSummary) (r Report) {
	o := p.prep.options
	sizes := make([]float64, len(p.streams))
	var pairs, targetTokens float64
	for i, s := range p.streams {
		sizes[i] = float64(len(s.kept))
		if s.drawn {
			pairs += sizes[i]
			targetTokens += float64(built[i].TargetPieces) + sizes[i]*float64(s.targetFrame.Len())
		}
	}
	budget := o.Budget.Sentences(pairs, targetTokens)
	for i, share := range p.prep.mixture(sizes, budget).Shares() {
		s := p.streams[i]
		r.Corpora = append(r.Corpora, Stream{
			Name:      s.corpus.name,
			Kind:      kinds[s.corpus.role],
			Direction: s.direction,
			Read:      built[i].Read,
			Kept:      len(s.kept),
			Dropped:   built[i].Dropped,
			Share:     share,
			Passes:    share * budget / max(1, sizes[i]),
		})
	}
	const rounding = 1.001
	limit := o.Sampling.UniMaxEpochs
	r.beyondUniMax = limit > 0 && r.Corpora[0].Passes > limit*rounding
	return r
}

// String returns the report as a table, with no final line feed.
func (r Report) String() string {
	var aligned strings.Builder // writes to it cannot fail
	w := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	fmt.Fprint(w, "corpus\tdirection\tread\tkept\tshare\tpasses\tdropped")
	for _, s := range r.Corpora {
		direction := s.Direction.String()
		switch s.Kind {
		case MonolingualText:
			direction = s.Direction.To + " alone"
		case SyntheticPairs:
			direction += " synthetic"
		}
		fmt.Fprintf(w, "\n%s\t%s\t%d\t%d\t%.1f%%\t%.2f\t%s",
			s.Name, direction, s.Read, s.Kept, 100*s.Share, s.Passes, describeDropped(s.Dropped))
	}
	_ = w.Flush()
	if r.beyondUniMax {
		aligned.WriteString("\nthe budget is more passes over all the data than unimax_epochs allows, " +
			"so corpora are drawn by size")
	}
	return aligned.String()
}

// describeDropped returns text such as "2 empty, 1 too_long".
func describeDropped(dropped map[clean.Reason]int) string {
	var parts []string
	for _, reason := range clean.Reasons() {
		if n := dropped[reason]; n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", n, reason))
		}
	}
	if len(parts) == 0 {
		return "none"
	}
	return strings.Join(parts, ", ")
}
