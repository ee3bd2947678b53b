package data

import (
	"context"
	"slices"
	"strings"
	"unicode"

	"github.com/abadojack/whatlanggo"
	"golang.org/x/text/language"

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
func (b *builder) screenLanguages(ctx context.Context) error {
	languages := languagesOf(b.directions)
	var samples []langid.Sample
	for _, code := range languages {
		samples = append(samples, langid.Sample{Language: code, Sentences: slices.Values(b.sampleLanguage(code))})
	}
	identifier := langid.Learn(samples)
	judges := map[string]languageJudge{}
	for i, sample := range samples {
		judges[sample.Language] = b.newLanguageJudge(identifier, i, sample)
	}
	sweep, finish := b.startSweep("identifying languages")
	defer finish()
	for column, verdicts := range b.verdicts {
		judge := judges[b.columns[column].language]
		err := sweep.run(ctx, len(verdicts), func(_, _, from, to int) {
			for line := from; line < to; line++ {
				if verdicts[line] == keep && judge.isForeign(b.line(column, line)) {
					verdicts[line] = dropLanguage
				}
			}
		}, nil)
		if err != nil {
			return err
		}
	}
	return nil
}

// languageJudge tells the sentences of one language from others.
type languageJudge struct {
	identifier *langid.Identifier
	code       string
	own        int // among the identifier's languages
	usualFit   float64
	inLatin    bool
	// takenFor is what [recognize] calls the language. For one that it lacks, that is a relative or a
	// language of the same script.
	takenFor string
}

func (b *builder) newLanguageJudge(identifier *langid.Identifier, own int, sample langid.Sample) languageJudge {
	sentences := slices.Collect(sample.Sentences)
	j := languageJudge{identifier: identifier, code: sample.Language, own: own, takenFor: baseOf(sample.Language)}
	j.inLatin = whatlanggo.DetectScript(strings.Join(sentences, " ")) == unicode.Latin
	sentences = sentences[:min(len(sentences), fitSample)]
	fits := []float64{0}
	for _, sentence := range sentences {
		fits = append(fits, identifier.Fits(sentence)[own])
	}
	slices.Sort(fits)
	j.usualFit = fits[len(fits)/2]
	if b.version > firstVersion {
		j.takenFor = baseOf(whatlanggo.DetectLang(strings.Join(sentences, " ")).Iso6393())
	}
	return j
}

func (j languageJudge) isForeign(text string) bool {
	if !j.inLatin {
		text = withoutLatinNames(text)
	}
	if len(text) < leastJudgedBytes {
		return false
	}
	fits := j.identifier.Fits(text)
	if slices.Max(fits)-fits[j.own] > clearLead {
		return true
	}
	if fits[j.own] >= oddFit*j.usualFit {
		return false
	}
	found, own := recognize(text), baseOf(j.code)
	if found == "" || found == own || found == j.takenFor {
		return false
	}
	// Sentences of a language that recognize lacks get many names, so then their spelling must be foreign too.
	return j.takenFor == own || j.identifier.Likeness(text, j.code) < foreignLikeness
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
func (b *builder) sampleLanguage(code string) (sample []string) {
	const lines = 10_000
	for i, size := 0, 0; i < lines && size < langid.SampleBytes; i++ {
		for column, verdicts := range b.verdicts {
			if col := b.columns[column]; col.language != code || col.source.role == roleSynthetic || i >= len(verdicts) {
				continue
			}
			if line := shuffle.At(0, i, len(verdicts)); verdicts[line] == keep {
				sample = append(sample, b.line(column, line))
				size += len(sample[len(sample)-1])
			}
		}
	}
	return sample
}

// recognize returns which of some eighty common languages a text is clearly in, as [baseOf] names it, or "".
func recognize(text string) string {
	info := whatlanggo.Detect(text)
	if !info.IsReliable() || info.Lang < 0 {
		return ""
	}
	return baseOf(info.Lang.Iso6393())
}

// baseOf is "zh" for zh-Hant, cmn and zho_Hans. A code that is no language's is returned as it is.
func baseOf(code string) string {
	tag, err := language.All.Parse(code)
	if err != nil {
		return code
	}
	base, _, _ := tag.Raw()
	return base.String()
}
