package config

import (
	"cmp"
	"strconv"

	"github.com/tolk-mt/tolk/data"
	"github.com/tolk-mt/tolk/model"
)

// newDirectionMaxLength makes room for a language that the base's subwords spell in letters or bytes.
const newDirectionMaxLength = 4 * data.DefaultMaxLength

// fill replaces auto wherever the choice does not depend on the corpus.
func (c *Config) fill() error {
	lengthIsOpen := c.Data.MaxLength == nil
	choose(&c.Data.MaxLength, data.DefaultMaxLength)
	choose(&c.Data.MaxRatio, data.DefaultMaxRatio)
	preset, err := c.shape()
	if err != nil {
		return err
	}
	if lengthIsOpen && c.base != nil && !c.adaptsBase() {
		c.Data.MaxLength = new(newDirectionMaxLength)
	}

	c.kind = preset.Kind
	c.Model.fill(preset)
	c.fillRates()
	c.fillSearch()
	return nil
}

func (m *Model) fill(preset model.Architecture) {
	choose(&m.EncoderLayers, cmp.Or(orZero(m.Layers), preset.EncoderLayers))
	choose(&m.DecoderLayers, cmp.Or(orZero(m.Layers), preset.DecoderLayers))
	m.Layers = nil
	choose(&m.Width, preset.Width)
	if preset.Kind == model.KindTransformer {
		choose(&m.FeedForward, preset.FeedForward)
		choose(&m.Heads, preset.Heads)
		choose(&m.Norm, preset.Norm)
	} else {
		choose(&m.Cell, preset.Cell)
		choose(&m.State, preset.State)
		choose(&m.LayerNorm, preset.LayerNorm)
	}
	choose(&m.TiedEmbeddings, preset.TiedEmbeddings)
}

func (c *Config) fillSearch() {
	search := model.DefaultSearch()
	if c.base != nil {
		search = c.base.Search
	}
	choose(&c.Translate.Beam, search.Beam)
	choose(&c.Translate.LengthPenalty, search.LengthPenalty)
	choose(&c.Translate.Alpha, search.Alpha)
	if c.base == nil { // else the corpus decides, since the subwords were not made for it
		choose(&c.Translate.MaxLengthRatio, search.MaxLengthRatio)
	}
}

// choose gives a field a value unless it has one.
func choose[T any](field **T, value T) {
	if *field == nil {
		*field = &value
	}
}

func orZero[T any](field *T) T {
	if field == nil {
		var zero T
		return zero
	}
	return *field
}

// twoDigits rounds a rate to what a person would type.
func twoDigits(x float64) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'g', 2, 64), 64)
	return rounded
}
