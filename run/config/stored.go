package config

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/tolk-mt/tolk/run/folder"
)

// LoadRun reads the config.yaml of a run folder, and applies each "key=value" of overrides. A corpus or
// model that is no longer where that says is looked for where it would be had it moved along with the run.
func LoadRun(dir string, overrides []string) (*Config, error) {
	movedRoot, err := folder.RootBeside(dir)
	if err != nil {
		return nil, err
	}
	source := filepath.Join(dir, folder.ConfigFile)
	if !exists(source) {
		const advice = "if it is a round of back-translation, name the run that holds it"
		return nil, fmt.Errorf("%s has no %s; %s", dir, folder.ConfigFile, advice)
	}
	draft, err := ReadDraft(source, nil)
	if err != nil {
		return nil, err
	}
	flags, err := keys.ReadFlags(overrides)
	if err != nil {
		return nil, err
	}
	oldRoot, _ := draft.Given["data.root"].Value.(string)
	newRoot, _ := flags["data.root"].Value.(string)
	draft.Given.ChangePaths(func(path string) string { return followMove(path, oldRoot, newRoot, movedRoot) })
	return draft.With(flags).Build()
}

// followMove looks for a path that is gone at the same place relative to each new root.
func followMove(path, oldRoot string, newRoots ...string) string {
	relative, err := filepath.Rel(oldRoot, path)
	if !filepath.IsAbs(path) || err != nil || exists(path) {
		return path
	}
	for _, root := range newRoots {
		moved := filepath.Join(root, relative)
		if filepath.IsAbs(root) && exists(moved) {
			return moved
		}
	}
	return path
}

// exists goes by the folder of a path that stands for several files.
func exists(path string) bool {
	if before, _, several := strings.Cut(path, "{lang}"); several {
		path = filepath.Dir(before)
	}
	_, err := os.Stat(path)
	return err == nil
}
