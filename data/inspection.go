package data

import (
	"context"
	"math/bits"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tolk-mt/tolk/data/clean"
	"github.com/tolk-mt/tolk/data/inspect"
	"github.com/tolk-mt/tolk/lang"
)

// Inspection is what `tolk data check` prints.
type Inspection struct {
	Report
	Sets      []SetSize   `json:"sets"`
	Lengths   []Histogram `json:"lengths"`
	Languages []Splitting `json:"languages"`
	// Examples are the first dropped pairs of each stream and reason.
	Examples []Dropped         `json:"examples"`
	Warnings []inspect.Warning `json:"warnings"`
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

const (
	examplesPerReason = 3
	// inspectedLines is the size of the samples that are measured and learned from.
	inspectedLines = 20_000
)

// Inspect measures the corpus and looks for faults that no single pair shows.
func (p *Prepared) Inspect(ctx context.Context) (Inspection, error) {
	samples := p.samples(inspectedLines)
	misaligned, err := p.findMisalignments(ctx)
	found := slices.Concat(
		p.warnings, inspect.Swapped(samples), inspect.SwappedBetween(samples), p.findLookAlikes(samples), misaligned)
	return Inspection{
		Report:    p.Report,
		Sets:      p.setSizes(),
		Lengths:   p.histograms(),
		Languages: p.splittings(),
		Examples:  p.examples(),
		Warnings:  append([]inspect.Warning{}, found...), // JSON has a list even for none
	}, err
}

func (p *Prepared) setSizes() []SetSize {
	sizes := []SetSize{}
	add := func(role string, sets []Set) {
		for _, set := range sets {
			sizes = append(sizes, SetSize{role, set.Name, set.Direction, len(set.Sources)})
		}
	}
	add(roleDev, p.Dev)
	add(roleDev, p.UntrainedDev)
	add(roleTest, p.Test)
	return sizes
}

// histograms counts the lines of each column that its first stream keeps.
func (p *Prepared) histograms() (histograms []Histogram) {
	for column, col := range p.prep.columns {
		s := p.streams[slices.IndexFunc(p.prep.streams, func(s stream) bool { return s.has(column) })]
		var counts []int
		for _, line := range s.kept {
			length := len(p.ids[column].At(int(line)))
			bucket := bits.Len(uint(max(0, length-1)) >> firstBucketBits)
			for len(counts) <= bucket {
				counts = append(counts, 0)
			}
			counts[bucket]++
		}
		histograms = append(histograms, Histogram{s.corpus.name, col.language, counts})
	}
	return histograms
}

func (p *Prepared) splittings() (all []Splitting) {
	for _, code := range languagesOf(p.Directions) {
		var pieces, words, characters float64
		for column, rows := range p.ids {
			if p.prep.columns[column].language != code {
				continue
			}
			stride := 1 + rows.Len()/inspectedLines
			for line := 0; line < rows.Len(); line += stride {
				text := p.decode(column, line)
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
	for _, s := range p.streams {
		if s.isReverse {
			continue
		}
		shown := map[clean.Reason]int{}
		for i := range s.dropped.len() {
			if reason := s.dropped.reason(i); reason != clean.HeldOut && shown[reason] < examplesPerReason {
				shown[reason]++
				examples = append(examples, p.droppedPair(s, i))
			}
		}
	}
	return examples
}
