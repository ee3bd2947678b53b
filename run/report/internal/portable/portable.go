// Package portable rewrites a run's config.yaml so that it names no folder or host, and loads anywhere.
//
// The root becomes the configuration's own folder. A file from elsewhere keeps its name, under a
// numbered folder. Only a root that a shipped recipe names stays, since that is public.
package portable

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/tolk-mt/tolk/configs"
	"github.com/tolk-mt/tolk/data"
	"github.com/tolk-mt/tolk/data/read"
)

// Config is a rewritten configuration.
type Config struct {
	Text string
	// NeedsFiles says that some input is not downloaded or generated.
	NeedsFiles bool

	root    string // as it was, with slashes
	public  bool   // the root stays
	folders []string
}

// New rewrites the text of a config.yaml.
func New(text []byte) (*Config, error) {
	var document yaml.Node
	err := yaml.Unmarshal(text, &document)
	if err != nil {
		return nil, err
	}
	if len(document.Content) == 0 {
		return nil, errors.New("the configuration is empty")
	}
	c := &Config{}
	c.rewriteRoot(child(document.Content[0], "data"))
	c.rewrite(&document)

	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	err = errors.Join(encoder.Encode(&document), encoder.Close())
	c.Text = out.String()
	c.NeedsFiles = !c.public || len(c.folders) > 0
	return c, err
}

// child returns an empty node if a mapping lacks the key.
func child(mapping *yaml.Node, key string) *yaml.Node {
	for i := 1; i < len(mapping.Content); i += 2 {
		if mapping.Content[i-1].Value == key {
			return mapping.Content[i]
		}
	}
	return &yaml.Node{}
}

func (c *Config) rewriteRoot(section *yaml.Node) {
	root := child(section, "root")
	c.root = strings.TrimSuffix(withSlashes(root.Value), "/")
	c.public = c.root == data.QuickstartRoot || read.IsURL(c.root) && inRecipe(c.root)
	if c.public {
		root.SetString(c.root)
		return
	}
	root.SetString(".")
	checksums := child(section, "checksums") // which are of downloads only
	checksums.Content, checksums.Style = nil, yaml.FlowStyle
}

func inRecipe(root string) bool {
	return slices.ContainsFunc(configs.Names(), func(name string) bool {
		recipe, _ := configs.Recipe(name) // each name has one
		return slices.Contains(strings.Fields(string(recipe)), root)
	})
}

// textKeys hold the user's text, which may look like a path.
var textKeys = []string{"text", "name", "corpus", "column", "columns"}

// rewrite takes any other value that looks like a place for one, so that a new key gives none away.
func (c *Config) rewrite(node *yaml.Node) {
	node.HeadComment, node.LineComment, node.FootComment = "", "", ""
	if path := withSlashes(node.Value); isLocated(path) && path != c.root {
		node.SetString(c.move(path, folderOf(path)))
	} else if isLocated(path) && !c.public {
		node.SetString(".")
	}
	for i, inner := range node.Content {
		isValue := node.Kind == yaml.MappingNode && i%2 == 1
		if !isValue || !slices.Contains(textKeys, node.Content[i-1].Value) {
			c.rewrite(inner)
		}
	}
}

var (
	absolute = regexp.MustCompile(`^([A-Za-z]:)?[/\\]`)
	// telling matches the first name in a path that must stay: a pattern, one with {lang}, or an archive's.
	telling = regexp.MustCompile(`(?i)/[^/]*([*?\[{]|\.(zip|tgz|txz|tbz2|tar(\.\w+)?)/)`)
)

func isLocated(path string) bool { return absolute.MatchString(path) || read.IsURL(path) }

func withSlashes(path string) string { return strings.ReplaceAll(read.RedactURL(path), `\`, "/") }

// Path returns what the path of an input file is in [Config.Text]. Its pattern or {lang} is filled in.
func (c *Config) Path(path string) string {
	if !isLocated(path) {
		return path
	}
	path = withSlashes(path)
	nearest := ""
	for _, folder := range c.folders {
		if strings.HasPrefix(path, folder+"/") && len(folder) > len(nearest) {
			nearest = folder
		}
	}
	return c.move(path, cmp.Or(nearest, folderOf(path)))
}

// move leaves out the root of a path, or else puts a numbered folder in the place of the given one.
func (c *Config) move(path, folder string) string {
	within, underRoot := strings.CutPrefix(path, c.root+"/")
	if underRoot && c.root != "" {
		return within
	}
	if !slices.Contains(c.folders, folder) {
		c.folders = append(c.folders, folder)
	}
	moved := fmt.Sprintf("folder-%d%s", slices.Index(c.folders, folder)+1, path[len(folder):])
	if c.public { // a relative path would be downloaded
		return "/" + moved
	}
	return moved
}

// folderOf returns as much of the start of a path as can be left out.
func folderOf(path string) string {
	afterHost := 0
	if read.IsURL(path) {
		afterHost = strings.Index(path, "://") + len("://")
	}
	if at := telling.FindStringIndex(path[afterHost:]); at != nil {
		return path[:afterHost+at[0]]
	}
	if at := strings.LastIndex(path[afterHost:], "/"); at >= 0 {
		return path[:afterHost+at]
	}
	return path
}
