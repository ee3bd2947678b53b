// Package modeltest makes very small models for tests.
package modeltest

import (
	"context"
	"math/rand/v2"
	"testing"

	"github.com/tolk-mt/tolk/bpe"
	"github.com/tolk-mt/tolk/lang"
	"github.com/tolk-mt/tolk/model"
)

// Text is what the models' subwords are learned from.
var Text = []string{
	"The cat sees the dog.", "A dog runs in the garden.", "The girls read a book near the old school.",
	"Il gatto vede il cane.", "Un cane corre nel giardino.", "Le ragazze leggono un libro.",
}

// Architectures covers every option of both kinds of model, at sizes that are no multiple of a vector.
var Architectures = map[string]model.Architecture{
	"pre-norm": {
		Kind: model.KindTransformer, EncoderLayers: 2, DecoderLayers: 2, Width: 18, TiedEmbeddings: true,
		FeedForward: 21, Heads: 3, Norm: model.PreNorm,
	},
	"post-norm": {
		Kind: model.KindTransformer, EncoderLayers: 1, DecoderLayers: 3, Width: 32,
		FeedForward: 16, Heads: 2, Norm: model.PostNorm,
	},
	"gru": {
		Kind: model.KindRecurrent, EncoderLayers: 1, DecoderLayers: 1, Width: 11, TiedEmbeddings: true,
		State: 13, Cell: model.GRU,
	},
	"deep-gru": {
		Kind: model.KindRecurrent, EncoderLayers: 2, DecoderLayers: 2, Width: 16,
		State: 9, Cell: model.GRU, LayerNorm: true,
	},
	"deep-lstm": {
		Kind: model.KindRecurrent, EncoderLayers: 2, DecoderLayers: 3, Width: 7,
		State: 10, Cell: model.LSTM,
	},
}

// New returns a model in which no weight is left at a round starting value. It translates English
// into the given languages, or into Italian if there are none.
func New(tb testing.TB, a model.Architecture, targets ...string) *model.Model {
	tb.Helper()
	m, err := build(a, targets...)
	if err != nil {
		tb.Fatal(err)
	}
	return m
}

// Sample is [New] for an example, which has no test to fail. It is a transformer from English into Italian.
func Sample() *model.Model {
	m, err := build(Architectures["pre-norm"])
	if err != nil {
		panic(err)
	}
	return m
}

func build(a model.Architecture, targets ...string) (*model.Model, error) {
	if len(targets) == 0 {
		targets = []string{"it"}
	}
	counter := bpe.NewCounter()
	for _, line := range Text {
		counter.Add(line, 2)
	}
	subwords, err := bpe.Learn(context.Background(), counter, bpe.LearnOptions{Merges: 60, Languages: targets})
	if err != nil {
		return nil, err
	}
	d := model.Description{
		Architecture: a, Tagged: len(targets) > 1, LongestSource: 24, LongestTarget: 24, Search: model.DefaultSearch(),
	}
	for _, to := range targets {
		d.Directions = append(d.Directions, lang.Direction{From: "en", To: to})
	}
	m, err := model.New(d, subwords)
	if err != nil {
		return nil, err
	}
	m = m.Initialized(1)
	random := rand.New(rand.NewPCG(1, 2))
	for _, p := range m.Declared() {
		for i := range m.Weights[p.Name].Data {
			m.Weights[p.Name].Data[i] += 0.2 * (random.Float32() - 0.5)
		}
	}
	return m, nil
}

// BPE returns a model's subwords.
func BPE(tb testing.TB, m *model.Model) *bpe.Model {
	tb.Helper()
	subwords, err := m.AsBPE()
	if err != nil {
		tb.Fatal(err)
	}
	return subwords
}

// Source returns what the encoder reads to translate a text into a language.
func Source(m *model.Model, text, to string) []int32 {
	d := lang.Direction{From: m.Directions[0].From, To: to}
	return m.Template().Source(d).Wrap(m.Tokenizer.Encode(text))
}

// Target returns what the decoder writes for a text.
func Target(m *model.Model, text string) []int32 {
	return m.Template().Target(m.Directions[0]).Wrap(m.Tokenizer.Encode(text))
}

// Batch returns framed pairs of random pieces, of every length up to the model's longest.
func Batch(m *model.Model, seed uint64, pairs int) (source, target [][]int32) {
	random := rand.New(rand.NewPCG(seed, 3))
	sentence := func(longest int) []int32 {
		pieces := make([]int32, random.IntN(longest-1))
		for i := range pieces {
			pieces[i] = int32(m.Vocabulary) - 1 - random.Int32N(80)
		}
		return pieces
	}
	template, d := m.Template(), m.Directions[0]
	for range pairs {
		source = append(source, template.Source(d).Wrap(sentence(m.LongestSource)))
		target = append(target, template.Target(d).Wrap(sentence(m.LongestTarget)))
	}
	return source, target
}
