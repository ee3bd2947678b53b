package config

import (
	"cmp"
	"fmt"

	"github.com/tolk-mt/tolk/langid"
	"github.com/tolk-mt/tolk/model"
	"github.com/tolk-mt/tolk/run/folder"
	"github.com/tolk-mt/tolk/translate"
)

// shape returns the architecture from which the model's keys take their defaults. For model.from it
// loads that model, whose subwords and text rules then hold.
func (c *Config) shape() (model.Architecture, error) {
	if c.Model.From == "" {
		return model.Preset(cmp.Or(c.Model.Preset, smallestPreset))
	}
	if err := c.loadBase(); err != nil {
		return model.Architecture{}, c.blame(err, "model.from")
	}
	c.BPE = BPE{Dropout: c.BPE.Dropout}
	if !c.givesAny("text.normalize") {
		c.Text.Normalize = cmp.Or(c.base.Text.Normalize, c.Text.Normalize)
	}
	if !c.givesAny("text.replace") && len(c.base.Text.Replace) > 0 {
		c.Text.Replace = c.base.Text.Replace
	}
	return c.base.Architecture, nil
}

func (c *Config) loadBase() (err error) {
	c.base, err = translate.Load(c.Model.From)
	if err != nil {
		return err
	}
	if _, err := c.base.AsBPE(); err != nil {
		return err
	}
	dir := translate.ModelDir(c.Model.From)
	c.seen, err = folder.SeenBy(dir, c.base.Directions)
	if err != nil {
		return err
	}
	c.baseIdentifier, err = langid.Load(dir)
	return err
}

// checkBaseShape refuses keys that would change the architecture of model.from.
func (c *Config) checkBaseShape() error {
	if c.base == nil || c.architecture() == c.base.Architecture {
		return nil
	}
	const layout = "that model is %+v, and fine-tuning cannot change its shape; remove the keys that differ"
	return c.blame(fmt.Errorf(layout, c.base.Architecture), "model.from")
}
