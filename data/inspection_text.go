package data

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/tolk-mt/tolk/data/clean"
)

// String returns the inspection as tables, with no final line feed.
func (in Inspection) String() string {
	var text strings.Builder // writes to it cannot fail
	text.WriteString(in.Report.String())
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	section := func(rows int, heading string) {
		_ = w.Flush()
		if rows > 0 {
			fmt.Fprint(w, "\n\n", heading)
		}
	}
	section(len(in.Sets), "set\trole\tdirection\tpairs")
	for _, s := range in.Sets {
		fmt.Fprintf(w, "\n%s\t%s\t%s\t%d", s.Name, s.Role, s.Direction, s.Pairs)
	}
	section(len(in.Lengths), "length in subwords")
	in.writeLengths(w)
	section(len(in.Languages), "language\tsubwords per word\tcharacters per subword")
	for _, l := range in.Languages {
		fmt.Fprintf(w, "\n%s\t%.2f\t%.2f", l.Language, l.SubwordsPerWord, l.CharactersPerSubword)
	}
	section(len(in.Examples), "dropped\tfor example (tolk data cat --dropped prints all)")
	for _, e := range in.Examples {
		fmt.Fprintf(w, "\n%s\t%s  %s", e.Reason, e.Place, excerpt(e.Source))
		if e.From != e.To && e.Reason != clean.Malformed {
			fmt.Fprint(w, "  ", excerpt(e.Target))
		}
	}
	_ = w.Flush()
	if len(in.Warnings) > 0 {
		text.WriteString("\n")
	}
	for _, warning := range in.Warnings {
		text.WriteString("\nwarning: " + warning.Message)
	}
	return text.String()
}

func (in Inspection) writeLengths(w *tabwriter.Writer) {
	buckets := 0
	for _, h := range in.Lengths {
		buckets = max(buckets, len(h.Counts))
	}
	for bucket, low := 0, 1; bucket < buckets; bucket++ {
		high := 1 << (bucket + firstBucketBits)
		fmt.Fprintf(w, "\t%d-%d", low, high)
		low = high + 1
	}
	for _, h := range in.Lengths {
		fmt.Fprintf(w, "\n%s %s", h.Corpus, h.Language)
		for _, count := range slices.Concat(h.Counts, make([]int, buckets-len(h.Counts))) {
			fmt.Fprintf(w, "\t%d", count)
		}
	}
}

// excerpt quotes the start of a sentence, so that no control character reaches a terminal.
func excerpt(sentence string) string {
	const shown = 50
	if start := fmt.Sprintf("%.*s", shown, sentence); start != sentence {
		return fmt.Sprintf("%q...", start)
	}
	return fmt.Sprintf("%q", sentence)
}
