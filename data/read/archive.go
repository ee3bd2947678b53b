package read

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
	packaging = regexp.MustCompile(`(?i)(^|/)(__MACOSX/|[._][^/]*$|` +
		`(readme|licen[cs]e|copying|citation|info|about)(\.[^/]*)?$)`)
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
func (l *Locator) split(location string) (container, member string) {
	container, member = splitArchive(location)
	info, err := os.Stat(l.onDisk(container))
	if member != "" && err == nil && info.IsDir() {
		return location, ""
	}
	return container, member
}

// isArchive goes by a file's name, unless that may end in a language's code and the content is no archive.
func (l *Locator) isArchive(whole LocalFile, s *Source) bool {
	if !archiveName.MatchString(whole.Name) {
		return false
	}
	if _, member := l.split(s.location); member != "" {
		return true
	}
	name := unpack.TrimCompression(whole.Name)
	request := s.request()
	anyLanguage := len(s.Languages) == 0 && path.Ext(name) == ".tar"
	endsInLanguage := request.EndsInLanguage(name) || request.EndsInLanguage(whole.Name)
	mayBeText := s.Format != "" || anyLanguage || endsInLanguage
	return !mayBeText || unpack.IsArchive(whole.local, whole.Name)
}

// addFiles gives a file to the sources that name it, or if it is an archive their members of it.
func (l *Locator) addFiles(ctx context.Context, whole LocalFile, sources []*Source) error {
	var within []*Source
	for _, s := range sources {
		if l.isArchive(whole, s) {
			within = append(within, s)
		} else {
			s.Files = append(s.Files, whole)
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
		return fmt.Errorf("%s: %w", whole.Name, err)
	}
	return nil
}

func (f LocalFile) asArchive() cache.Archive {
	return cache.Archive{Name: f.Name, File: f.local, SHA256: f.SHA256}
}

func (l *Locator) addMembers(ctx context.Context, whole LocalFile, sources []*Source) error {
	names := make([][]string, len(sources))
	for i, s := range sources {
		var err error
		names[i], err = l.members(ctx, whole.asArchive(), s)
		if err != nil {
			return err
		}
	}
	members, err := l.cache.Extract(ctx, whole.asArchive(), slices.Concat(names...))
	if err != nil {
		return err
	}
	for i, s := range sources {
		_, pattern := l.split(s.location)
		for _, name := range names[i] {
			f := LocalFile{
				Name: whole.Name + "/" + name, Given: whole.Given + "/" + name, SHA256: members[name].SHA256,
				local: members[name].File, archive: whole.local, wildcards: whole.wildcards,
			}
			if pattern != "" && pattern != name {
				f.wildcards += wildcardsOf(pattern, name)
			}
			s.Files = append(s.Files, f)
		}
	}
	return nil
}

// addRespelledMembers is addMembers with the languages spelled as the archive spells them.
func (l *Locator) addRespelledMembers(ctx context.Context, whole LocalFile, sources []*Source) error {
	all, err := l.cache.List(ctx, whole.asArchive())
	if err != nil {
		return err
	}
	for _, s := range sources {
		_, template := l.split(s.Path)
		err := s.respell(template, all)
		if err != nil {
			return err
		}
	}
	return l.addMembers(ctx, whole, sources)
}

// members returns those that a source names. An archive's own name stands for its one corpus file.
func (l *Locator) members(ctx context.Context, archive cache.Archive, s *Source) ([]string, error) {
	_, pattern := l.split(s.location)
	if pattern != "" && !isPattern(pattern) {
		return []string{pattern}, nil
	}
	all, err := l.cache.List(ctx, archive)
	if err != nil || slices.Contains(all, pattern) {
		return []string{pattern}, err
	}
	names := slices.DeleteFunc(slices.Clone(all), packaging.MatchString)
	if pattern != "" {
		names = matching(pattern, names)
	}
	switch {
	case pattern != "" && len(names) == 0:
		return nil, fmt.Errorf("%w member that matches %s, but %s",
			cache.ErrNoMember, pattern, cache.DescribeMembers(all))
	case pattern == "" && len(names) != 1:
		return nil, fmt.Errorf("it holds %s; go on through it as through a folder to say which, as in %s/%s",
			cache.DescribeMembers(all), path.Base(filepath.ToSlash(archive.Name)), exampleMember(names, s.Languages))
	}
	return names, nil
}

// exampleMember prefers a pattern for members that end in a language, as those of OPUS do.
func exampleMember(names, languages []string) string {
	for _, name := range names {
		ending := path.Ext(name)
		isEnding := func(code string) bool { return lang.Match(code, strings.TrimPrefix(ending, ".")) }
		if slices.ContainsFunc(languages, isEnding) {
			return strings.TrimSuffix(name, ending) + "." + Placeholder
		}
	}
	return append(names, "FILE")[0]
}
