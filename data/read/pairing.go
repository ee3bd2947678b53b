package read

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tolk-mt/tolk/data/internal/unpack"
	"github.com/tolk-mt/tolk/data/read/internal/formats"
)

// pairFiles puts the files of each source beside their translations.
func (c Corpus) pairFiles() error {
	sources := c.sources()
	if sources[0].Version == 1 { // which paired files by their order
		return nil
	}
	for i, s := range sources {
		if err := s.checkOwnFiles(sources[:i]); err != nil {
			return s.keyed(err)
		}
		if err := s.pairWith(sources[0], c.Languages()); err != nil {
			return s.keyed(err)
		}
	}
	return nil
}

// pairWith gives a pattern's files the order of their partners among those of another pattern.
// Partners have the same text in place of the wildcards, or else the same but for words like src,
// ref and the languages' codes, or else also but for their compression and leading zeros.
func (s *Source) pairWith(first *Source, languages []string) error {
	if s == first || !s.isPattern() || !first.isPattern() {
		return nil
	}
	exact := func(f LocalFile) string { return f.wildcards }
	loose := func(f LocalFile) string { return withoutSides(f.wildcards, languages) }
	plain := func(f LocalFile) string { return plainName(f.wildcards) }
	plainAndLoose := func(f LocalFile) string { return withoutSides(plain(f), languages) }
	partners := make([]int, len(first.Files)) // in s.Files, from 1
	taken := make([]bool, len(s.Files))
	for _, key := range []func(LocalFile) string{exact, loose, plain, plainAndLoose} {
		theirs := placesBy(key, first.Files, func(i int) bool { return partners[i] == 0 })
		ours := placesBy(key, s.Files, func(i int) bool { return !taken[i] })
		for name, places := range theirs {
			if len(places) == 1 && len(ours[name]) == 1 {
				partners[places[0]], taken[ours[name][0]] = ours[name][0]+1, true
			}
		}
	}
	if i := slices.Index(partners, 0); i >= 0 {
		return noPartner(first.Files[i], s)
	}
	if i := slices.Index(taken, false); i >= 0 {
		return noPartner(s.Files[i], first)
	}
	found := slices.Clone(s.Files)
	for i, partner := range partners {
		s.Files[i] = found[partner-1]
	}
	return nil
}

func (s *Source) isPattern() bool { return len(s.Files) > 0 && s.Files[0].wildcards != "" }

func placesBy(key func(LocalFile) string, files []LocalFile, isFree func(int) bool) map[string][]int {
	places := map[string][]int{}
	for i, f := range files {
		if isFree(i) {
			name := key(f)
			places[name] = append(places[name], i)
		}
	}
	return places
}

var wordInName = regexp.MustCompile(`\pL+|\pN+`)

var leadingZeros = regexp.MustCompile(`(^|\D)0+(\d)`)

// plainName leaves out the ending that gives a file's compression, and the zeros before a number.
func plainName(name string) string {
	return leadingZeros.ReplaceAllString(unpack.TrimCompression(name), "$1$2")
}

func withoutSides(name string, languages []string) string {
	namesSide := func(word string) bool { return formats.NamesSide(word, languages) }
	return strings.Join(slices.DeleteFunc(wordInName.FindAllString(name, -1), namesSide), " ")
}

func noPartner(f LocalFile, other *Source) error {
	return fmt.Errorf("%s has no partner of the same name among %s; add its translation, "+
		"narrow the pattern, or name the two files without one", f.Name, other)
}
