package config

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tolk-mt/tolk/data"
)

var errNoTests = errors.New(`data.test lists no set; add one like {languages: [en, de], path: "test.{lang}"}`)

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
	if _, err := c.textRules().Compile(); err != nil {
		return c.blame(err, "text.replace")
	}
	if err := c.architecture().Validate(); err != nil {
		keys := []string{"model.heads", "model.width", "model.feed_forward", "model.norm", "model.cell", "model.state", "model.layer_norm"}
		return c.blame(err, slices.DeleteFunc(keys, func(key string) bool {
			return !slices.Contains(strings.FieldsFunc(err.Error(), separates), strings.TrimPrefix(key, "model."))
		})...)
	}
	return nil
}

func separates(r rune) bool { return r == ' ' || r == ',' || r == ';' }

func (c *Config) checkDirections(path string, directions []direction) error {
	if c.givesAny(path) && (len(directions) == 0 || len(directions) > 1 && slices.Contains(directions, all)) {
		return c.blame(errors.New("give either a list such as [en>de] or the word all"), path)
	}
	return nil
}

// blame reports an error at the first of some keys that was given.
func (c *Config) blame(err error, paths ...string) error {
	for _, path := range paths {
		if s, given := c.given[path]; given {
			return fmt.Errorf("%s: %s: %w", s.place, path, err)
		}
	}
	return fmt.Errorf("%s: %w", c.source, err)
}

// dataSubject matches the key, and the entry of a list, with which package data starts a message.
var dataSubject = regexp.MustCompile(`^([a-z._]*)(?:, entry (\d+))?`)

// validateData adds the place in the configuration to what package data finds wrong with o.
func (c *Config) validateData(o data.Options) error {
	err := o.Validate()
	if err == nil {
		return nil
	}
	subject := dataSubject.FindStringSubmatch(err.Error())
	place := c.source
	if s, given := c.given[subject[1]]; given {
		place = s.place
	}
	entries := map[string][]Corpus{"data.train": c.Data.Train, "data.dev": orZero(c.Data.Dev), "data.test": c.Data.Test}[subject[1]]
	if number, _ := strconv.Atoi(subject[2]); number >= 1 && number <= len(entries) {
		place = entries[number-1].Place
	} else if subject[1] == "data.monolingual" && number >= 1 {
		place = c.Data.Monolingual[number-1].Place
	}
	return fmt.Errorf("%s: %w", place, err)
}
