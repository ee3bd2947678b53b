package experiment

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-viper/mapstructure/v2"
	"go.yaml.in/yaml/v3"

	"github.com/tolk-mt/tolk/configs"
	"github.com/tolk-mt/tolk/internal/schema"
	"github.com/tolk-mt/tolk/lang"
	"github.com/tolk-mt/tolk/run"
	"github.com/tolk-mt/tolk/run/config"
)

// maxRuns bounds variants times seeds.
const maxRuns = 1000

// loader turns an experiment's file into the options of its runs.
type loader struct {
	file
	source, folder string
	reader         *schema.Reader
	flags          schema.Layer // of --set, which change the base
	base           config.Draft
}

// Load reads an experiment's file or recipe. Each "key=value" of overrides changes its base,
// or its seeds. Its folder is runs/NAME if folder is empty.
func Load(source string, overrides []string, folder string) (Options, error) {
	o := Options{Folder: cmp.Or(folder, config.DefaultFolder(source))}
	l := &loader{source: source, reader: schema.NewReader(source)}
	if err := l.read(overrides); err != nil {
		return o, err
	}
	if err := l.readBase(); err != nil {
		return o, err
	}
	for _, entry := range l.Variants {
		if err := l.addVariant(&o, entry); err != nil {
			return o, err
		}
	}
	for _, entry := range l.Rows {
		given := Row{Name: entry.Name, Variants: entry.Variants, Route: lang.Route(entry.Route), Pivot: entry.Pivot}
		if err := o.AddRow(given); err != nil {
			return o, entry.Place.Errorf("rows", "rows: %w", err)
		}
	}
	return o, nil
}

func (l *loader) read(overrides []string) error {
	document, err := config.ReadDocument(l.source)
	if err != nil {
		return err
	}
	if !document.IsExperiment() {
		const layout = "%s has no base and no variants, so it is no experiment; for one run, use: tolk train %[1]s"
		return fmt.Errorf(layout, l.source)
	}
	l.folder = document.Folder

	given := schema.Layer{}
	if err := l.reader.Read(keys.Top(), document.Root, given); err != nil {
		return err
	}
	seeds, err := l.readFlags(overrides)
	if err != nil {
		return err
	}
	given.Overlay(seeds)
	if err := l.decode(given); err != nil {
		return err
	}
	return l.check(given)
}

// readFlags keeps the flags that change the base, and returns those that change the seeds.
func (l *loader) readFlags(overrides []string) (seeds schema.Layer, err error) {
	var ofSeeds, ofBase []string
	for _, override := range overrides {
		if strings.HasPrefix(override, "seeds=") {
			ofSeeds = append(ofSeeds, override)
		} else {
			ofBase = append(ofBase, override)
		}
	}
	seeds, err = keys.ReadFlags(ofSeeds)
	if err != nil {
		return nil, err
	}
	l.flags, err = config.Schema().ReadFlags(ofBase)
	return seeds, err
}

func (l *loader) decode(given schema.Layer) error {
	values := map[string]any{}
	for path, setting := range given {
		values[path] = setting.Value
	}
	decoder, err := mapstructure.NewDecoder(&mapstructure.DecoderConfig{TagName: "key", Result: &l.file})
	if err != nil {
		return err
	}
	return decoder.Decode(values)
}

func (l *loader) check(given schema.Layer) error {
	whole := schema.Place{Source: l.source}
	seeds, listsSeeds := given["seeds"]
	distinctSeeds := len(slices.Compact(slices.Sorted(slices.Values(l.Seeds))))
	switch {
	case l.Base == nil:
		return whole.Errorf("base", "there is no base; give a run's keys under it, or the name of its file or recipe")
	case len(l.Variants) == 0:
		place := cmp.Or(given["variants"].Place, whole)
		return place.Errorf("variants", "there are no variants; list some like {name: wide, set: {model.width: 256}}")
	case listsSeeds && (distinctSeeds == 0 || distinctSeeds < len(l.Seeds)):
		return seeds.Place.Errorf("seeds", "seeds must list one or more different numbers, such as [1, 2, 3]")
	case listsSeeds && l.flags.GivesAny("seed"):
		flag := schema.Place{Source: "--set seed"}
		return flag.Errorf("seed", "this experiment lists its seeds; change them with --set 'seeds=[1, 2, 3]'")
	case len(l.Variants)*max(1, len(l.Seeds)) > maxRuns:
		return whole.Errorf("variants", "there are more than %d runs; list fewer variants or seeds", maxRuns)
	}
	return nil
}

