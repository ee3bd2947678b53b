package train

import (
	"cmp"
	"encoding/json"
	"errors"
	"math"

	"github.com/tolk-mt/tolk/internal/textio"
)

// Row is an entry of a training's log: a [TrainingRow] or a [ValidationRow].
type Row interface {
	// Updates returns how many had been made.
	Updates() int
}

// The kinds by which JSON tells rows apart.
const (
	trainingKind   = "train"
	validationKind = "validation"
)

// TrainingRow describes some updates. Loss and Speed cover those since the last such row.
type TrainingRow struct {
	Kind             string  `json:"kind"`
	Step             int     `json:"step"`
	Epoch            float64 `json:"epoch"`
	Loss             Number  `json:"loss"`
	GradientNorm     Number  `json:"gradient_norm"`
	LearningRate     float64 `json:"learning_rate"`
	MuonLearningRate float64 `json:"muon_learning_rate,omitempty"`
	Skipped          int     `json:"skipped"`
	Work
	Speed float64 `json:"target_tokens_per_second"`
}

// Updates implements [Row].
func (r TrainingRow) Updates() int { return r.Step }

// ValidationRow says how the model of a step did, and whether it was the best so far.
type ValidationRow struct {
	Validation
	Epoch float64
	Best  bool
}

// Updates implements [Row].
func (r ValidationRow) Updates() int { return r.Step }

// standing is what a row adds to its validation in JSON.
type standing struct {
	Epoch float64 `json:"epoch"`
	Best  bool    `json:"best"`
}

// MarshalJSON implements [json.Marshaler].
func (r ValidationRow) MarshalJSON() ([]byte, error) {
	kind := map[string]string{"kind": validationKind}
	return textio.JoinObjects(kind, r.Validation, standing{r.Epoch, r.Best})
}

// UnmarshalJSON implements [json.Unmarshaler].
func (r *ValidationRow) UnmarshalJSON(text []byte) error {
	var s standing
	err := cmp.Or(json.Unmarshal(text, &s), json.Unmarshal(text, &r.Validation))
	r.Epoch, r.Best = s.Epoch, s.Best
	return err
}

// ParseRow reads the JSON of either kind of row.
func ParseRow(line []byte) (Row, error) {
	var training TrainingRow
	if err := json.Unmarshal(line, &training); err != nil {
		return nil, err
	}
	switch training.Kind {
	case trainingKind:
		return training, nil
	case validationKind:
		var validation ValidationRow
		err := json.Unmarshal(line, &validation)
		return validation, err
	}
	return nil, errors.New("it is neither a train row nor a validation row")
}

// Number is null in JSON where it is not finite.
type Number float64

// MarshalJSON implements [json.Marshaler].
func (n Number) MarshalJSON() ([]byte, error) {
	if !isFinite(float64(n)) {
		return []byte("null"), nil
	}
	return json.Marshal(float64(n))
}

// UnmarshalJSON implements [json.Unmarshaler].
func (n *Number) UnmarshalJSON(text []byte) error {
	*n = Number(math.NaN()) // which null leaves
	return json.Unmarshal(text, (*float64)(n))
}
