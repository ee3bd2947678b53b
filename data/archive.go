package data

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tolk-mt/tolk/data/internal/cache"
	"github.com/tolk-mt/tolk/data/internal/unpack"
	"github.com/tolk-mt/tolk/lang"
)

var (
	// insideArchive matches a path that goes on through an archive as through a folder, and a URL's query.
	insideArchive = regexp.MustCompile(`(?i)^([^?]*?[^/]` + unpack.ArchiveEndings + `)/(.+?)(\?.*)?$`)
	archiveName   = regexp.MustCompile(`(?i)` + unpack.ArchiveEndings + `$`)
	// packaging matches the members of an archive that are no corpus.
	packaging = regexp.MustCompile(`(?i)(^|/)(__MACOSX/|[._][^/]*$|(readme|licen[cs]e|copying|citation|info|about)(\.[^/]*)?$)`)
)

// splitArchive returns the file on disk or on a server that a path names, and any member within it.
func splitArchive(location string) (container, member string) {
	parts := insideArchive.FindStringSubmatch(filepath.ToSlash(location))
	switch {
	case parts == nil:
		return location, ""
	case IsURL(location):
		return parts[1] + parts[3], path.Clean(parts[2])
	}
	return parts[1], path.Clean(parts[2] + parts[3])
}

// split is splitArchive, except for a folder that is named like the archive it came from.
func (l *locator) split(location string) (container, member string) {
	container, member = splitArchive(location)
	if info, err := os.Stat(l.onDisk(container)); member != "" && err == nil && info.IsDir() {
		return location, ""
	}
	return container, member
}

// isArchive goes by a file's name, unless that may end in a language's code and the content is no archive.
func (l *locator) isArchive(whole file, s *source) bool {
	if !archiveName.MatchString(whole.name) {
		return false
	}
	if _, member := l.split(s.path); member != "" {
		return true
	}
	name := unpack.TrimCompression(whole.name)
	anyLanguage := len(s.request.Languages) == 0 && path.Ext(name) == ".tar"
	mayBeText := s.request.Format != "" || anyLanguage ||
		s.request.EndsInLanguage(name) || s.request.EndsInLanguage(whole.name)
	return !mayBeText || unpack.IsArchive(whole.local, whole.name)
}

// addFiles gives a file to the sources that name it, or if it is an archive their members of it.
func (l *locator) addFiles(ctx context.Context, whole file, sources []*source) error {
	var within []*source
	for _, s := range sources {
		if l.isArchive(whole, s) {
			within = append(within, s)
		} else {
			s.files = append(s.files, whole)
		}
	}
	if len(within) == 0 {
		return nil
	}
	err := unpack.CheckGenuine(whole.local)
	if err == nil {
		err = l.addMembers(ctx, whole, within)
	}
	if errors.Is(err, cache.ErrNoMember) {
		err = l.addRespelledMembers(ctx, whole, within)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", whole.name, err)
	}
	return nil
}

func (f file) asArchive() cache.Archive {
	return cache.Archive{Name: f.name, File: f.local, SHA256: f.sha256}
}

func (l *locator) addMembers(ctx context.Context, whole file, sources []*source) error {
	names := make([][]string, len(sources))
	for i, s := range sources {
		var err error
		if names[i], err = l.members(ctx, whole.asArchive(), s); err != nil {
			return err
		}
	}
	members, err := l.cache.Extract(ctx, whole.asArchive(), slices.Concat(names...))
	if err != nil {
		return err
	}
	for i, s := range sources {
		_, pattern := l.split(s.path)
		for _, name := range names[i] {
			f := file{
				name: whole.name + "/" + name, given: whole.given + "/" + name, archive: whole.local,
				local: members[name].File, sha256: members[name].SHA256, wildcards: whole.wildcards,
			}
			if pattern != "" && pattern != name {
				f.wildcards += wildcardsOf(pattern, name)
			}
			s.files = append(s.files, f)
		}
	}
	return nil
}

// addRespelledMembers is addMembers with the languages spelled as the archive spells them.
func (l *locator) addRespelledMembers(ctx context.Context, whole file, sources []*source) error {
	all, err := l.cache.List(ctx, whole.asArchive())
	if err != nil {
		return err
	}
	for _, s := range sources {
		_, template := l.split(s.template)
		err := s.respell(template, all)
		if err != nil {
			return err
		}
	}
	return l.addMembers(ctx, whole, sources)
}

// members returns those that a source names. An archive's own name stands for its one corpus file.
func (l *locator) members(ctx context.Context, archive cache.Archive, s *source) ([]string, error) {
	_, pattern := l.split(s.path)
	if pattern != "" && !isPattern(pattern) {
		return []string{pattern}, nil
	}
	all, err := l.cache.List(ctx, archive)
	if err != nil || slices.Contains(all, pattern) {
		return []string{pattern}, err
	}
	names := slices.DeleteFunc(slices.Clone(all), packaging.MatchString)
	if pattern != "" {
		if names = matching(pattern, names); len(names) == 0 {
			return nil, fmt.Errorf("%w member that matches %s, but %s",
				cache.ErrNoMember, pattern, cache.DescribeMembers(all))
		}
	} else if len(names) != 1 {
		return nil, fmt.Errorf("it holds %s; go on through it as through a folder to say which, as in %s/%s",
			cache.DescribeMembers(all), path.Base(filepath.ToSlash(archive.Name)), exampleMember(names, s.request.Languages))
	}
	return names, nil
}

// exampleMember prefers a pattern for members that end in a language, as those of OPUS do.
func exampleMember(names, languages []string) string {
	for _, name := range names {
		ending := path.Ext(name)
		isEnding := func(code string) bool { return lang.Match(code, strings.TrimPrefix(ending, ".")) }
		if slices.ContainsFunc(languages, isEnding) {
			return strings.TrimSuffix(name, ending) + "." + languagePlaceholder
		}
	}
	return append(names, "FILE")[0]
}
