package read

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

func isPattern(location string) bool { return strings.ContainsAny(location, "*?[") }

// expand returns the paths that a local pattern matches. A file that has the pattern as its name is itself.
func (l *Locator) expand(location string) ([]string, error) {
	if l.isRemote(location) {
		if strings.Contains(RedactURL(location), "*") {
			return nil, fmt.Errorf("%s: a server cannot be asked for a pattern; "+
				"list each file as a corpus, or download them", RedactURL(location))
		}
		return []string{location}, nil
	}
	if _, err := os.Stat(l.onDisk(location)); err == nil || !isPattern(location) {
		return []string{location}, nil
	}
	folder, pattern := doublestar.SplitPattern(filepath.ToSlash(location))
	names, err := doublestar.Glob(os.DirFS(l.onDisk(folder)), pattern, doublestar.WithFilesOnly())
	if err != nil {
		return nil, fmt.Errorf("%s: %w", location, err)
	}
	isHidden := func(name string) bool { return strings.HasPrefix(path.Base(name), ".") }
	names = matching(pattern, slices.DeleteFunc(names, isHidden)) // as in a shell
	if len(names) == 0 {
		return nil, fmt.Errorf("no file matches %s; check the pattern", l.onDisk(location))
	}
	for i, name := range names {
		names[i] = path.Join(folder, name)
	}
	return names, nil
}

// matching returns the names that match, in an order that the pattern's ending does not change: the
// files of *.en and *.de then go together, although a.de sorts before a.dz.de and a.en after a.dz.en.
func matching(pattern string, names []string) []string {
	ending := pattern[strings.LastIndexAny(pattern, "*?]}")+1:]
	names = slices.DeleteFunc(names, func(name string) bool { return !doublestar.MatchUnvalidated(pattern, name) })
	slices.SortFunc(names, func(a, b string) int {
		return cmp.Compare(strings.TrimSuffix(a, ending), strings.TrimSuffix(b, ending))
	})
	return names
}

// wildcardRun matches the wildcards of a pattern that stand together.
var wildcardRun = regexp.MustCompile(`(?:\*\*/|[*?]|\[[^\]]+\]|\{[^{}]*\})+`)

// expressionOf returns a regular expression for a pattern, with wildcard in place of each run of its own.
func expressionOf(pattern, wildcard string) string {
	literals := wildcardRun.Split(pattern, -1)
	for i, literal := range literals {
		literals[i] = regexp.QuoteMeta(literal)
	}
	return strings.Join(literals, wildcard)
}

// wildcardsOf returns what the wildcards of a pattern stand for in a name that matches it, each after a slash.
func wildcardsOf(pattern, name string) string {
	expression, err := regexp.Compile(`(?s)^` + expressionOf(path.Clean(filepath.ToSlash(pattern)), `(.*)`) + `$`)
	if err == nil && expression.MatchString(name) {
		return "/" + strings.Join(expression.FindStringSubmatch(name)[1:], "/")
	}
	return "/" + name // for a pattern with escapes, or braces within braces
}