// readBase reads the keys under base, or else the file beside the experiment's, or the recipe, that it names.
func (l *loader) readBase() error {
	l.base = config.Draft{Source: l.source, Folder: l.folder, Given: schema.Layer{}}
	if l.Base.Kind != yaml.ScalarNode {
		return l.reader.Read(config.Schema().Top(), l.Base, l.base.Given)
	}
	named, err := config.ReadDraft(l.baseSource(), nil)
	if err != nil {
		return l.reader.Place(l.Base).Errorf("base", "base: %w", err)
	}
	l.base.Folder, l.base.Given = named.Folder, named.Given
	return nil
}

func (l *loader) baseSource() string {
	name := l.Base.Value
	path := l.locate(name)
	info, err := os.Stat(path)
	isFile := err == nil && !info.IsDir()
	if !isFile && slices.Contains(configs.Names(), name) {
		return name
	}
	return path
}

// locate returns a path that the experiment's file gave.
func (l *loader) locate(path string) string {
	path, _ = schema.ExpandHome(path) // without a home folder, the file is reported as missing
	if config.Schema().IsLocated(path) {
		return path
	}
	return filepath.Join(l.folder, path)
}

func (l *loader) addVariant(o *Options, entry variantEntry) error {
	draft, err := l.draftOf(entry)
	if err != nil {
		return err
	}
	for _, path := range slices.Sorted(maps.Keys(l.flags)) {
		if draft.Given[path].Place != l.flags[path].Place {
			notice := fmt.Sprintf("--set %s does not reach the variant %s, which sets its own", path, entry.Name)
			o.Notices = append(o.Notices, notice)
		}
	}
	c, err := draft.Build()
	if err != nil {
		return err
	}

	seeds := l.Seeds
	if seeds == nil {
		seeds = []uint64{c.Seed}
	}
	if _, err := c.Options(); err != nil { // with its own place in the file
		return err
	}
	v := Variant{Name: entry.Name}
	for _, seed := range seeds {
		v.Runs = append(v.Runs, run.New(c.WithSeed(seed)))
	}
	if err := c.RequireTests(); err != nil {
		return err
	}
	if err := o.AddVariant(v); err != nil {
		return entry.Place.Errorf("variants", "variants: %w", err)
	}
	return nil
}

// draftOf lays the flags over the base, and a variant's changes over both.
func (l *loader) draftOf(entry variantEntry) (config.Draft, error) {
	changes, err := l.readChanges(entry.Set)
	if err != nil {
		return config.Draft{}, err
	}
	if seed, given := changes["seed"]; given {
		return config.Draft{}, seed.Place.Errorf("seed", "a variant cannot set the seed; list it under seeds")
	}
	root, given := changes["data.root"].Value.(string)
	if given && !config.Schema().IsLocated(root) { // the base may lie elsewhere
		root, err = filepath.Abs(l.locate(root))
		if err != nil {
			return config.Draft{}, err
		}
		changes.Replace("data.root", root)
	}
	return l.base.With(l.flags).With(changes), nil
}

// readChanges reads a variant's set: keys, dotted or nested, with values; or a list of "key=value".
func (l *loader) readChanges(set *yaml.Node) (schema.Layer, error) {
	switch {
	case set == nil:
		return nil, nil
	case set.Kind == yaml.MappingNode:
		return l.readChangedKeys(set)
	case set.Kind == yaml.SequenceNode:
		return l.readAssignments(set)
	}
	return nil, l.wrongSet(set, schema.Describe(set))
}

func (l *loader) readChangedKeys(set *yaml.Node) (schema.Layer, error) {
	changes := schema.Layer{}
	for pair := range slices.Chunk(set.Content, 2) {
		name, value := pair[0], pair[1]
		k, err := config.Schema().Find(name.Value)
		if err != nil {
			return nil, &config.Error{Place: l.reader.Place(name), Key: k.Path, Err: err}
		}
		if err := l.reader.Read(k, value, changes); err != nil {
			return nil, err
		}
	}
	return changes, nil
}

func (l *loader) readAssignments(set *yaml.Node) (schema.Layer, error) {
	changes := schema.Layer{}
	for _, element := range set.Content {
		element = schema.Resolve(element)
		if element.Kind != yaml.ScalarNode {
			return nil, l.wrongSet(element, "a list of them")
		}
		settings, err := config.Schema().ReadAssignment(element.Value, l.reader.Place(element))
		if err != nil {
			return nil, err
		}
		changes.Overlay(settings)
	}
	return changes, nil
}

func (l *loader) wrongSet(node *yaml.Node, found string) error {
	const layout = "set takes keys with values, such as {model.dropout: 0.3}, but found %s"
	return l.reader.Place(node).Errorf("variants.set", layout, found)
}
