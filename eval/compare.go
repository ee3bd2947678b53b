package eval

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/tolk-mt/tolk/internal/textio"
)

// Text is a system's output or a reference, with the name that results and errors call it by.
type Text struct {
	Name  string
	Lines []string
}

// Options holds the settings of a comparison.
type Options struct {
	BLEU BLEUOptions
	ChrF ChrFOptions
	// Seed fixes the bootstrap's draws.
	Seed uint64
	// Read, unless nil, is how [CompareFiles] gets the lines of a system's or a reference's file.
	Read func(path string, system bool) ([]string, error)
	// Name, unless nil, is what results and errors call such a file, as when its path holds a secret.
	Name func(path string) string
}

// Compare scores each system with BLEU and chrF. Given several, it tests each against the first.
func Compare(systems, references []Text, o Options) (*Report, error) {
	if len(systems) == 0 {
		return nil, errors.New("there is no translation to score; give at least one")
	}
	for _, text := range slices.Concat(references, systems[1:]) {
		if err := checkLineCounts(systems[0], text); err != nil {
			return nil, err
		}
	}
	if len(systems[0].Lines) == 0 {
		return nil, fmt.Errorf("%s has no lines, so there is nothing to score", systems[0].Name)
	}
	refs := make([][]string, len(references))
	for r, reference := range references {
		refs[r] = reference.Lines
	}
	bleu, err := NewBLEU(refs, o.BLEU)
	if err != nil {
		return nil, err
	}
	chrf, err := NewChrF(refs, o.ChrF)
	if err != nil {
		return nil, err
	}
	bleuLines, bleuEstimates, err := bleu.estimate(systems, o.Seed)
	if err != nil {
		return nil, err
	}
	_, chrfEstimates, err := chrf.estimate(systems, o.Seed)
	if err != nil {
		return nil, err
	}
	report := &Report{Warnings: bleu.Warnings(), chrfName: chrf.Name()}
	first := firstReferences(refs)
	for s, system := range systems {
		report.Systems = append(report.Systems, Result{system.Name, bleuEstimates[s], chrfEstimates[s]})
		report.Warnings = append(report.Warnings, systemWarnings(system, Sum(bleuLines[s]), first)...)
	}
	return report, nil
}

// CompareFiles is [Compare] on files, by default plain or gzipped. One of the paths may be "-", for stdin.
func CompareFiles(systems, references []string, stdin io.Reader, o Options) (*Report, error) {
	paths := slices.Concat(systems, references)
	if first := slices.Index(paths, "-"); first >= 0 && slices.Contains(paths[first+1:], "-") {
		return nil, errors.New("standard input can be read only once; give - for one file at most")
	}
	texts := make([]Text, len(paths))
	for i, path := range paths {
		var err error
		texts[i].Name = path
		if o.Name != nil {
			texts[i].Name = o.Name(path)
		}
		switch {
		case path == "-":
			texts[i].Name = "stdin"
			texts[i].Lines, err = textio.NewReader(stdin, texts[i].Name).All()
		case o.Read != nil:
			texts[i].Lines, err = o.Read(path, i < len(systems))
		default:
			texts[i].Lines, err = textio.ReadLines(path)
		}
		if err != nil {
			return nil, err
		}
	}
	cutBlankEnds(texts)
	return Compare(texts[:len(systems)], texts[len(systems):], o)
}

// cutBlankEnds drops the blank lines that an editor leaves at the end of some of the files.
func cutBlankEnds(texts []Text) {
	shortest := math.MaxInt
	for _, text := range texts {
		shortest = min(shortest, len(text.Lines))
	}
	for i := 0; shortest > 0 && i < len(texts); i++ {
		texts[i].Lines = textio.CutBlankEnd(texts[i].Lines, shortest)
	}
}

// estimate returns the line statistics and the score of each system, resampled if there are several.
func (m *Metric) estimate(systems []Text, seed uint64) ([][]Stats, []Estimate, error) {
	lines := make([][]Stats, len(systems))
	for s, system := range systems {
		var err error
		if lines[s], err = m.Lines(system.Lines); err != nil {
			return nil, nil, err
		}
	}
	if len(systems) == 1 {
		return lines, []Estimate{{Score: m.Value(Sum(lines[0])), Signature: m.Signature()}}, nil
	}
	return lines, m.Bootstrap(lines, seed), nil
}

func systemWarnings(system Text, bleu Stats, ref []string) []string {
	var warnings []string
	if bleu[0].Matched > 0 && bleu[bleuOrder-1].Hypothesis == 0 {
		warnings = append(warnings, fmt.Sprintf("BLEU is 0 because no line of %s has %d tokens; go by chrF", system.Name, bleuOrder))
	}
	if share(system.Lines, endsTokenised)-share(ref, endsTokenised) > 0.25 {
		warnings = append(warnings, fmt.Sprintf("%s looks tokenised and the reference does not, which can lower BLEU; detokenise it", system.Name))
	}
	if math.Abs(share(system.Lines, norm.NFC.IsNormalString)-share(ref, norm.NFC.IsNormalString)) > 0.1 {
		warnings = append(warnings, fmt.Sprintf("%s and the reference seem to encode accents differently, "+
			"which lowers both scores; convert both to Unicode NFC", system.Name))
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
