package config

import (
	"slices"

	"github.com/tolk-mt/tolk/data"
)

// Data is the section "data".
type Data struct {
	Root              string        `key:"root" default:"." is:"path free" doc:"The folder or URL that paths start from, itself relative to the configuration file."`
	Train             []Corpus      `key:"train" doc:"Training corpora. The only required key."`
	Dev               *[]Corpus     `key:"dev" default:"auto" doc:"Sets that choose the best model. A trained direction without one gets one held out of its corpora; [] asks for none."`
	Test              []Corpus      `key:"test" default:"[]" doc:"Sets that are scored once, at the end."`
	Monolingual       []Monolingual `key:"monolingual" default:"[]" doc:"Text in one language, for backtranslation.rounds and train.denoising."`
	Checksums         []Checksum    `key:"checksums" default:"[]" is:"free" doc:"What each download must hash to."`
	MaxLength         *int          `key:"max_length" default:"auto" range:"[1,4096]" doc:"Training pairs with more subwords on a side are dropped."`
	MaxRatio          *float64      `key:"max_ratio" default:"auto" range:"[1,)" doc:"Training pairs with one side this many times longer than the other predicts are dropped."`
	DropDuplicates    bool          `key:"drop_duplicates" default:"true" doc:"Drop the repeats of a pair within a corpus. Another translation of the same source is kept."`
	DropUntranslated  bool          `key:"drop_untranslated" default:"false" doc:"Drop training pairs whose target is a copy of the source."`
	DropWrongLanguage bool          `key:"drop_wrong_language" default:"false" doc:"Drop training pairs with a side in another language."`
	MinAlignment      *float64      `key:"min_alignment" range:"[-1,10]" doc:"Drop training pairs whose words predict each other less than this; try 0."`
	Sampling          Sampling      `key:"sampling" doc:"The mix of corpora and directions; by default in proportion to size."`
}

// Corpus is an entry of data.train, data.dev or data.test.
type Corpus struct {
	Name       string      `key:"name" doc:"What reports call it; by default its file's name."`
	Languages  []string    `key:"languages" doc:"Two or more language codes."`
	Path       string      `key:"path" or:"paths holdout" is:"path free" doc:"One file with all its languages, or with {lang} one for each. It may be compressed, inside an archive, or a pattern."`
	Paths      []string    `key:"paths" or:"path holdout" is:"path free" doc:"One file for each language, in their order."`
	Columns    []string    `key:"columns" doc:"Where each language is in its file: a header's or field's name, or a column's number from 1."`
	Format     string      `key:"format" doc:"How its files are read; by default their names decide."`
	MaxLines   *int        `key:"max_lines" range:"[1,)" doc:"Use only this many lines from the start."`
	Directions []direction `key:"directions" doc:"The only directions that it serves."`
	Weight     *float64    `key:"weight" range:"(0,)" doc:"Train only: its part in the batches, whatever its size."`
	Corpus     string      `key:"corpus" doc:"Dev and test only: the name of the training corpus to hold lines out of."`
	Holdout    *int        `key:"holdout" or:"path paths" range:"[1,)" doc:"Dev and test only: how many lines to hold out, in place of files."`

	Place string // where the entry was given
}

// Monolingual is an entry of data.monolingual.
type Monolingual struct {
	Name      string `key:"name" doc:"What reports call it; by default its file's name."`
	Language  string `key:"language" doc:"Its language code."`
	Path      string `key:"path" is:"path free" doc:"Its file."`
	Column    string `key:"column" doc:"Where its text is in a file with more: a header's or field's name, or a column's number from 1."`
	Format    string `key:"format" doc:"How the file is read; by default its name decides."`
	MaxLines  *int   `key:"max_lines" range:"[1,)" doc:"Use only this many lines from the start of the file."`
	SkipLines *int   `key:"skip_lines" range:"[0,)" doc:"Leave out this many lines before those."`

	Place string // where the entry was given
}

// Checksum is an entry of data.checksums.
type Checksum struct {
	Path   string `key:"path" doc:"A corpus's path with {lang} filled in, or that of its archive."`
	SHA256 string `key:"sha256" doc:"64 hexadecimal digits."`
}

// Sampling is the section "data.sampling".
type Sampling struct {
	Alpha        *float64 `key:"alpha" or:"temperature unimax_epochs" range:"[0,)" doc:"Draw in proportion to size to this power; 0 is uniform."`
	Temperature  *float64 `key:"temperature" or:"alpha unimax_epochs" range:"(0,)" doc:"The same as 1/alpha."`
	UniMaxEpochs *float64 `key:"unimax_epochs" or:"alpha temperature" range:"(0,)" doc:"Draw evenly, with at most this many passes over any corpus."`
}

func (c *Config) dataOptions() data.Options {
	d := c.Data
	o := data.Options{
		Root:          d.Root,
		Train:         corpora(d.Train),
		Test:          corpora(d.Test),
		Directions:    parseDirections(c.Directions),
		AllDirections: slices.Contains(c.Directions, all),
		Sampling: data.Sampling{
			Alpha: d.Sampling.Alpha, Temperature: orZero(d.Sampling.Temperature), UniMaxEpochs: orZero(d.Sampling.UniMaxEpochs),
		},
		Text: c.textRules(),
		BPE:  data.BPEOptions{Size: orZero(c.BPE.Size), Merges: orZero(c.BPE.Merges), From: c.BPE.From},
		Filter: data.Filter{
			MaxLength: *d.MaxLength, MaxRatio: *d.MaxRatio, KeepDuplicates: !d.DropDuplicates,
			DropCopies: d.DropUntranslated, DropWrongLanguage: d.DropWrongLanguage, MinAlignment: d.MinAlignment,
		},
		Seed: c.Seed,
	}
	if d.Dev != nil {
		o.Dev = corpora(*d.Dev)
	}
	for _, m := range d.Monolingual {
		o.Monolingual = append(o.Monolingual, data.Monolingual{
			Name: m.Name, Language: m.Language, Path: m.Path, Column: m.Column, Format: m.Format,
			MaxLines: orZero(m.MaxLines), SkipLines: orZero(m.SkipLines),
		})
	}
	c.addMonolingualUses(&o)
	for _, sum := range d.Checksums {
		o.Checksums = append(o.Checksums, data.Checksum{Path: sum.Path, SHA256: sum.SHA256})
	}
	return o
}

// corpora never returns nil, which for dev sets would mean to hold one out.
func corpora(entries []Corpus) []data.Corpus {
	list := make([]data.Corpus, len(entries))
	for i, e := range entries {
		list[i] = data.Corpus{
			Name: e.Name, Languages: e.Languages, Path: e.Path, Paths: e.Paths, Directions: parseDirections(e.Directions),
			Columns: e.Columns, Format: e.Format, MaxLines: orZero(e.MaxLines), Weight: orZero(e.Weight), Corpus: e.Corpus, Holdout: orZero(e.Holdout),
		}
	}
	return list
}
