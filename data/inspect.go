package data

import (
	"context"
	"math/bits"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tolk-mt/tolk/lang"
)

// Inspection is what `tolk data check` prints.
type Inspection struct {
	Report
	Sets      []SetSize   `json:"sets"`
	Lengths   []Histogram `json:"lengths"`
	Languages []Splitting `json:"languages"`
	// Examples are the first dropped pairs of each stream and reason.
	Examples []Dropped `json:"examples"`
	Warnings []Warning `json:"warnings"`
}

// SetSize describes a dev or test set.
type SetSize struct {
	Role      string         `json:"role"`
	Name      string         `json:"name"`
	Direction lang.Direction `json:"direction"`
	Pairs     int            `json:"pairs"`
}

// Histogram counts the kept sentences of one language of a corpus by their subwords. Counts[0] is
// for up to 4, and each further one for up to twice as many.
type Histogram struct {
	Corpus   string `json:"corpus"`
	Language string `json:"language"`
	Counts   []int  `json:"counts"`
}

const firstBucketBits = 2

// Splitting says how finely the subwords divide a language. Words are what white space separates.
type Splitting struct {
	Language             string  `json:"language"`
	SubwordsPerWord      float64 `json:"subwords_per_word"`
	CharactersPerSubword float64 `json:"characters_per_subword"`
}

// Warning is something that looks wrong with the text.
type Warning struct {
	// Kind is "few_kept", "entities", "unlike_dev", "misaligned", "swapped" or "look_alike".
	Kind    string `json:"kind"`
	Message string `json:"message"`
	// Place is where two sides slip out of step.
	*Place
}

const (
	examplesPerReason = 3
	// inspectedLines is the size of the samples that are measured and learned from.
	inspectedLines = 20_000
)

// Inspect measures the corpus and looks for faults that no single pair shows.
func (p *Prepared) Inspect(ctx context.Context) (Inspection, error) {
	specimens := p.specimens(inspectedLines)
	in := Inspection{
		Report: p.Report, Sets: p.setSizes(), Lengths: p.histograms(), Languages: p.splittings(), Examples: p.examples(),
		Warnings: append([]Warning{}, p.warnings...),
	}
	sampled := slices.Concat(findSwaps(specimens), findDisagreements(specimens), findLookAlikes(specimens))
	in.Warnings = append(in.Warnings, sampled...)
	slips, err := p.findMisalignments(ctx)
	in.Warnings = append(in.Warnings, slips...)
	return in, err
}

func (p *Prepared) setSizes() []SetSize {
	sizes := []SetSize{}
	for i, sets := range [][]Set{slices.Concat(p.Dev, p.UntrainedDev), p.Test} {
		for _, set := range sets {
			sizes = append(sizes, SetSize{[]string{roleDev, roleTest}[i], set.Name, set.Direction, len(set.Sources)})
		}
	}
	return sizes
}

func (p *Prepared) histograms() []Histogram {
	var histograms []Histogram
	for column, col := range p.job.columns {
		s := p.job.streams[slices.IndexFunc(p.job.streams, func(s stream) bool { return s.source == column || s.target == column })]
		var counts []int
		for _, line := range p.streams[s.index].kept {
			bucket := bits.Len(uint(max(0, len(p.ids[column].At(int(line)))-1)) >> firstBucketBits)
			for len(counts) <= bucket {
				counts = append(counts, 0)
			}
			counts[bucket]++
		}
		histograms = append(histograms, Histogram{s.corpus.name, col.language, counts})
	}
	return histograms
}

func (p *Prepared) splittings() []Splitting {
	var all []Splitting
	for _, code := range languagesOf(p.Directions) {
		var pieces, words, characters float64
		for column, rows := range p.ids {
			stride := 1 + rows.Len()/inspectedLines
			for line := 0; line < rows.Len() && p.job.columns[column].language == code; line += stride {
				text := p.BPE.Decode(rows.At(line))
				pieces += float64(stride * len(rows.At(line)))
				words += float64(stride * len(strings.Fields(text)))
				characters += float64(stride * utf8.RuneCountInString(text))
			}
		}
		all = append(all, Splitting{code, pieces / max(1, words), characters / max(1, pieces)})
	}
	return all
}

func (p *Prepared) examples() []Dropped {
	examples := []Dropped{}
	for i, s := range p.streams {
		var shown tally
		for at := 0; at < len(s.dropped.notes) && p.job.streams[i].twin == i; at += 2 {
			if v := verdict(s.dropped.notes[at+1]); v != dropHeldOut && shown[v] < examplesPerReason {
				shown[v]++
				examples = append(examples, p.droppedAt(i, at))
			}
		}
	}
	return examples
}
