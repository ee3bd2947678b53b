package config

import (
	"fmt"
	"maps"
	"path/filepath"

	"github.com/go-viper/mapstructure/v2"
	"github.com/spf13/viper"

	"github.com/tolk-mt/tolk/internal/schema"
)

// Load reads a file, or else the shipped recipe of that name, and applies each "key=value" of overrides.
func Load(source string, overrides []string) (*Config, error) {
	draft, err := ReadDraft(source, overrides)
	if err != nil {
		return nil, err
	}
	return draft.Build()
}

// Draft is what the user said of a run: each value is checked, but no default is filled in.
type Draft struct {
	// Source is what errors call the file, and Folder where its relative paths start.
	Source, Folder string
	Given          schema.Layer
}

// ReadDraft is the first half of [Load], for a caller that has more to change.
func ReadDraft(source string, overrides []string) (Draft, error) {
	document, err := ReadDocument(source)
	if err != nil {
		return Draft{}, err
	}
	if document.IsExperiment() {
		const layout = "%s describes an experiment, not one run; start it with: tolk experiment %[1]s"
		return Draft{}, fmt.Errorf(layout, source)
	}
	draft := Draft{Source: source, Folder: document.Folder, Given: schema.Layer{}}
	if err := schema.NewReader(source).Read(keys.Top(), document.Root, draft.Given); err != nil {
		return Draft{}, err
	}
	flags, err := keys.ReadFlags(overrides)
	return draft.With(flags), err
}

// With returns a copy of the draft with some changes.
func (d Draft) With(changes schema.Layer) Draft {
	d.Given = maps.Clone(d.Given)
	d.Given.Override(changes)
	return d
}

// Build is the second half of [Load]: it fills in the defaults, and checks the values against each other.
func (d Draft) Build() (*Config, error) { return d.build(nil) }

func (d Draft) build(chosen schema.Layer) (*Config, error) {
	c, err := d.decode(chosen)
	if err != nil {
		return nil, err
	}
	if err := c.fill(); err != nil {
		return nil, err
	}
	if err := c.validate(); err != nil {
		return nil, err
	}
	return c, nil
}

// decode returns the fields that the defaults, the draft and the chosen settings give.
func (d Draft) decode(chosen schema.Layer) (*Config, error) {
	c := &Config{draft: d, chosen: chosen}
	v := viper.New()
	for k := range keys.Leaves(c) {
		if k.Default() == "" || c.givesAny(k.Alternatives()...) {
			continue
		}
		setting, err := readValue(k.Path, k.Default(), "the defaults")
		if err != nil {
			return nil, err
		}
		v.SetDefault(k.Path, setting.Value)
	}
	for _, layer := range []schema.Layer{d.Given, chosen} {
		for path, setting := range layer {
			v.Set(path, setting.Value)
		}
	}
	err := v.Unmarshal(c, func(decoder *mapstructure.DecoderConfig) { decoder.TagName = "key" })
	if err != nil {
		return nil, c.blame(err)
	}
	return c, c.anchor()
}

// readValue checks the YAML of one key's value, which comes from some source other than the user.
func readValue(path, text, source string) (schema.Setting, error) {
	layer, err := keys.ReadAssignment(path+"="+text, Place{Source: source})
	return layer[path], err
}

func (c *Config) givesAny(paths ...string) bool { return c.draft.Given.GivesAny(paths...) }

// anchor makes the root and the paths of models absolute, so that the copy in the run folder means the same.
func (c *Config) anchor() error {
	folder := c.draft.Folder
	if err := makeAbsolute(&c.Data.Root, folder); err != nil {
		return err
	}
	if filepath.IsAbs(c.Data.Root) {
		folder = c.Data.Root
	}
	for _, path := range []*string{&c.BPE.From, &c.Model.From, &c.Backtranslation.Model} {
		if *path == "" {
			continue
		}
		if err := makeAbsolute(path, folder); err != nil {
			return err
		}
	}
	return nil
}

func makeAbsolute(path *string, folder string) (err error) {
	if !isLocated(*path) {
		*path, err = filepath.Abs(filepath.Join(folder, *path))
	}
	return err
}

// DefaultFolder returns the folder that the run has unless it is given another.
func (c *Config) DefaultFolder() string { return DefaultFolder(c.draft.Source) }

// WithSeed returns the configuration with another seed.
func (c *Config) WithSeed(seed uint64) *Config {
	seeded := *c
	seeded.Seed = seed
	seeded.draft = c.draft.With(schema.Layer{"seed": {Key: keyAt("seed"), Value: seed}})
	return &seeded
}
