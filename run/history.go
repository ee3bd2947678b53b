package run

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/tolk-mt/tolk/run/backtranslate"
)

// Round is what one round of back-translation came to. Round 0 is the training before the first.
type Round struct {
	Round int `json:"round"`
	// Best marks the round whose model was kept.
	Best      bool                   `json:"best"`
	Synthetic []backtranslate.Counts `json:"synthetic,omitempty"`
	Train     Summary                `json:"train"`
	Dev       Scores                 `json:"dev"`
	Tests     Scores                 `json:"tests"`
}

func newRound(number int, results *Results, generated []backtranslate.Counts) Round {
	return Round{Round: number, Synthetic: generated, Train: results.Train, Dev: results.Dev, Tests: results.Tests}
}

// withRounds returns the results of the best round, with the work of all.
func (r Results) withRounds(history []Round, best int) *Results {
	r.Rounds, history[best].Best = history, true
	for i, round := range history {
		if t := &r.Train; i != best {
			t.Steps, t.Epochs = t.Steps+round.Train.Steps, t.Epochs+round.Train.Epochs
			t.Seconds, t.TargetTokens = t.Seconds+round.Train.Seconds, t.TargetTokens+round.Train.TargetTokens
		}
	}
	r.Train.TargetTokensPerSecond = work{r.Train.TargetTokens, r.Train.Seconds}.speedSince(work{})
	return &r
}

// bestRound returns -1 without back-translation.
func (r *Results) bestRound() int {
	return slices.IndexFunc(r.Rounds, func(round Round) bool { return round.Best })
}

func (r *Results) describeRounds() string {
	var text strings.Builder // cannot fail
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	header, heading := "round\tsynthetic pairs\tdev BLEU\tdev chrF\ttest BLEU\ttest chrF", selectHeading(r.selection)
	if heading != "" {
		header += "\t" + heading
	}
	fmt.Fprintln(table, header)
	for _, round := range r.Rounds {
		pairs := 0
		for _, counts := range round.Synthetic {
			pairs += counts.Kept
		}
		fmt.Fprintf(table, "%d\t%d\t%s\t%s\t%s\t%s", round.Round, pairs,
			round.Dev.mean("bleu"), round.Dev.mean("chrf"), round.Tests.mean("bleu"), round.Tests.mean("chrf"))
		if heading != "" {
			fmt.Fprint(table, "\t", chosenScore(r.selection, round.Dev))
		}
		if round.Best {
			fmt.Fprint(table, "  kept")
		}
		fmt.Fprintln(table)
	}
	_ = table.Flush()
	return text.String()
}
