package eval

import (
	"fmt"
	"math"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// shortLineWarnings explains a BLEU of 0 for a system that has words right.
func shortLineWarnings(system string, bleu Stats) []string {
	if bleu.NGrams[0].Matched == 0 || bleu.NGrams[bleuOrder-1].Hypothesis > 0 {
		return nil
	}
	return []string{fmt.Sprintf("BLEU is 0 because no line of %s has %d tokens; go by chrF", system, bleuOrder)}
}

// textWarnings tells of text that was prepared otherwise than its reference.
func textWarnings(system Text, reference []string) (warnings []string) {
	lead := func(test func(string) bool) float64 { return share(system.Lines, test) - share(reference, test) }
	if lead(endsTokenised) > 0.25 {
		warnings = append(warnings, system.Name+" looks tokenised and the reference does not, "+
			"which can lower BLEU; detokenise it")
	}
	if math.Abs(lead(norm.NFC.IsNormalString)) > 0.1 {
		warnings = append(warnings, system.Name+" and the reference seem to encode accents differently, "+
			"which lowers both scores; convert both to Unicode NFC")
	}
	return warnings
}

func endsTokenised(line string) bool { return strings.HasSuffix(line, " .") }

// share returns the fraction of the lines that pass a test.
func share(lines []string, test func(string) bool) float64 {
	count := 0
	for _, line := range lines {
		if test(line) {
			count++
		}
	}
	return float64(count) / float64(len(lines))
}
