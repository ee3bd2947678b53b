package config

import (
	"path/filepath"
	"reflect"
	"strings"

	"github.com/tolk-mt/tolk/data/read"
	"github.com/tolk-mt/tolk/eval"
	"github.com/tolk-mt/tolk/internal/schema"
	"github.com/tolk-mt/tolk/model"
	"github.com/tolk-mt/tolk/train"
)

type (
	// Error is a mistake in a configuration, with its place and key.
	Error = schema.Error
	// Place is a line of a file, or a flag.
	Place = schema.Place
)

// The traits that a key's tag "is" may have, beside "path" and those that another key resets.
// Its tag "was" is its value in the runs that were stored before the key existed.
const (
	free  = "free"  // it may change between calls in one run folder
	sized = "sized" // left open, it follows from the size of the corpus
	depth = "depth" // model.layers sets it
)

var keys = &schema.Schema{
	Type:         reflect.TypeFor[Config](),
	Descriptions: descriptions,
	Choices: map[string][]string{
		"model.preset":            model.Presets(),
		"data.train.format":       read.Formats(),
		"data.dev.format":         read.Formats(),
		"data.test.format":        read.Formats(),
		"data.monolingual.format": read.Formats(),
		"score.tokenizer":         eval.Tokenizers(),
	},
	TextTypes: map[reflect.Type]schema.Object{
		reflect.TypeFor[direction](): {"type": "string", "pattern": `^(all|[^>]+>[^>]+)$`},
		reflect.TypeFor[train.Interval](): {
			"type":    []string{"integer", "string"},
			"minimum": 1,
			"pattern": `^([0-9]+|([0-9.]+(h|m|s|ms|us|ns))+)$`,
		},
	},
	IsLocated: isLocated,
}

// Schema describes the keys, for a file that holds a configuration within it.
func Schema() *schema.Schema { return keys }

// keyAt returns a key that is known to exist.
func keyAt(path string) schema.Key {
	k, err := keys.Find(path)
	if err != nil {
		panic(err)
	}
	return k
}

// isLocated reports whether a path means the same from any folder.
func isLocated(path string) bool {
	return filepath.IsAbs(path) || read.IsURL(path) || strings.HasPrefix(path, "builtin:")
}
