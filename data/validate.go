package data

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/tolk-mt/tolk/data/internal/lists"
	"github.com/tolk-mt/tolk/data/read"
	"github.com/tolk-mt/tolk/internal/parallel"
)

// OptionError is a mistake in the option that has this key in a configuration.
type OptionError struct {
	Key string
	// Entry counts from 1 in a list. It is zero for the key as a whole.
	Entry int
	// Err has the whole message, which names the key.
	Err error
}

func (e *OptionError) Error() string { return e.Err.Error() }

func (e *OptionError) Unwrap() error { return e.Err }

func optionErrorf(key, format string, args ...any) error {
	return &OptionError{Key: key, Err: fmt.Errorf("%s: %w", key, fmt.Errorf(format, args...))}
}

func entryError(role string, entry int, err error) error {
	return &OptionError{"data." + role, entry, fmt.Errorf("data.%s, entry %d: %w", role, entry, err)}
}

// Validate finds the mistakes in o that show without opening a file. [Prepare] calls it too.
// A mistake in one key is an [*OptionError].
func (o Options) Validate() error {
	_, err := newLayout(o)
	return err
}

// checkSettings checks all but the corpora and directions.
func (o Options) checkSettings() error {
	if err := parallel.CheckThreads(o.Threads); err != nil {
		return err
	}
	if _, err := o.Text.Compile(); err != nil {
		return optionErrorf("text", "%w", err)
	}
	return cmp.Or(
		checkChecksums(o.Checksums), o.Pinned.check(), o.checkMixing(), o.BPE.check(), o.checkShares(),
		checkFilter(o.Filter))
}

func checkChecksums(checksums []Checksum) error {
	for _, c := range checksums {
		sum, err := hex.DecodeString(c.SHA256)
		if err != nil || len(sum) != sha256.Size {
			return optionErrorf("data.checksums", "the sha256 of %s must be 64 hexadecimal digits", read.RedactURL(c.Path))
		}
	}
	return nil
}

func (o Options) checkMixing() error {
	s := o.Sampling
	weighted := slices.ContainsFunc(o.Train, func(c Corpus) bool { return c.Weight != 0 })
	switch {
	case len(o.Train) == 0:
		err := errors.New(`data.train lists no corpus; add one like {languages: [en, de], path: "train.{lang}"}`)
		return &OptionError{Key: "data.train", Err: err}
	case several(s.Alpha != nil, s.Temperature != 0, s.UniMaxEpochs != 0, weighted):
		return optionErrorf("data.sampling", "give only one of alpha, temperature, unimax_epochs and the corpora's weights")
	case s.Alpha != nil && !isAmount(*s.Alpha), !isAmount(s.Temperature), !isAmount(s.UniMaxEpochs):
		return optionErrorf("data.sampling", "alpha, temperature and unimax_epochs must be finite and not negative")
	}
	return nil
}

func (o BPEOptions) check() error {
	switch {
	case several(o.Size != 0, o.Merges != 0, o.From != ""):
		return optionErrorf("bpe", "give only one of size, merges and from")
	case o.Size < 0, o.Merges < 0:
		return optionErrorf("bpe", "size and merges must be positive")
	}
	return nil
}

// checkShares checks those of the text that is not real pairs.
func (o Options) checkShares() error {
	if !isAmount(o.Denoising) || o.Denoising >= 1 {
		return optionErrorf("train.denoising", "the share must be at least 0 and below 1")
	}
	if b := o.Backtranslation; b != nil && (!isAmount(b.Ratio) || b.Ratio == 0) {
		return optionErrorf("backtranslation.ratio", "it must be a positive number")
	}
	return nil
}

func checkFilter(f Filter) error {
	f = f.WithDefaults()
	switch {
	case f.MinAlignment != nil && !isAmount(math.Abs(*f.MinAlignment)):
		return optionErrorf("data.min_alignment", "it must be a finite number")
	case f.MaxLength < 0:
		return errors.New("the length limit for training pairs must be positive")
	case f.MaxRatio < 1 || !isAmount(f.MaxRatio):
		return errors.New("the limit on the length ratio must be finite and at least 1")
	}
	return nil
}

// isAmount reports whether x is finite and not negative.
func isAmount(x float64) bool { return x >= 0 && !math.IsInf(x, 0) }

// several reports whether more than one condition holds.
func several(conditions ...bool) bool {
	return lists.Count(conditions, func(holds bool) bool { return holds }) > 1
}

func (c Corpus) check(role string) error {
	namesFiles := c.Path != "" || len(c.Paths) > 0 || len(c.Languages) > 0
	readsFiles := c.MaxLines > 0 || c.Format != "" || len(c.Columns) > 0
	switch {
	case strings.ContainsAny(c.Name, `/\`) || strings.ContainsFunc(c.Name, unicode.IsControl):
		return fmt.Errorf("the name %q cannot be part of a file's name; leave out slashes and control characters", c.Name)
	case c.Weight != 0 && role != roleTrain:
		return errors.New("only a training corpus has a weight; remove it")
	case !isAmount(c.Weight):
		return errors.New("the weight must be a positive number")
	case c.Format != "" && !slices.Contains(read.Formats(), c.Format):
		return fmt.Errorf("unknown format %q; choose one of %s", c.Format, strings.Join(read.Formats(), ", "))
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
	case namesFiles || readsFiles:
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
	const oneForEach = "there are %d languages and %d %ss; give one %[3]s for each language, in order"
	languages := len(c.Languages)
	switch {
	case languages < 2:
		return errors.New("list two or more languages, like languages: [en, de]")
	case (c.Path == "") == (len(c.Paths) == 0):
		return errors.New(`give either a path like "train.{lang}" or paths with one file for each language`)
	case c.Path == "" && len(c.Paths) != languages:
		return fmt.Errorf(oneForEach, languages, len(c.Paths), "path")
	case len(c.Columns) > 0 && len(c.Columns) != languages:
		return fmt.Errorf(oneForEach, languages, len(c.Columns), "column")
	case c.isOneFile() && len(lists.Distinct(c.Columns)) < len(c.Columns):
		return errors.New("a column is listed twice; give each language its own")
	}
	if foreign := lists.Without(c.Directions, allDirections(c.Languages)); len(foreign) > 0 {
		return fmt.Errorf("the direction %s is not between two of its languages (%s)",
			foreign[0], strings.Join(c.Languages, ", "))
	}
	return nil
}
