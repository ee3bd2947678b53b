package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/go-viper/mapstructure/v2"
	"github.com/spf13/viper"
	"go.yaml.in/yaml/v3"

	"github.com/tolk-mt/tolk/configs"
	"github.com/tolk-mt/tolk/internal/textio"
)

const maxFileBytes = 1 << 20

// Load reads a file, or else the shipped recipe of that name, and applies each "key=value" of sets.
func Load(source string, sets []string) (*Config, error) {
	given, folder, err := readWithSets(source, sets)
	if err != nil {
		return nil, err
	}
	return newConfig(source, folder, given)
}

// readWithSets is [readRun] with each "key=value" of sets applied.
func readWithSets(source string, sets []string) (given layer, folder string, err error) {
	if given, folder, err = readRun(source); err != nil {
		return nil, "", err
	}
	flags, err := readSets(sets)
	given.override(flags)
	return given, folder, err
}

// readRun returns what the configuration of one run says, and the folder that its paths start from.
func readRun(source string) (given layer, folder string, err error) {
	node, folder, err := readDocument(source)
	if err != nil {
		return nil, "", err
	}
	if isExperiment(node) {
		return nil, "", fmt.Errorf("%s describes an experiment, not one run; start it with: tolk experiment %[1]s", source)
	}
	given = layer{}
	return given, folder, fileChecker(source).read(top, node, given)
}

func newConfig(source, folder string, given layer) (*Config, error) {
	c := &Config{source: source, folder: folder, given: given}
	return c, c.build()
}

// build makes the fields from the layers.
func (c *Config) build() error {
	if err := c.decode(); err != nil {
		return err
	}
	if err := c.anchor(c.folder); err != nil {
		return err
	}
	if err := c.fill(); err != nil {
		return err
	}
	return c.validate()
}

// defaultFolder is runs/NAME, after a recipe or a file without its extension.
func defaultFolder(source string) string {
	return filepath.Join("runs", strings.TrimSuffix(filepath.Base(source), filepath.Ext(source)))
}

func readDocument(source string) (node *yaml.Node, folder string, err error) {
	text, folder, err := readSource(source)
	if err != nil {
		return nil, "", err
	}
	if node, err = parse(text); err != nil {
		return nil, "", syntaxError(err, func(line string) string { return source + ":" + line })
	}
	return node, folder, nil
}

func fileChecker(name string) *checker {
	return &checker{place: func(node *yaml.Node) string { return fmt.Sprintf("%s:%d", name, node.Line) }}
}

// readSource also returns the folder that relative paths start from.
func readSource(source string) (text, folder string, err error) {
	var content []byte
	info, err := os.Stat(source)
	recipe, noRecipe := configs.Recipe(source)
	switch isFile := err == nil && !info.IsDir(); {
	case isFile:
		folder = filepath.Dir(source)
		content, err = readLimited(source)
	case noRecipe == nil:
		folder, content, err = ".", recipe, nil
	case err == nil:
		err = fmt.Errorf("%s is a folder; name a configuration file, such as %s", source, filepath.Join(source, "config.yaml"))
	case errors.Is(err, fs.ErrNotExist):
		err = fmt.Errorf("%s: no such file or recipe; the recipes are %s, and `tolk init` prints a file to start from",
			source, strings.Join(configs.Names(), ", "))
	}
	if err != nil {
		return "", "", err
	}
	lines, err := textio.NewReader(bytes.NewReader(content), source).All()
	return strings.Join(lines, "\n"), folder, err
}

func readLimited(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	content, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	if len(content) > maxFileBytes {
		err = fmt.Errorf("%s is larger than %d MiB, so it is no configuration; `tolk init` prints one", path, maxFileBytes>>20)
	}
	return content, errors.Join(err, file.Close())
}

var yamlProblem = regexp.MustCompile(`^yaml: (?:line (\d+): )?`)

// parse returns the one document in text, which is an empty value if there is none.
func parse(text string) (*yaml.Node, error) {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	var document, extra yaml.Node
	if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
		return &yaml.Node{Kind: yaml.ScalarNode, Line: 1}, nil
	} else if err != nil {
		return nil, err
	}
	if err := decoder.Decode(&extra); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	} else if err == nil && !isEmpty(extra.Content[0]) {
		return nil, fmt.Errorf("yaml: line %d: a second document starts here", extra.Line)
	}
	return document.Content[0], nil
}

