package data

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tolk-mt/tolk/data/internal/formats"
)

// locateCorpora finds the files of a plan, and puts those of each corpus beside their translations.
func (l *locator) locateCorpora(ctx context.Context, p *plan) error {
	for _, s := range p.sources() {
		s.request.Version = p.version
	}
	err := l.locateAll(ctx, p.sources())
	if err != nil || p.version == firstVersion { // which paired files by their order
		return err
	}
	for _, c := range slices.Concat(p.train, p.extra, p.scored) {
		sources := sourcesOf(c.columns)
		for i, s := range sources {
			err := s.checkOwnFiles(sources[:i])
			if err == nil {
				err = s.pairWith(sources[0], c.languages())
			}
			if err != nil {
				return fmt.Errorf("data.%s: %w", c.role, err)
			}
		}
	}
	return nil
}

// pairWith gives a pattern's files the order of their partners among those of another pattern.
// Partners have the same text in place of the wildcards, or else the same but for words like src,
// ref and the languages' codes.
func (s *source) pairWith(first *source, languages []string) error {
	if s == first || !s.isPattern() || !first.isPattern() {
		return nil
	}
	exact := func(f file) string { return f.wildcards }
	loose := func(f file) string { return withoutSides(f.wildcards, languages) }
	partners := make([]int, len(first.files)) // in s.files, from 1
	taken := make([]bool, len(s.files))
	for _, key := range []func(file) string{exact, loose} {
		theirs := placesBy(key, first.files, func(i int) bool { return partners[i] == 0 })
		ours := placesBy(key, s.files, func(i int) bool { return !taken[i] })
		for name, places := range theirs {
			if len(places) == 1 && len(ours[name]) == 1 {
				partners[places[0]], taken[ours[name][0]] = ours[name][0]+1, true
			}
		}
	}
	if i := slices.Index(partners, 0); i >= 0 {
		return noPartner(first.files[i], s)
	}
	if i := slices.Index(taken, false); i >= 0 {
		return noPartner(s.files[i], first)
	}
	found := slices.Clone(s.files)
	for i, partner := range partners {
		s.files[i] = found[partner-1]
	}
	return nil
}

func (s *source) isPattern() bool { return len(s.files) > 0 && s.files[0].wildcards != "" }

func placesBy(key func(file) string, files []file, isFree func(int) bool) map[string][]int {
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

func withoutSides(name string, languages []string) string {
	namesSide := func(word string) bool { return formats.NamesSide(word, languages) }
	return strings.Join(slices.DeleteFunc(wordInName.FindAllString(name, -1), namesSide), " ")
}

func noPartner(f file, other *source) error {
	return fmt.Errorf("%s has no partner of the same name among %s; add its translation, "+
		"narrow the pattern, or name the two files without one", f.name, RedactURL(other.path))
}

// cutBlankEnds has the next reading leave out the blank lines by which a file is longer than its
// translation. It reports whether there are any. Rows and length are as for checkLineCounts.
func (c *corpus) cutBlankEnds(rows func(s *source, file int) int, length func(side, row int) int) (cut bool) {
	files := len(c.columns[0].source.files)
	if slices.ContainsFunc(c.columns, func(col *column) bool { return len(col.source.files) != files }) {
		return false
	}
	before := make([]int, len(c.columns))
	for file := range files {
		shortest := rows(c.columns[0].source, file)
		for _, col := range c.columns {
			shortest = min(shortest, rows(col.source, file))
		}
		for side, col := range c.columns {
			count := rows(col.source, file)
			filled := count
			for filled > shortest && length(side, before[side]+filled-1) == 0 {
				filled--
			}
			f := &col.source.files[file]
			if count > shortest && filled == shortest && shortest > 0 && f.rows == 0 {
				f.rows, cut = shortest, true
			}
			before[side] += count
		}
	}
	return cut
}

// readTable reads a dev or test corpus.
func (c *corpus) readTable(say func(format string, args ...any)) (table, error) {
	t, counts := make(table, len(c.columns)), map[*source][]int{}
	for _, s := range sourcesOf(c.columns) {
		counts[s] = make([]int, len(s.files))
		err := s.readSound(say, func(file int, sides []string) error {
			for _, col := range s.columns {
				side := c.side(col.language)
				t[side] = append(t[side], sides[col.side])
			}
			counts[s][file]++
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	rows := func(s *source, file int) int { return counts[s][file] }
	if c.cutBlankEnds(rows, t.length) {
		return c.readTable(say)
	}
	return t, c.checkLineCounts(rows, t.length)
}
