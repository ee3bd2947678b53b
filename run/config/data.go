package config

import (
	"slices"

	"github.com/tolk-mt/tolk/data"
)

// Data is the section "data".
type Data struct {
	Root              string        `key:"root" default:"." is:"path free"`
	Train             []Corpus      `key:"train"`
	Dev               *[]Corpus     `key:"dev" default:"auto"`
	Test              []Corpus      `key:"test" default:"[]"`
	Monolingual       []Monolingual `key:"monolingual" default:"[]"`
	Checksums         []Checksum    `key:"checksums" default:"[]" is:"free"`
	MaxLength         *int          `key:"max_length" default:"auto" range:"[1,4096]"`
	MaxRatio          *float64      `key:"max_ratio" default:"auto" range:"[1,)"`
	DropDuplicates    bool          `key:"drop_duplicates" default:"true"`
	DropUntranslated  bool          `key:"drop_untranslated" default:"false"`
	DropWrongLanguage bool          `key:"drop_wrong_language" default:"false"`
	MinAlignment      *float64      `key:"min_alignment" range:"[-1,10]"`
	Sampling          Sampling      `key:"sampling"`
}

// Corpus is an entry of data.train, data.dev or data.test.
type Corpus struct {
	Name       string      `key:"name"`
	Languages  []string    `key:"languages"`
	Path       string      `key:"path" or:"paths holdout" is:"path free"`
	Paths      []string    `key:"paths" or:"path holdout" is:"path free"`
	Columns    []string    `key:"columns"`
	Format     string      `key:"format"`
	MaxLines   *int        `key:"max_lines" range:"[1,)"`
	Directions []direction `key:"directions"`
	Weight     *float64    `key:"weight" range:"(0,)"`
	Corpus     string      `key:"corpus"`
	Holdout    *int        `key:"holdout" or:"path paths" range:"[1,)"`
}

// Monolingual is an entry of data.monolingual.
type Monolingual struct {
	Name      string `key:"name"`
	Language  string `key:"language"`
	Path      string `key:"path" is:"path free"`
	Column    string `key:"column"`
	Format    string `key:"format"`
	MaxLines  *int   `key:"max_lines" range:"[1,)"`
	SkipLines *int   `key:"skip_lines" range:"[0,)"`
}

// Checksum is an entry of data.checksums.
type Checksum struct {
	Path   string `key:"path"`
	SHA256 string `key:"sha256"`
}

// Sampling is the section "data.sampling".
type Sampling struct {
	Alpha        *float64 `key:"alpha" or:"temperature unimax_epochs" range:"[0,)"`
	Temperature  *float64 `key:"temperature" or:"alpha unimax_epochs" range:"(0,)"`
	UniMaxEpochs *float64 `key:"unimax_epochs" or:"alpha temperature" range:"(0,)"`
}

func (c *Config) dataOptions() data.Options {
	d := c.Data
	o := data.Options{
		Root:            d.Root,
		Train:           corpora(d.Train),
		Test:            corpora(d.Test),
		Directions:      parseDirections(c.Directions),
		AllDirections:   slices.Contains(c.Directions, all),
		Sampling:        d.Sampling.options(),
		Filter:          d.filter(),
		Text:            c.Text.rules(),
		BPE:             data.BPEOptions{Size: orZero(c.BPE.Size), Merges: orZero(c.BPE.Merges), From: c.BPE.From},
		Denoising:       c.Train.Denoising,
		Noise:           data.Noise(c.Noise),
		Backtranslation: c.Backtranslation.dataOptions(),
		Seed:            c.Seed,
		Seen:            c.seen,
	}
	if d.Dev != nil {
		o.Dev = corpora(*d.Dev)
	}
	for _, text := range d.Monolingual {
		o.Monolingual = append(o.Monolingual, text.options())
	}
	for _, sum := range d.Checksums {
		o.Checksums = append(o.Checksums, data.Checksum{Path: sum.Path, SHA256: sum.SHA256})
	}
	return o
}

func (d Data) filter() data.Filter {
	return data.Filter{
		MaxLength:         *d.MaxLength,
		MaxRatio:          *d.MaxRatio,
		KeepDuplicates:    !d.DropDuplicates,
		DropCopies:        d.DropUntranslated,
		DropWrongLanguage: d.DropWrongLanguage,
		MinAlignment:      d.MinAlignment,
	}
}

func (s Sampling) options() data.Sampling {
	return data.Sampling{Alpha: s.Alpha, Temperature: orZero(s.Temperature), UniMaxEpochs: orZero(s.UniMaxEpochs)}
}

func (m Monolingual) options() data.Monolingual {
	return data.Monolingual{
		Name:      m.Name,
		Language:  m.Language,
		Path:      m.Path,
		Column:    m.Column,
		Format:    m.Format,
		MaxLines:  orZero(m.MaxLines),
		SkipLines: orZero(m.SkipLines),
	}
}

// corpora never returns nil, which for dev sets would mean to hold one out.
func corpora(entries []Corpus) []data.Corpus {
	list := make([]data.Corpus, len(entries))
	for i, e := range entries {
		list[i] = data.Corpus{
			Name:       e.Name,
			Languages:  e.Languages,
			Path:       e.Path,
			Paths:      e.Paths,
			Directions: parseDirections(e.Directions),
			Columns:    e.Columns,
			Format:     e.Format,
			MaxLines:   orZero(e.MaxLines),
			Weight:     orZero(e.Weight),
			Corpus:     e.Corpus,
			Holdout:    orZero(e.Holdout),
		}
	}
	return list
}
