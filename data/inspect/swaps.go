package inspect

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tolk-mt/tolk/data/internal/recognize"
	"github.com/tolk-mt/tolk/langid"
)

const (
	// recognizedLines and recognizedBytes are how much of a column is shown to [recognize.Language].
	recognizedLines, recognizedBytes = 100, 8 << 10
	// identifiedLines is how much of a column is compared with another corpus.
	identifiedLines = 1000
	// clearShare is the part of a column's lines that must be in another language for it to be so.
	clearShare = 0.7
)

// Swapped names the corpora that have a column in the common language of another column.
func Swapped(samples []Sample) (warnings []Warning) {
	for _, s := range samples {
		if listed, seeming, found := s.findSwap(); found {
			message := fmt.Sprintf("%s: the languages seem swapped: its %s text looks like %s; list its languages "+
				"in the order of its columns or paths, and choose what to train with directions", s, listed, seeming)
			warnings = append(warnings, Warning{Kind: "swapped", Message: message})
		}
	}
	return warnings
}

// findSwap looks for a column in the language of another, which is itself not in that language.
func (s Sample) findSwap() (listed, seeming string, found bool) {
	if len(s.Languages) < 2 {
		return "", "", false
	}
	var recognized []string
	for _, lines := range s.Lines {
		recognized = append(recognized, recognizeColumn(lines))
	}
	for side, own := range s.Languages {
		for otherSide, other := range s.Languages {
			code := recognize.Base(other)
			isInOther := recognized[side] == code && recognize.Base(own) != code
			if isInOther && recognized[otherSide] != code {
				return own, other, true
			}
		}
	}
	return "", "", false
}

func (s Sample) isSwapped() bool {
	_, _, found := s.findSwap()
	return found
}

func recognizeColumn(lines []string) string {
	var text strings.Builder
	for row := 0; row < len(lines) && text.Len() < recognizedBytes; row += 1 + len(lines)/recognizedLines {
		fmt.Fprintf(&text, "%.500s ", lines[row])
	}
	return recognize.Language(text.String())
}

// SwappedBetween compares each corpus with the first that has the same two languages. It is slower than
// [Swapped], and finds the swaps that it misses because the languages are not common.
func SwappedBetween(samples []Sample) (warnings []Warning) {
	for i, s := range samples {
		if len(s.Languages) < 2 || s.isSwapped() {
			continue
		}
		one, two := s.Languages[0], s.Languages[1]
		at := slices.IndexFunc(samples[:i], func(other Sample) bool { return other.has(one) && other.has(two) })
		if at < 0 || samples[at].isSwapped() {
			continue
		}
		first := samples[at]
		identifier := langid.Learn([]langid.Sample{
			{Language: one, Sentences: slices.Values(first.in(one))},
			{Language: two, Sentences: slices.Values(first.in(two))},
		})
		lines := min(len(s.Lines[0]), identifiedLines)
		wrong := min(identifier.WrongRate(s.Lines[0][:lines], one), identifier.WrongRate(s.Lines[1][:lines], two))
		if wrong > clearShare {
			message := fmt.Sprintf("%s: the languages seem swapped: its %s text looks like the %s of %s; "+
				"in one of them, list the languages in the order of its columns or paths", s, one, two, first)
			warnings = append(warnings, Warning{Kind: "swapped", Message: message})
		}
	}
	return warnings
}
