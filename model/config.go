package model

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/tolk-mt/tolk/bpe"
)

// Config is the content of config.json.
type Config struct {
	FormatVersion int `json:"format_version"`
	Description
	Conventions Conventions `json:"conventions"`
	// Vocabulary is the number of pieces.
	Vocabulary int `json:"vocabulary"`
	// BOS starts each hypothesis. EOS ends every source and every target.
	BOS int32 `json:"bos_id"`
	EOS int32 `json:"eos_id"`
}

// Conventions spell out the choices that all of tolk's models of one kind share, for other readers
// of the format. A model that states others is refused.
type Conventions struct {
	Activation     string  `json:"activation"`
	Positions      string  `json:"positions"`
	EmbeddingScale string  `json:"embedding_scale"`
	FirstInput     string  `json:"first_decoder_input"`
	NormEpsilon    float64 `json:"norm_epsilon"`
}

// validate reports what no network can be built from, or what does not go with the subwords.
func (c Config) validate(subwords *bpe.Model) error {
	_, textErr := c.Text.Compile()
	if err := errors.Join(c.Architecture.Validate(), c.Search.Validate(), textErr); err != nil {
		return err
	}
	if conventions := kinds[c.Architecture.Kind].conventions; c.Conventions != conventions {
		return fmt.Errorf("its conventions are %+v, and tolk computes only %+v", c.Conventions, conventions)
	}
	if c.Vocabulary != subwords.Size() || c.BOS != subwords.BOS() || c.EOS != subwords.EOS() {
		return fmt.Errorf("it was trained with other subwords than those of its %s", bpe.FileName)
	}
	return cmp.Or(c.validateLengths(), c.validateRoutes())
}
