package data

import (
	"iter"

	"github.com/tolk-mt/tolk/internal/shuffle"
	"github.com/tolk-mt/tolk/langid"
)

// LearnIdentifier learns to tell the corpus's languages apart, from a fixed sample of its kept sentences.
func (p *Prepared) LearnIdentifier() *langid.Identifier {
	var samples []langid.Sample
	for _, language := range languagesOf(p.Directions) {
		samples = append(samples, langid.Sample{Language: language, Sentences: p.sentences(language)})
	}
	return langid.Learn(samples)
}

// sentences yields a language's text in scattered order, from each corpus in turn.
func (p *Prepared) sentences(language string) iter.Seq[string] {
	type text struct {
		column int
		kept   []uint32
	}
	var texts []text
	seen, longest := map[*corpus]bool{}, 0
	for _, s := range p.streams {
		hasLanguage := s.direction.From == language || s.direction.To == language
		if !hasLanguage || s.corpus.role == roleSynthetic || seen[s.corpus] {
			continue
		}
		seen[s.corpus] = true
		texts = append(texts, text{s.corpus.columns[s.corpus.side(language)].index, s.kept})
		longest = max(longest, len(s.kept))
	}
	return func(yield func(string) bool) {
		for i := range longest {
			for _, t := range texts {
				if i >= len(t.kept) {
					continue
				}
				line := t.kept[shuffle.At(0, i, len(t.kept))]
				if !yield(p.decode(t.column, int(line))) {
					return
				}
			}
		}
	}
}
