package clean

import (
	"context"
	"slices"
	"strings"
	"unicode"

	"github.com/tolk-mt/tolk/data/internal/lists"
	"github.com/tolk-mt/tolk/data/internal/recognize"
	"github.com/tolk-mt/tolk/internal/shuffle"
	"github.com/tolk-mt/tolk/langid"
)

const (
	// leastJudgedBytes is the shortest sentence whose language is judged.
	leastJudgedBytes = 24
	// clearLead is how much better than its own language another of the corpus's must fit a sentence.
	clearLead = 0.5
	// A sentence that fits its language less than oddFit times as well as most do may be in any other.
	oddFit    = 0.92
	fitSample = 1000
	// foreignLikeness is the [langid.Identifier.Likeness] that nearly all sentences of a corpus's own language pass.
	foreignLikeness = 0.9
)

// screenLanguages marks the lines that are in another language than their column's. It learns the
// corpora's languages from the corpora, so it needs to know none of them.
func (c *Cleaner) screenLanguages(ctx context.Context) error {
	languages := slices.Clone(c.options.Languages)
	for _, column := range c.columns {
		languages = lists.AppendNew(languages, column.Language)
	}
	var samples []langid.Sample
	for _, code := range languages {
		samples = append(samples, langid.Sample{Language: code, Sentences: slices.Values(c.sampleLanguage(code))})
	}
	identifier := langid.Learn(samples)
	filters := map[string]*languageFilter{}
	for i, sample := range samples {
		filters[sample.Language] = c.newLanguageFilter(identifier, i, sample)
	}
	return c.screenLines(ctx, "identifying languages", func(column *Column, text string) Verdict {
		if filters[column.Language].isForeign(c.rewrite(text)) {
			return dropLanguage
		}
		return Keep
	})
}

// languageFilter tells the sentences of one language from others.
type languageFilter struct {
	identifier *langid.Identifier
	code       string
	own        int // among the identifier's languages
	usualFit   float64
	inLatin    bool
	// takenFor is what [recognize.Nearest] calls the language.
	takenFor string
}

func (c *Cleaner) newLanguageFilter(identifier *langid.Identifier, own int, sample langid.Sample) *languageFilter {
	sentences := slices.Collect(sample.Sentences)
	f := &languageFilter{identifier: identifier, code: sample.Language, own: own}
	f.inLatin = recognize.IsLatin(strings.Join(sentences, " "))
	sentences = sentences[:min(len(sentences), fitSample)]
	fits := []float64{0}
	for _, sentence := range sentences {
		fits = append(fits, identifier.Fits(sentence)[own])
	}
	slices.Sort(fits)
	f.usualFit = fits[len(fits)/2]
	if c.isVersion1() {
		f.takenFor = recognize.Base(f.code)
	} else {
		f.takenFor = recognize.Nearest(strings.Join(sentences, " "))
	}
	return f
}

func (f *languageFilter) isForeign(text string) bool {
	if !f.inLatin {
		text = withoutLatinNames(text)
	}
	if len(text) < leastJudgedBytes {
		return false
	}
	fits := f.identifier.Fits(text)
	if slices.Max(fits)-fits[f.own] > clearLead {
		return true
	}
	if fits[f.own] >= oddFit*f.usualFit {
		return false
	}
	found, own := recognize.Language(text), recognize.Base(f.code)
	if found == "" || found == own || found == f.takenFor {
		return false
	}
	// Sentences of a language that is not known get many names, so then their spelling must be foreign too.
	isKnown := f.takenFor == own
	return isKnown || f.identifier.Likeness(text, f.code) < foreignLikeness
}

// withoutLatinNames leaves out the Latin letters of a sentence that also has others.
func withoutLatinNames(text string) string {
	rest := strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Latin, r) {
			return -1
		}
		return r
	}, text)
	if !strings.ContainsFunc(rest, unicode.IsLetter) {
		return text
	}
	return strings.Join(strings.Fields(rest), " ")
}

// sampleLanguage returns scattered sentences of each human text in a language, in turn.
func (c *Cleaner) sampleLanguage(code string) (sample []string) {
	const lines = 10_000
	for i, size := 0, 0; i < lines && size < langid.SampleBytes; i++ {
		for _, column := range c.columns {
			if column.Language != code || column.Synthetic || i >= len(column.Verdicts) {
				continue
			}
			line := shuffle.At(0, i, len(column.Verdicts))
			if column.Verdicts[line] == Keep {
				sentence := c.rewrite(column.Lines.At(line))
				sample = append(sample, sentence)
				size += len(sentence)
			}
		}
	}
	return sample
}
