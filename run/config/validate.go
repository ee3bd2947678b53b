package config

import (
	"errors"
	"slices"

	"github.com/tolk-mt/tolk/data"
	"github.com/tolk-mt/tolk/model"
)

// validate checks what no single value shows, by asking the packages that use the values.
func (c *Config) validate() error {
	if err := c.checkDirections("directions", c.Directions); err != nil {
		return err
	}
	if err := c.checkDirections("train.select.directions", c.Train.Select.Directions); err != nil {
		return err
	}
	if err := c.checkDirections("backtranslation.directions", c.Backtranslation.Directions); err != nil {
		return err
	}
	if err := c.checkBaseShape(); err != nil {
		return err
	}
	if _, err := c.Text.rules().Compile(); err != nil {
		return c.blame(err, "text.replace")
	}
	return c.checkArchitecture()
}

func (c *Config) checkArchitecture() error {
	err := c.architecture().Validate()
	if err == nil {
		return nil
	}
	var paths []string
	if mistake, ok := errors.AsType[*model.ArchitectureError](err); ok {
		for _, field := range mistake.Fields {
			paths = append(paths, "model."+field)
		}
	}
	return c.blame(err, paths...)
}

func (c *Config) checkDirections(path string, directions []direction) error {
	mixed := len(directions) > 1 && slices.Contains(directions, all)
	if c.givesAny(path) && (len(directions) == 0 || mixed) {
		return c.blame(errors.New("give either a list such as [en>de] or the word all"), path)
	}
	return nil
}

// blame reports an error at the first of some keys that was given.
func (c *Config) blame(err error, paths ...string) error {
	for _, path := range paths {
		if setting, given := c.draft.Given[path]; given {
			return setting.Place.Errorf(path, "%s: %w", path, err)
		}
	}
	return &Error{Place: Place{Source: c.draft.Source}, Err: err}
}

// validateData adds the place in the configuration to what package data finds wrong with o.
func (c *Config) validateData(o data.Options) error {
	err := o.Validate()
	if err == nil {
		return nil
	}
	mistake, hasKey := errors.AsType[*data.OptionError](err)
	if !hasKey {
		return c.blame(err)
	}
	return &Error{Place: c.placeOf(mistake.Key, mistake.Entry), Key: mistake.Key, Err: err}
}

// placeOf returns where an entry of a list was given, counted from 1; or else its key, or else the file.
func (c *Config) placeOf(path string, entry int) Place {
	setting, given := c.draft.Given[path]
	if !given {
		return Place{Source: c.draft.Source}
	}
	return setting.PlaceOfEntry(entry)
}
