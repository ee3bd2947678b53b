package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/tolk-mt/tolk/configs"
	"github.com/tolk-mt/tolk/internal/schema"
	"github.com/tolk-mt/tolk/internal/textio"
	"github.com/tolk-mt/tolk/run/folder"
)

const maxFileBytes = 1 << 20

// Document is the YAML of a file or recipe, not yet checked.
type Document struct {
	// Folder is where its relative paths start.
	Folder string
	Root   *yaml.Node
}

// ReadDocument parses a file, or else the shipped recipe of that name.
func ReadDocument(source string) (Document, error) {
	content, dir, err := readSource(source)
	if err != nil {
		return Document{}, err
	}
	lines, err := textio.NewReader(bytes.NewReader(content), source).All()
	if err != nil {
		return Document{}, err
	}
	root, err := schema.Parse(strings.Join(lines, "\n"), source)
	return Document{Folder: dir, Root: root}, err
}

// IsExperiment reports whether the document describes many runs.
func (d Document) IsExperiment() bool {
	if d.Root.Kind != yaml.MappingNode {
		return false
	}
	for pair := range slices.Chunk(d.Root.Content, 2) {
		if name := pair[0].Value; name == "base" || name == "variants" {
			return true
		}
	}
	return false
}

// DefaultFolder returns runs/NAME, after a recipe or a file without its extension.
func DefaultFolder(source string) string {
	return filepath.Join("runs", strings.TrimSuffix(filepath.Base(source), filepath.Ext(source)))
}

func readSource(source string) (content []byte, dir string, err error) {
	info, statErr := os.Stat(source)
	if statErr == nil && !info.IsDir() {
		content, err = readLimited(source)
		return content, filepath.Dir(source), err
	}
	recipe, err := configs.Recipe(source)
	switch {
	case err == nil:
		return recipe, ".", nil
	case statErr == nil:
		example := filepath.Join(source, folder.ConfigFile)
		return nil, "", fmt.Errorf("%s is a folder; name a configuration file, such as %s", source, example)
	case errors.Is(statErr, fs.ErrNotExist):
		const layout = "%s: no such file or recipe; the recipes are %s, and `tolk init` prints a file to start from"
		return nil, "", fmt.Errorf(layout, source, strings.Join(configs.Names(), ", "))
	}
	return nil, "", statErr
}

func readLimited(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	content, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	if len(content) > maxFileBytes {
		const layout = "%s is larger than %d MiB, so it is no configuration; `tolk init` prints one"
		err = fmt.Errorf(layout, path, maxFileBytes>>20)
	}
	return content, errors.Join(err, file.Close())
}
