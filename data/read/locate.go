package read

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/tolk-mt/tolk/data/internal/cache"
	"github.com/tolk-mt/tolk/data/internal/sweep"
	"github.com/tolk-mt/tolk/internal/progress"
)

// parallelFiles is how many files are downloaded or hashed at once.
const parallelFiles = 4

// LocatorOptions says where a [Locator] looks. Every field is optional.
type LocatorOptions struct {
	// Root is the folder or URL that relative paths start from.
	Root string
	// Checksums holds the SHA-256 of downloads in hexadecimal, by their paths up to the end of any archive's name.
	Checksums map[string]string
	// CacheDir defaults to $TOLK_CACHE, or else to tolk in the user's cache folder.
	CacheDir string
	Progress *progress.Reporter
}

// Locator finds or downloads files, and hashes them.
type Locator struct {
	cache     *cache.Cache
	progress  *progress.Reporter
	root      string
	checksums map[string]string
	// A standalone locator serves no configuration. It hashes only archives, so a file may be a pipe,
	// and noCache is an error only for those and for downloads.
	standalone bool
	noCache    error
}

// NewLocator returns a locator. It opens nothing yet.
func NewLocator(o LocatorOptions) (*Locator, error) {
	c, err := cache.New(o.CacheDir, o.Progress)
	if err != nil {
		return nil, err
	}
	l := &Locator{cache: c, progress: o.Progress, root: o.Root, checksums: map[string]string{}}
	for path, sum := range o.Checksums {
		l.checksums[RedactURL(path)] = strings.ToLower(sum)
	}
	return l, nil
}

// Locate sets the files of each source, and gives those of a corpus the order of their translations.
// Of several failures it returns the first source's.
func (l *Locator) Locate(ctx context.Context, corpora ...Corpus) error {
	var sources []*Source
	for _, c := range corpora {
		sources = append(sources, c.sources()...)
	}
	for _, s := range sources {
		s.location, s.Files = s.Path, nil
		if len(s.Languages) > 0 {
			s.location = strings.ReplaceAll(s.Path, Placeholder, s.Languages[0])
		}
	}
	if err := l.locateAll(ctx, sources); err != nil {
		return err
	}
	for _, c := range corpora {
		if err := c.pairFiles(); err != nil {
			return err
		}
	}
	return nil
}

// CheckUnchanged refuses files that no longer have the hash that they were found with.
func (l *Locator) CheckUnchanged(ctx context.Context, files []LocalFile) error {
	return sweep.Each(len(files), parallelFiles, func(i int) error {
		f := files[i]
		sum, err := l.cache.Hash(ctx, f.local)
		if err == nil && sum != f.SHA256 {
			return fmt.Errorf("%s changed while it was being read; run again once it is complete", f.Name)
		}
		return err
	})
}

// locateAll fetches and opens a container once, however many sources lie in it.
func (l *Locator) locateAll(ctx context.Context, sources []*Source) error {
	var containers []string
	within := map[string][]*Source{}
	for _, s := range sources {
		if err := l.respellLocal(s); err != nil {
			return s.keyed(err)
		}
		container, _ := l.split(s.location)
		if within[container] == nil {
			containers = append(containers, container)
		}
		within[container] = append(within[container], s)
	}
	return sweep.Each(len(containers), parallelFiles, func(i int) error {
		sources := within[containers[i]]
		return sources[0].keyed(l.locateContainer(ctx, containers[i], sources))
	})
}

func (l *Locator) locateContainer(ctx context.Context, container string, sources []*Source) error {
	paths, err := l.expand(container)
	if err != nil {
		return err
	}
	for _, path := range paths {
		whole, err := l.locateFile(ctx, path)
		if err != nil {
			return err
		}
		whole.Given = RedactURL(path)
		if path != container {
			whole.wildcards = wildcardsOf(container, path)
		}
		if err := l.addFiles(ctx, whole, sources); err != nil {
			return err
		}
	}
	return nil
}

func (l *Locator) locateFile(ctx context.Context, path string) (LocalFile, error) {
	needsCache := IsURL(path) || archiveName.MatchString(path)
	switch {
	case needsCache && l.noCache != nil:
		return LocalFile{}, l.noCache
	case l.isRemote(path):
		return l.download(ctx, path)
	}
	return l.local(ctx, path)
}

func (l *Locator) isRemote(path string) bool {
	underRemoteRoot := IsURL(l.root) && !filepath.IsAbs(path)
	return IsURL(path) || underRemoteRoot
}

func (l *Locator) onDisk(path string) string {
	if filepath.IsAbs(path) || l.standalone {
		return path
	}
	return filepath.Join(l.root, path)
}

func (l *Locator) local(ctx context.Context, given string) (LocalFile, error) {
	path := l.onDisk(given)
	if !l.standalone {
		path = orCompressed(path)
	}
	found := LocalFile{Name: path, local: path}
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return found, fmt.Errorf("%s does not exist; %s", path, l.whereElse(given))
	case err != nil:
		return found, err
	case info.IsDir():
		return found, fmt.Errorf("%s is a folder; name the files in it, as in %s", path, filepath.Join(path, "*.tsv"))
	}
	if !l.standalone || archiveName.MatchString(path) {
		found.SHA256, err = l.cache.Hash(ctx, path)
	}
	return found, err
}

// compressedEndings is a regular expression for the endings of orCompressed.
const compressedEndings = `\.(?:gz|xz|zst|bz2)`

// orCompressed lets a missing file stand for its compressed copy, so that a recipe's names serve for
// a corpus however it is kept.
func orCompressed(path string) string {
	for _, ending := range []string{"", ".gz", ".xz", ".zst", ".bz2"} {
		if _, err := os.Lstat(path + ending); err == nil {
			return path + ending
		}
	}
	return path
}

// whereElse advises on a missing file, which often lies one folder further down.
func (l *Locator) whereElse(given string) string {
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
