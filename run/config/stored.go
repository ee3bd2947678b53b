package config

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"

	"github.com/tolk-mt/tolk/run"
)

// LoadRun reads the config.yaml of a run folder, and applies each "key=value" of sets. A corpus or model
// that is no longer where that says is looked for where it would be had it moved along with the run.
func LoadRun(dir string, sets []string) (*Config, error) {
	movedRoot, err := run.RootBeside(dir)
	if err != nil {
		return nil, err
	}
	source := filepath.Join(dir, "config.yaml")
	if !exists(source) {
		return nil, fmt.Errorf("%s has no config.yaml; if it is a round of back-translation, name the run that holds it", dir)
	}
	given, folder, err := readRun(source)
	if err != nil {
		return nil, err
	}
	flags, err := readSets(sets)
	if err != nil {
		return nil, err
	}
	oldRoot, _ := given["data.root"].value.(string)
	newRoot, _ := flags["data.root"].value.(string)
	given.followMove(oldRoot, newRoot, movedRoot)
	given.override(flags)
	return newConfig(source, folder, given)
}

// followMove looks for each path that is gone at the same place relative to the new roots.
func (l layer) followMove(oldRoot string, newRoots ...string) {
	follow := func(path string) string {
		relative, unrelated := filepath.Rel(oldRoot, path)
		if !filepath.IsAbs(path) || unrelated != nil || exists(path) {
			return path
		}
		for _, root := range newRoots {
			if moved := filepath.Join(root, relative); filepath.IsAbs(root) && exists(moved) {
				return moved
			}
		}
		return path
	}
	for k := range leaves(top, reflect.ValueOf(Config{})) {
		if s, given := l[k.path]; given {
			l[k.path] = setting{withPaths(k, s.value, follow), s.place}
		}
	}
}

// withPaths changes each path within a value of k.
func withPaths(k key, value any, change func(string) string) any {
	switch value := value.(type) {
	case string:
		if k.is("path") {
			return change(value)
		}
	case []any:
		for i, element := range value {
			value[i] = withPaths(k, element, change)
		}
	case map[string]any:
		for _, child := range k.children() {
			if inner, given := value[child.name()]; given {
				value[child.name()] = withPaths(child, inner, change)
			}
		}
	}
	return value
}

// exists goes by the folder of a path that stands for several files.
func exists(path string) bool {
	if before, _, several := strings.Cut(path, "{lang}"); several {
		path = filepath.Dir(before)
	}
	_, err := os.Stat(path)
	return err == nil
}
