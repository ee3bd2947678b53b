package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/go-viper/mapstructure/v2"
	"go.yaml.in/yaml/v3"

	"github.com/tolk-mt/tolk/configs"
	"github.com/tolk-mt/tolk/experiment"
	"github.com/tolk-mt/tolk/lang"
)

// maxRuns bounds variants times seeds.
const maxRuns = 1000

// experimentFile is the YAML of an experiment. Its nodes are read against [Config] afterwards.
type experimentFile struct {
	Base     *yaml.Node `key:"base" doc:"The configuration that all variants share: a run's keys, or the name of its file or recipe."`
	Seeds    []uint64   `key:"seeds" range:"[0,)" doc:"Each variant is trained with each. By default the base's seed."`
	Variants []variant  `key:"variants" doc:"The configurations to compare."`
	Rows     []row      `key:"rows" doc:"The rows of the comparison; by default one for each variant and route."`
}

type variant struct {
	Name  string     `key:"name" doc:"Its name, which is also that of its folder."`
	Set   *yaml.Node `key:"set" doc:"What it changes in the base: keys, dotted or nested, with values; or a list of key=value."`
	Place string
}

type row struct {
	Name     string   `key:"name" doc:"What the comparison calls it; by default the names of its variants."`
	Variants []string `key:"variants" doc:"The names of the variants whose models it shows."`
	Route    string   `key:"route" or:"pivot" choices:"direct zero-shot pivot" doc:"Take the directions that each variant translates in this way; direct by default."`
	Pivot    string   `key:"pivot" or:"route" doc:"Join each variant that was trained into this language to each other one that was trained out of it."`
	Place    string
}

var experimentTop = topOf(reflect.TypeFor[experimentFile]())

func isExperiment(document *yaml.Node) bool {
	if document.Kind != yaml.MappingNode {
		return false
	}
	for pair := range slices.Chunk(document.Content, 2) {
		if name := pair[0].Value; name == "base" || name == "variants" {
			return true
		}
	}
	return false
}

// experimentReader turns an experiment's file into the options of its runs.
type experimentReader struct {
	experimentFile
	source, folder string
	checker        *checker
	flags          layer // of --set, which change the base
	base           layer
	baseFolder     string
}

// LoadExperiment reads an experiment's file or recipe. Each "key=value" of sets changes its base,
// or its seeds. Its folder is runs/NAME if folder is empty.
func LoadExperiment(source string, sets []string, folder string) (experiment.Options, error) {
	o := experiment.Options{Folder: cmp.Or(folder, defaultFolder(source))}
	r := &experimentReader{source: source, checker: fileChecker(source)}
	if err := r.read(sets); err != nil {
		return o, err
	}
	if err := r.readBase(); err != nil {
		return o, err
	}
	for _, v := range r.Variants {
		if err := r.addVariant(&o, v); err != nil {
			return o, err
		}
	}
	for _, given := range r.Rows {
		err := o.AddRow(experiment.Row{Name: given.Name, Variants: given.Variants, Route: lang.Route(given.Route), Pivot: given.Pivot})
		if err != nil {
			return o, fmt.Errorf("%s: rows: %w", given.Place, err)
		}
	}
	return o, nil
}

func (r *experimentReader) read(sets []string) error {
	node, folder, err := readDocument(r.source)
	if err != nil {
		return err
	}
	if !isExperiment(node) {
		return fmt.Errorf("%s has no base and no variants, so it is no experiment; for one run, use: tolk train %[1]s", r.source)
	}
	given := layer{}
	if err := r.checker.read(experimentTop, node, given); err != nil {
		return err
	}
	var ofBase []string
	for _, set := range sets {
		if !strings.HasPrefix(set, "seeds=") {
			ofBase = append(ofBase, set)
			continue
		}
		seeds, err := readSet(experimentTop, set, "--set seeds", true)
		if err != nil {
			return err
		}
		maps.Copy(given, seeds)
	}
	if r.flags, err = readSets(ofBase); err != nil {
		return err
	}
	values := map[string]any{}
	for path, s := range given {
		values[path] = s.value
	}
	decoder, err := mapstructure.NewDecoder(&mapstructure.DecoderConfig{TagName: "key", Result: &r.experimentFile})
	if err != nil {
		return err
	}
	r.folder = folder
	return cmp.Or(decoder.Decode(values), r.check(given))
}