// syntaxError words a parser's error. locate turns its line, if it has one, into a place.
func syntaxError(err error, locate func(line string) string) error {
	problem, line := err.Error(), "1"
	if match := yamlProblem.FindStringSubmatch(problem); match != nil {
		problem = problem[len(match[0]):]
		if match[1] != "" {
			line = match[1]
		}
	}
	return fmt.Errorf("%s: not valid YAML near here (%s); use plain spaces, not tabs or no-break spaces, and put a path that has {lang} in quotes",
		locate(line), problem)
}

// readSets reads the flags. Of two, the later wins.
func readSets(sets []string) (layer, error) {
	flags := layer{}
	for _, set := range sets {
		path, _, _ := strings.Cut(set, "=")
		settings, err := readSet(top, set, "--set "+clip(path), true)
		if err != nil {
			return nil, err
		}
		flags.overlay(settings)
	}
	return flags, nil
}

// override lays flags, or a variant's changes, over the file's settings.
func (l layer) override(changes layer) {
	for _, k := range descendants(top) {
		if _, set := changes[k.path]; set {
			for _, other := range k.siblings("resets") {
				delete(l, other)
			}
		}
	}
	l.overlay(changes)
}

// find returns the key at a dotted path below k.
func (k key) find(path string) (key, error) {
	for name := range strings.SplitSeq(strings.TrimSpace(path), ".") {
		if k.path != "" && !k.isSection() {
			return k, fmt.Errorf("%s can only be set as a whole, as in '%[1]s=...'", k.path)
		}
		child, known := k.child(name)
		if !known {
			return k, errors.New(unknownKey(k, name))
		}
		k = child
	}
	return k, nil
}

// readSet reads "key=value" for a key below root.
func readSet(root key, set, place string, fromWorkDir bool) (layer, error) {
	path, text, ok := strings.Cut(set, "=")
	if !ok {
		return nil, fmt.Errorf("%s: write key=value, such as train.max_epochs=10", place)
	}
	k, err := root.find(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", place, err)
	}
	node, err := parse(text)
	if k.is("path") && (err != nil || node.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) == 0) {
		// A file's name may hold what YAML would take for a comment or a mapping.
		node, err = &yaml.Node{Kind: yaml.ScalarNode, Value: text}, nil
	}
	if err != nil {
		return nil, syntaxError(err, func(string) string { return place })
	}
	c := checker{place: func(*yaml.Node) string { return place }, fromWorkDir: fromWorkDir}
	settings := layer{}
	return settings, c.read(k, node, settings)
}

// overlay adds newer settings, each of which replaces its alternatives.
func (l layer) overlay(newer layer) {
	for _, k := range descendants(top) {
		if _, given := newer[k.path]; given {
			for _, other := range k.siblings("or") {
				delete(l, other)
			}
		}
	}
	maps.Copy(l, newer)
}

// decode sets c's fields from the defaults and what was given.
func (c *Config) decode() error {
	v := viper.New()
	for _, k := range descendants(top) {
		if k.tag("default") == "" || c.givesAny(k.siblings("or")...) {
			continue
		}
		defaults, err := readSet(top, k.path+"="+k.tag("default"), "the defaults", false)
		if err != nil {
			return err
		}
		v.SetDefault(k.path, defaults[k.path].value)
	}
	for path, s := range c.given {
		v.Set(path, s.value)
	}
	for path, s := range c.chosen {
		v.Set(path, s.value)
	}
	err := v.Unmarshal(c, func(decoder *mapstructure.DecoderConfig) { decoder.TagName = "key" })
	if err != nil {
		return fmt.Errorf("%s: %w", c.source, err)
	}
	return nil
}

func (c *Config) givesAny(paths ...string) bool {
	for _, path := range paths {
		if c.given[path].value != nil {
			return true
		}
	}
	return false
}

// anchor makes the root and the paths of models absolute, so that the copy in the run folder means the same.
func (c *Config) anchor(folder string) (err error) {
	if !isLocated(c.Data.Root) {
		if c.Data.Root, err = filepath.Abs(filepath.Join(folder, c.Data.Root)); err != nil {
			return err
		}
	}
	if filepath.IsAbs(c.Data.Root) {
		folder = c.Data.Root
	}
	for _, path := range []*string{&c.BPE.From, &c.Model.From, &c.Backtranslation.Model} {
		if *path != "" && !isLocated(*path) && err == nil {
			*path, err = filepath.Abs(filepath.Join(folder, *path))
		}
	}
	return err
}
