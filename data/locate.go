package data

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/tolk-mt/tolk/data/internal/cache"
	"github.com/tolk-mt/tolk/data/synthetic"
	"github.com/tolk-mt/tolk/internal/progress"
)

// parallelFiles is how many files are downloaded or hashed at once.
const parallelFiles = 4

// file is an input on the local disk.
type file struct {
	name    string // for messages: its path, or its URL without credentials
	given   string // as configured, but for a pattern
	local   string
	sha256  string
	archive string // that it was copied from, if any
	// wildcards is what those of a pattern stood for, each after a slash.
	wildcards string
	// rows, unless zero, is where its translation ends. Blank lines after that are left out.
	rows int
}

var urlScheme = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9+.-]+://`)

// IsURL reports whether a root or path is a URL.
func IsURL(location string) bool { return urlScheme.MatchString(location) }

// RedactURL returns a URL without the user, password and query, which may hold credentials. Any
// other path is returned as it is.
func RedactURL(location string) string {
	scheme := urlScheme.FindString(location)
	if scheme == "" {
		return location
	}
	// The text is cut rather than printed anew, which would escape {lang}.
	rest := location[len(scheme):]
	authority := rest
	if _, err := url.Parse(location); err == nil { // else an unescaped password may hold anything
		authority = rest[:strings.IndexAny(rest+"/", "/?#")]
	}
	rest = rest[strings.LastIndex(authority, "@")+1:]
	return scheme + rest[:strings.IndexAny(rest+"?", "?#")]
}

// locator finds or downloads files.
type locator struct {
	cache     *cache.Cache
	progress  *progress.Reporter
	root      string
	checksums map[string]string // by path
	// A standalone locator serves no configuration. It hashes only archives, so a file may be a pipe,
	// and noCache is an error only for those and for downloads.
	standalone bool
	noCache    error
}

func newLocator(ctx context.Context, o Options, c *cache.Cache) (*locator, error) {
	l := &locator{cache: c, progress: o.Progress, root: o.Root, checksums: map[string]string{}}
	for _, checksum := range o.Checksums {
		l.checksums[RedactURL(checksum.Path)] = strings.ToLower(checksum.SHA256)
	}
	var err error
	if o.Root == QuickstartRoot {
		l.root, err = c.Folder(ctx, "quickstart", synthetic.Generate().Files())
	} else if strings.HasPrefix(o.Root, "builtin:") {
		err = fmt.Errorf("data.root: there is no corpus %s; the only one built in is %s", o.Root, QuickstartRoot)
	}
	return l, err
}

// locateAll sets each source's files. Of several failures it returns the first source's.
func (l *locator) locateAll(ctx context.Context, sources []*source) error {
	var containers []string
	within := map[string][]*source{}
	for _, s := range sources {
		err := l.respellLocal(s)
		if err != nil {
			return fmt.Errorf("data.%s: %w", s.role, err)
		}
		container, _ := l.split(s.path)
		if within[container] = append(within[container], s); len(within[container]) == 1 {
			containers = append(containers, container)
		}
	}
	return inParallel(len(containers), parallelFiles, func(i int) error {
		sources := within[containers[i]]
		err := l.locateContainer(ctx, containers[i], sources)
		if err != nil && !l.standalone {
			return fmt.Errorf("data.%s: %w", sources[0].role, err)
		}
		return err
	})
}

func (l *locator) locateContainer(ctx context.Context, container string, sources []*source) error {
	paths, err := l.expand(container)
	if err != nil {
		return err
	}
	for _, path := range paths {
		whole, err := l.locate(ctx, path)
		if err != nil {
			return err
		}
		whole.given = RedactURL(path)
		if path != container {
			whole.wildcards = wildcardsOf(container, path)
		}
		if err := l.addFiles(ctx, whole, sources); err != nil {
			return err
		}
	}
	return nil
}

func (l *locator) locate(ctx context.Context, path string) (file, error) {
	switch {
	case l.noCache != nil && (IsURL(path) || archiveName.MatchString(path)):
		return file{}, l.noCache
	case IsURL(path):
		return l.download(ctx, path, "", path)
	case l.isRemote(path):
		return l.download(ctx, l.root, path, path)
	}
	return l.local(ctx, path)
}

func (l *locator) isRemote(path string) bool {
	return IsURL(path) || IsURL(l.root) && !filepath.IsAbs(path)
}

func (l *locator) onDisk(path string) string {
	if filepath.IsAbs(path) || l.standalone {
		return path
	}
	return filepath.Join(l.root, path)
}

func (l *locator) local(ctx context.Context, given string) (found file, err error) {
	path := l.onDisk(given)
	if !l.standalone {
		path = orCompressed(path)
	}
	found = file{name: path, local: path}
	switch info, err := os.Stat(path); {
	case errors.Is(err, fs.ErrNotExist):
		return found, fmt.Errorf("%s does not exist; %s", path, l.whereElse(given))
	case err != nil:
		return found, err
	case info.IsDir():
		return found, fmt.Errorf("%s is a folder; name the files in it, as in %s", path, filepath.Join(path, "*.tsv"))
	}
	if !l.standalone || archiveName.MatchString(path) {
		found.sha256, err = l.cache.Hash(ctx, path)
	}
	return found, err
}

// compressedEndings is a regular expression for the endings of orCompressed.
const compressedEndings = `\.(?:gz|xz|zst|bz2)`

// orCompressed lets a missing file stand for its compressed copy, so that a recipe's names serve for a corpus however it is kept.
func orCompressed(path string) string {
	for _, ending := range []string{"", ".gz", ".xz", ".zst", ".bz2"} {
		if _, err := os.Lstat(path + ending); err == nil {
			return path + ending
		}
	}
	return path
}

// whereElse advises on a missing file, which often lies one folder further down.
func (l *locator) whereElse(given string) string {
	if l.standalone || filepath.IsAbs(given) { // as --set makes every path
		return "check the path"
	}
	if filepath.IsLocal(given) {
		entries, _ := os.ReadDir(l.root)
		for _, entry := range entries {
			folder := filepath.Join(l.root, entry.Name())
			if _, err := os.Stat(filepath.Join(folder, given)); err == nil {
				return fmt.Sprintf("the folder %s has such a file, so data.root may need to be that", folder)
			}
		}
	}
	return "check the path, which is relative to data.root"
}

// download fetches relative under base, and checks it against the checksum listed for path.
func (l *locator) download(ctx context.Context, base, relative, path string) (file, error) {
	address, err := url.Parse(base)
	if err != nil { // the parser's message would quote the credentials
		return file{}, fmt.Errorf("%s is not a valid URL; percent-encode any special characters in it", RedactURL(base))
	}
	if address.Scheme != "http" && address.Scheme != "https" {
		return file{}, fmt.Errorf("%s: only http and https are supported; copy the files to a folder and set data.root to it", RedactURL(base))
	}
	if relative != "" {
		address = address.JoinPath((&url.URL{Path: filepath.ToSlash(relative)}).EscapedPath())
	}
	name := RedactURL(address.String())
	want, listed := l.checksums[RedactURL(path)]
	if !listed && len(l.checksums) > 0 {
		l.progress.Printf("data.checksums does not list %s, so it is not checked", RedactURL(path))
	}
	local, sum, err := l.cache.Download(ctx, address, name, want)
	return file{name: name, local: local, sha256: sum}, err
}