func (r *experimentReader) check(given layer) error {
	seeds, listed := given["seeds"]
	switch {
	case r.Base == nil:
		return fmt.Errorf("%s: there is no base; give a run's keys under it, or the name of its file or recipe", r.source)
	case len(r.Variants) == 0:
		return fmt.Errorf("%s: there are no variants; list some like {name: wide, set: {model.width: 256}}", cmp.Or(given["variants"].place, r.source))
	case listed && (len(r.Seeds) == 0 || len(slices.Compact(slices.Sorted(slices.Values(r.Seeds)))) < len(r.Seeds)):
		return fmt.Errorf("%s: seeds must list one or more different numbers, such as [1, 2, 3]", seeds.place)
	case listed && r.flags["seed"].value != nil:
		return errors.New("--set seed: this experiment lists its seeds; change them with --set 'seeds=[1, 2, 3]'")
	case len(r.Variants)*max(1, len(r.Seeds)) > maxRuns:
		return fmt.Errorf("%s: there are more than %d runs; list fewer variants or seeds", r.source, maxRuns)
	}
	return nil
}

// readBase reads the keys under base, or else the file beside the experiment's, or the recipe, that it names.
func (r *experimentReader) readBase() (err error) {
	if r.Base.Kind != yaml.ScalarNode {
		r.base, r.baseFolder = layer{}, r.folder
		err = r.checker.read(top, r.Base, r.base)
	} else if r.base, r.baseFolder, err = readRun(r.baseSource()); err != nil {
		err = r.checker.errorf(r.Base, "base: %v", err)
	}
	if err == nil {
		r.base.override(r.flags)
	}
	return err
}

func (r *experimentReader) baseSource() string {
	name := r.Base.Value
	path := r.locate(name)
	if info, err := os.Stat(path); (err != nil || info.IsDir()) && slices.Contains(configs.Names(), name) {
		return name
	}
	return path
}

// locate returns a path that the experiment's file gave.
func (r *experimentReader) locate(path string) string {
	if path, _ = r.checker.path(path); isLocated(path) {
		return path
	}
	return filepath.Join(r.folder, path)
}

func (r *experimentReader) addVariant(o *experiment.Options, v variant) error {
	changes, err := r.readChanges(v.Set)
	if err != nil {
		return err
	}
	if s, given := changes["seed"]; given {
		return fmt.Errorf("%s: a variant cannot set the seed; list it under seeds", s.place)
	}
	if root, given := changes["data.root"].value.(string); given && !isLocated(root) { // the base may lie elsewhere
		if root, err = filepath.Abs(r.locate(root)); err != nil {
			return err
		}
		changes["data.root"] = setting{root, changes["data.root"].place}
	}
	given := maps.Clone(r.base)
	given.override(changes)
	for _, path := range slices.Sorted(maps.Keys(r.flags)) {
		if given[path].place != r.flags[path].place {
			o.Notices = append(o.Notices, fmt.Sprintf("--set %s does not reach the variant %s, which sets its own", path, v.Name))
		}
	}
	c, err := newConfig(r.source, r.baseFolder, given)
	if err != nil {
		return err
	}
	seeds := r.Seeds
	if seeds == nil {
		seeds = []uint64{c.Seed}
	}
	made := experiment.Variant{Name: v.Name}
	for _, c.Seed = range seeds {
		run, err := c.TrainOptions("")
		if err != nil {
			return err
		}
		made.Runs = append(made.Runs, run)
	}
	if len(c.Data.Test) == 0 {
		return c.blame(errNoTests, "data.test")
	}
	if err := o.AddVariant(made); err != nil {
		return fmt.Errorf("%s: variants: %w", v.Place, err)
	}
	return nil
}

// readChanges reads a variant's set: keys, dotted or nested, with values; or a list of "key=value".
func (r *experimentReader) readChanges(set *yaml.Node) (layer, error) {
	changes, c := layer{}, r.checker
	const expected = "set takes keys with values, such as {model.dropout: 0.3}, but found %s"
	switch {
	case set == nil:
	case set.Kind == yaml.MappingNode:
		for pair := range slices.Chunk(set.Content, 2) {
			k, err := top.find(pair[0].Value)
			if err != nil {
				return nil, c.errorf(pair[0], "%v", err)
			}
			if err := c.read(k, pair[1], changes); err != nil {
				return nil, err
			}
		}
	case set.Kind == yaml.SequenceNode:
		for _, entry := range set.Content {
			if entry = resolve(entry); entry.Kind != yaml.ScalarNode {
				return nil, c.errorf(entry, expected, "a list of them")
			}
			settings, err := readSet(top, entry.Value, c.place(entry), false)
			if err != nil {
				return nil, err
			}
			changes.overlay(settings)
		}
	default:
		return nil, c.errorf(set, expected, describe(set))
	}
	return changes, nil
}
