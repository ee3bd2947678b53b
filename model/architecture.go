package model

import (
	"cmp"
	"errors"
	"fmt"
)

// Architecture is the shape of a network.
type Architecture struct {
	Kind          string `json:"kind"`
	EncoderLayers int    `json:"encoder_layers"`
	DecoderLayers int    `json:"decoder_layers"`
	// Width is the size of the embeddings, and of all a transformer's states.
	Width int `json:"width"`
	// TiedEmbeddings uses one table for the source, the target and the output.
	TiedEmbeddings bool `json:"tied_embeddings"`

	// A transformer's Norm is "pre" to normalise the input of each branch, or "post" to normalise
	// each residual sum.
	FeedForward int    `json:"feed_forward,omitempty"`
	Heads       int    `json:"heads,omitempty"`
	Norm        string `json:"norm,omitempty"`

	// A recurrent model's Cell is "gru" or "lstm", with State units. LayerNorm normalises each
	// projection into a cell's gates.
	Cell      string `json:"cell,omitempty"`
	State     int    `json:"state,omitempty"`
	LayerNorm bool   `json:"layer_norm,omitempty"`
}

// The values of [Architecture.Kind], [Architecture.Norm] and [Architecture.Cell].
const (
	KindTransformer = "transformer"
	KindRecurrent   = "recurrent"
	PreNorm         = "pre"
	PostNorm        = "post"
	GRU             = "gru"
	LSTM            = "lstm"
)

// Limits on an architecture, far beyond what one workstation trains.
const (
	maxLayers = 100
	maxWidth  = 1 << 16
)

// Validate reports an architecture that cannot be built, as an [ArchitectureError].
func (a Architecture) Validate() error {
	kind, known := kinds[a.Kind]
	if !known {
		return blame(fmt.Errorf("unknown kind of model %q", a.Kind), "kind")
	}
	return cmp.Or(
		within("encoder_layers", a.EncoderLayers, maxLayers),
		within("decoder_layers", a.DecoderLayers, maxLayers),
		within("width", a.Width, maxWidth),
		kind.validate(a))
}

func (a Architecture) validateTransformer() error {
	if err := cmp.Or(within("feed_forward", a.FeedForward, maxWidth), within("heads", a.Heads, maxWidth)); err != nil {
		return err
	}
	switch {
	case a.Width%a.Heads != 0 || a.Width%2 != 0:
		return blame(fmt.Errorf("width is %d; choose an even multiple of heads (%d)", a.Width, a.Heads), "heads", "width")
	case a.Norm != PreNorm && a.Norm != PostNorm:
		return blame(fmt.Errorf("norm is %q; choose %s or %s", a.Norm, PreNorm, PostNorm), "norm")
	case a.Cell != "" || a.State != 0 || a.LayerNorm:
		err := errors.New("a transformer has no cell, state or layer_norm; remove them, or choose a gru preset")
		return blame(err, "cell", "state", "layer_norm")
	}
	return nil
}

func (a Architecture) validateRecurrent() error {
	switch {
	case a.Cell != GRU && a.Cell != LSTM:
		return blame(fmt.Errorf("cell is %q; choose %s or %s", a.Cell, GRU, LSTM), "cell")
	case a.FeedForward != 0 || a.Heads != 0 || a.Norm != "":
		err := errors.New("a recurrent model has no feed_forward, heads or norm; remove them, or choose a transformer preset")
		return blame(err, "heads", "feed_forward", "norm")
	}
	return within("state", a.State, maxWidth)
}

func within(field string, value, most int) error {
	if value < 1 || value > most {
		return blame(fmt.Errorf("%s is %d; choose from 1 to %d", field, value, most), field)
	}
	return nil
}

// ArchitectureError is a mistake in some of an architecture's fields.
type ArchitectureError struct {
	// Fields are named as in JSON and YAML, the likeliest to be wrong first.
	Fields []string
	Err    error
}

func (e *ArchitectureError) Error() string { return e.Err.Error() }
func (e *ArchitectureError) Unwrap() error { return e.Err }

func blame(err error, fields ...string) error { return &ArchitectureError{fields, err} }
