// Package pieces trains a word aligner on encoded text. Unlike words between spaces, pieces serve any script.
package pieces

import (
	"context"
	"strings"

	"github.com/tolk-mt/tolk/align"
	"github.com/tolk-mt/tolk/bpe"
)

// Words holds the word that each piece stands as for the aligner.
type Words []string

// WordsOf returns the words of a subword model, by id.
func WordsOf(subwords *bpe.Model) Words {
	words := make(Words, subwords.Size())
	for id := range words {
		words[id] = strings.ToLower(subwords.Piece(int32(id)))
	}
	return words
}

// Rows gives the pieces of each sentence.
type Rows interface{ At(row int) []int32 }

// Align trains an aligner on some rows.
func (w Words) Align(ctx context.Context, sources, targets Rows, rows []int, o align.Options) (*align.Aligner, error) {
	return align.Train(ctx, func(yield func(align.Pair, error) bool) {
		var pair align.Pair
		for _, row := range rows {
			pair.Source = w.spell(pair.Source[:0], sources.At(row))
			pair.Target = w.spell(pair.Target[:0], targets.At(row))
			if !yield(pair, nil) {
				return
			}
		}
	}, o)
}

func (w Words) spell(into []string, pieces []int32) []string {
	for _, id := range pieces {
		into = append(into, w[id])
	}
	return into
}
