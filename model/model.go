package model

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"strings"

	"github.com/tolk-mt/tolk/bpe"
	"github.com/tolk-mt/tolk/subword"
)

// Matrix is a row-major matrix of weights.
type Matrix struct {
	Rows, Cols int
	Data       []float32
}

// Weights holds matrices by name.
type Weights = map[string]Matrix

// Model is all that is needed to translate.
type Model struct {
	Config
	Tokenizer subword.Tokenizer
	// Weights is nil until the model is initialised or trained.
	Weights Weights

	symbols    subword.Symbols // of the tokenizer
	parameters []Parameter
	members    []*Model // of an [Ensemble], without their weights
}

// New returns a model that has no weights yet.
func New(d Description, subwords *bpe.Model) (*Model, error) {
	return assemble(Config{
		FormatVersion: FormatVersion, Description: d, Conventions: kinds[d.Architecture.Kind].conventions,
		Vocabulary: subwords.Size(), BOS: subwords.BOS(), EOS: subwords.EOS(),
	}, subwords)
}

func assemble(c Config, subwords *bpe.Model) (*Model, error) {
	if err := c.validate(subwords); err != nil {
		return nil, err
	}
	m := &Model{Config: c, Tokenizer: subwords, symbols: subwords}
	for _, d := range c.Directions {
		if err := m.Template().Check(d); err != nil {
			return nil, err
		}
	}
	smallest, err := m.LossGraph(1)
	if err != nil {
		return nil, err
	}
	m.parameters = smallest.declared
	return m, nil
}

// Template returns the framing of the model's sentences.
func (m *Model) Template() subword.Template { return subword.NewTemplate(m.symbols, m.Tagged) }

// AsBPE returns the tokenizer to code that can work with no other kind than tolk's own.
func (m *Model) AsBPE() (*bpe.Model, error) {
	subwords, ok := m.Tokenizer.(*bpe.Model)
	if !ok {
		return nil, errors.New("the model's tokenizer is not tolk's BPE, which this needs")
	}
	return subwords, nil
}

// Declared lists the weights that the architecture has.
func (m *Model) Declared() []Parameter { return m.parameters }

// Parameters returns the number of weights.
func (m *Model) Parameters() int {
	count := 0
	for _, p := range m.parameters {
		count += p.Rows * p.Cols
	}
	return count
}

// WeightsPerToken returns how many weights a source token and a target token are multiplied by.
func (m *Model) WeightsPerToken() (source, target int) {
	for _, p := range m.parameters {
		readsSource := strings.HasPrefix(p.Name, "encoder.") || strings.Contains(p.Name, ".kv.")
		perSentence := strings.Contains(p.Name, ".start.")
		switch {
		case p.Role != Projection || perSentence:
		case readsSource:
			source += p.Rows * p.Cols
		default:
			target += p.Rows * p.Cols
		}
	}
	return source, target + m.Vocabulary*m.Architecture.Width
}

// With returns a copy of the model that has the given weights.
func (m *Model) With(weights Weights) *Model {
	trained := *m
	trained.Weights = weights
	return &trained
}

// Initialized returns a copy of the model with the weights that training starts from.
func (m *Model) Initialized(seed uint64) *Model {
	weights := Weights{}
	for _, p := range m.parameters {
		weights[p.Name] = p.draw(seed)
	}
	return m.With(weights)
}

// Hash returns the SHA-256 of the tokenizer and the weights, in hexadecimal.
func (m *Model) Hash() string {
	hash := sha256.New()
	hash.Write(m.Tokenizer.Bytes())
	_ = WriteSafetensors(hash, m.Weights, nil) // a hash takes every write
	return hex.EncodeToString(hash.Sum(nil))
}
