package data

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
)

var kinds = map[string]Kind{roleTrain: RealPairs, roleSynthetic: SyntheticPairs, roleMonolingual: MonolingualText}

func (j *job) report(built []streamSummary, encoded []encodedStream, b Budget) Report {
	sizes := make([]float64, len(encoded))
	var pairs, targetTokens float64
	for i, s := range encoded {
		sizes[i] = float64(len(s.kept))
		if s.drawn {
			pairs, targetTokens = pairs+sizes[i], targetTokens+float64(built[i].TargetPieces)+sizes[i]
		}
	}
	budget := b.sentences(pairs, targetTokens)
	var r Report
	for i, share := range j.mixture(sizes, budget) {
		r.Corpora = append(r.Corpora, Stream{
			Name:      j.streams[i].corpus.name,
			Kind:      kinds[j.streams[i].corpus.role],
			Direction: j.streams[i].direction,
			Read:      built[i].Read,
			Kept:      len(encoded[i].kept),
			Dropped:   built[i].Dropped,
			Share:     share,
			Passes:    share * budget / max(1, sizes[i]),
		})
	}
	const rounding = 1.001
	limit := j.options.Sampling.UniMaxEpochs
	r.beyondUniMax = limit > 0 && r.Corpora[0].Passes > limit*rounding
	return r
}

// announce tells the user what the counts alone would not.
func (p *Prepared) announce(built summary, warnings []Warning) {
	j := p.job
	say := j.options.Progress.Printf
	for i, s := range sourcesOf(j.columns) {
		for _, r := range built.Remarks[i] {
			if r.Line == 0 {
				say("%s: %s", s.files[r.File].name, r.Text)
			} else {
				say("%s:%d: %s", s.files[r.File].name, r.Line, r.Text)
			}
		}
	}
	for _, warning := range warnings {
		say("warning: %s", warning.Message)
	}
	for i, c := range j.scored {
		if !c.isUnasked() {
			continue
		}
		switch t := built.HeldOut[i]; {
		case t == nil:
			say("%s has too few distinct pairs to hold out a dev set; give one under data.dev", c.name)
		case j.options.Dev == nil:
			say("no data.dev is given, so %d of the lines of %s are held out", len(t[0]), c.name)
		default:
			say("data.dev has no set for %v, so %d of the lines of %s are held out",
				intersect(c.directions, j.directions), len(t[0]), c.name)
		}
	}
	for _, notice := range built.Notices {
		say("%s", notice)
	}
}

// String returns the report as a table, with no final line feed.
func (r Report) String() string {
	var aligned strings.Builder // writes to it cannot fail
	w := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprint(w, "corpus\tdirection\tread\tkept\tshare\tpasses\tdropped")
	for _, s := range r.Corpora {
		direction := s.Direction.String()
		switch s.Kind {
		case MonolingualText:
			direction = s.Direction.To + " alone"
		case SyntheticPairs:
			direction += " synthetic"
		}
		_, _ = fmt.Fprintf(w, "\n%s\t%s\t%d\t%d\t%.1f%%\t%.2f\t%s",
			s.Name, direction, s.Read, s.Kept, 100*s.Share, s.Passes, describeDropped(s.Dropped))
	}
	_ = w.Flush()
	if r.beyondUniMax {
		aligned.WriteString("\nthe budget is more passes over all the data than unimax_epochs allows, so corpora are drawn by size")
	}
	return aligned.String()
}

// describeDropped returns text such as "2 empty, 1 too_long".
func describeDropped(dropped map[Reason]int) string {
	var parts []string
	for _, reason := range slices.Backward(reasons[:]) {
		if n := dropped[reason]; n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", n, reason))
		}
	}
	if len(parts) == 0 {
		return "none"
	}
	return strings.Join(parts, ", ")
}
