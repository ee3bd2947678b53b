// Package synthetic generates the quickstart's corpus: English, Italian and Romanian from one small grammar.
//
// Every sentence has exactly one translation into each other language, and no sentence occurs twice.
// The corpus is the same on every machine. It shows that a model learns agreement, articles and
// word order; its scores say nothing about real text.
package synthetic

import (
	"slices"

	"github.com/tolk-mt/tolk/internal/shuffle"
)

const (
	english = iota
	italian
	romanian
	languageCount
)

// Languages are the corpus's language codes.
var Languages = [languageCount]string{"en", "it", "ro"}

const trainSize, devSize, testSize = 12_000, 200, 500

// Corpus holds three disjoint sets of sentences.
type Corpus struct {
	Train, Dev, Test []Sentence
}

// Sentence is one meaning in all of [Languages]. Its methods panic on any other code.
type Sentence struct {
	clause clause
	text   [languageCount]string
}

// Text returns the sentence in a language.
func (s Sentence) Text(language string) string { return s.text[slices.Index(Languages[:], language)] }

// Link says that two words translate each other, wholly or in part. Words are separated by spaces
// and counted from 0.
type Link struct{ From, To int }

// Links returns the true word alignment between two languages, sorted.
func (s Sentence) Links(from, to string) []Link {
	source, target := s.clause.word(slices.Index(Languages[:], from)), s.clause.word(slices.Index(Languages[:], to))
	var links []Link
	for i, a := range source.parts {
		for j, b := range target.parts {
			if a&b != 0 {
				links = append(links, Link{i, j})
			}
		}
	}
	return links
}

// Generate returns the corpus.
func Generate() Corpus {
	all := make([]Sentence, trainSize+devSize+testSize)
	seen := make(map[string]bool, len(all))
	for d := new(dice); len(seen) < len(all); {
		s := Sentence{clause: d.clause()}
		s.text[english] = s.clause.word(english).String()
		if seen[s.text[english]] {
			continue
		}
		s.text[italian], s.text[romanian] = s.clause.word(italian).String(), s.clause.word(romanian).String()
		// Short sentences run out first; scattering gives every set the same mixture.
		all[shuffle.At(0, len(seen), len(all))] = s
		seen[s.text[english]] = true
	}
	return Corpus{all[:trainSize:trainSize], all[trainSize:][:devSize:devSize], all[trainSize+devSize:]}
}

// Files returns the content of train.en, train.it and so on, up to test.ro.
func (c Corpus) Files() map[string][]byte {
	files := map[string][]byte{}
	for set, sentences := range map[string][]Sentence{"train": c.Train, "dev": c.Dev, "test": c.Test} {
		for language, code := range Languages {
			var content []byte
			for _, s := range sentences {
				content = append(append(content, s.text[language]...), '\n')
			}
			files[set+"."+code] = content
		}
	}
	return files
}
