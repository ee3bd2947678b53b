package data

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/tolk-mt/tolk/internal/parallel"
)

const languagePlaceholder = "{lang}"

// Validate finds the mistakes in o that show without opening a file. [Prepare] calls it too.
func (o Options) Validate() error {
	_, err := newPlan(o)
	return err
}

// checkSettings checks all but the corpora and directions.
func (o Options) checkSettings() error {
	if err := parallel.CheckThreads(o.Threads); err != nil {
		return err
	}
	if _, err := o.Text.Compile(); err != nil {
		return fmt.Errorf("text: %w", err)
	}
	for _, c := range o.Checksums {
		if sum, err := hex.DecodeString(c.SHA256); err != nil || len(sum) != sha256.Size {
			return fmt.Errorf("data.checksums: the sha256 of %s must be 64 hexadecimal digits", RedactURL(c.Path))
		}
	}
	if v := o.version(); v < firstVersion || v > Version {
		return fmt.Errorf("the rules for data are version %d, and this tolk knows up to %d; upgrade tolk", v, Version)
	}
	for _, set := range o.Pinned.HeldOut {
		if err := set.check(); err != nil {
			return err
		}
	}
	s := o.Sampling
	weighted := slices.ContainsFunc(o.Train, func(c Corpus) bool { return c.Weight != 0 })
	switch {
	case len(o.Train) == 0:
		return errors.New(`data.train lists no corpus; add one like {languages: [en, de], path: "train.{lang}"}`)
	case countTrue(s.Alpha != nil, s.Temperature != 0, s.UniMaxEpochs != 0, weighted) > 1:
		return errors.New("data.sampling: give only one of alpha, temperature, unimax_epochs and the corpora's weights")
	case s.Alpha != nil && !isAmount(*s.Alpha), !isAmount(s.Temperature), !isAmount(s.UniMaxEpochs):
		return errors.New("data.sampling: alpha, temperature and unimax_epochs must be finite and not negative")
	case countTrue(o.BPE.Size != 0, o.BPE.Merges != 0, o.BPE.From != "") > 1:
		return errors.New("bpe: give only one of size, merges and from")
	case o.BPE.Size < 0, o.BPE.Merges < 0:
		return errors.New("bpe: size and merges must be positive")
	case !(o.Denoising >= 0 && o.Denoising < 1):
		return errors.New("train.denoising: the share must be at least 0 and below 1")
	case o.Backtranslation != nil && !(isAmount(o.Backtranslation.Ratio) && o.Backtranslation.Ratio > 0):
		return errors.New("backtranslation.ratio: it must be a positive number")
	case o.Filter.MinAlignment != nil && !isAmount(math.Abs(*o.Filter.MinAlignment)):
		return errors.New("data.min_alignment: it must be a finite number")
	case o.Filter.MaxLength < 0:
		return errors.New("the length limit for training pairs must be positive")
	case o.Filter.MaxRatio != 0 && (o.Filter.MaxRatio < 1 || !isAmount(o.Filter.MaxRatio)):
		return errors.New("the limit on the length ratio must be finite and at least 1")
	}
	return nil
}

func isAmount(x float64) bool { return x >= 0 && !math.IsInf(x, 0) }

func countTrue(conditions ...bool) int {
	return len(slices.DeleteFunc(conditions, func(holds bool) bool { return !holds }))
}

func (c Corpus) isHoldout() bool { return c.Corpus != "" || c.Holdout != 0 }

func (c Corpus) check(role string) error {
	switch {
	case strings.ContainsAny(c.Name, `/\`) || strings.ContainsFunc(c.Name, unicode.IsControl):
		return fmt.Errorf("the name %q cannot be part of a file's name; leave out slashes and control characters", c.Name)
	case c.Weight != 0 && role != roleTrain:
		return errors.New("only a training corpus has a weight; remove it")
	case !isAmount(c.Weight):
		return errors.New("the weight must be a positive number")
	case c.Format != "" && !slices.Contains(Formats(), c.Format):
		return fmt.Errorf("unknown format %q; choose one of %s", c.Format, strings.Join(Formats(), ", "))
	case c.MaxLines < 0:
		return errors.New("max_lines must be positive")
	case role == roleMonolingual:
		return c.checkMonolingual()
	case !c.isHoldout():
		return c.checkFiles()
	case role == roleTrain:
		return errors.New("corpus and holdout belong under data.dev or data.test")
	case c.Holdout <= 0:
		return errors.New("say how many lines to hold out, like holdout: 500")
	case c.Path != "" || len(c.Paths) > 0 || len(c.Languages) > 0 || c.MaxLines > 0 || c.Format != "" || len(c.Columns) > 0:
		return errors.New("a held-out set takes its files and languages from its corpus; remove them here")
	}
	return nil
}

func (c Corpus) checkFiles() error {
	for i, code := range c.Languages {
		if code == "" || strings.ContainsAny(code, `<>/\,`) || strings.ContainsFunc(code, unicode.IsSpace) {
			return fmt.Errorf("%q is not a language code; write languages like [en, pt-BR]", code)
		}
		if slices.Index(c.Languages, code) < i {
			return fmt.Errorf("the language %s is listed twice; give each side its own code", code)
		}
	}
	switch {
	case len(c.Languages) < 2:
		return errors.New("list two or more languages, like languages: [en, de]")
	case (c.Path == "") == (len(c.Paths) == 0):
		return errors.New(`give either a path like "train.{lang}" or paths with one file for each language`)
	case c.Path == "" && len(c.Paths) != len(c.Languages):
		return fmt.Errorf("there are %d languages and %d paths; give one path for each language, in order", len(c.Languages), len(c.Paths))
	case len(c.Columns) > 0 && len(c.Columns) != len(c.Languages):
		return fmt.Errorf("there are %d languages and %d columns; give one column for each language, in order", len(c.Languages), len(c.Columns))
	case c.isOneFile() && len(distinct(c.Columns)) < len(c.Columns):
		return errors.New("a column is listed twice; give each language its own")
	}
	if foreign := without(c.Directions, allDirections(c.Languages)); len(foreign) > 0 {
		return fmt.Errorf("the direction %s is not between two of its languages (%s)", foreign[0], strings.Join(c.Languages, ", "))
	}
	return nil
}
