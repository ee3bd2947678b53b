package align

import (
	"cmp"
	"slices"
	"strconv"
)

// Symmetry names a way to combine the links of the two directions.
type Symmetry string

// The ways to combine directions.
const (
	Forward      Symmetry = "forward" // at most one link for each target word
	Reverse      Symmetry = "reverse" // at most one for each source word
	Intersection Symmetry = "intersection"
	Union        Symmetry = "union"
	// GrowDiagFinalAnd (Koehn et al., 2005) adds to the intersection the links of the union that
	// neighbour it and cover a new word, and then those of which both words are still uncovered.
	GrowDiagFinalAnd Symmetry = "grow-diag-final-and"
)

var symmetries = []Symmetry{GrowDiagFinalAnd, Intersection, Union, Forward, Reverse}

// linkSet is a set of links under construction.
type linkSet struct {
	links   []Link
	covered [2][]bool
}

func (s *linkSet) add(l Link) {
	s.links = append(s.links, l)
	s.covered[0][l.Source], s.covered[1][l.Target] = true, true
}

// combine takes each target word's source and each source word's target, -1 for NULL.
func (s *linkSet) combine(best [2][]int, symmetry Symmetry) []Link {
	s.links = nil
	for side := range s.covered {
		s.covered[side] = resized(s.covered[side], len(best[1-side]))
		clear(s.covered[side])
	}
	found := func(direction int, l Link) bool {
		if direction == forward {
			return best[forward][l.Target] == l.Source
		}
		return best[reverse][l.Source] == l.Target
	}
	either := func(l Link) bool { return found(forward, l) || found(reverse, l) }
	addWhere := func(direction int, wanted func(Link) bool) {
		for generated, given := range best[direction] {
			l := Link{Source: given, Target: generated}
			if direction == reverse {
				l = Link{Source: generated, Target: given}
			}
			if given >= 0 && wanted(l) {
				s.add(l)
			}
		}
	}
	all := func(Link) bool { return true }
	switch symmetry {
	case Forward:
		addWhere(forward, all)
	case Reverse:
		addWhere(reverse, all)
	case Union:
		addWhere(forward, all)
		addWhere(reverse, func(l Link) bool { return !found(forward, l) })
	case Intersection, GrowDiagFinalAnd:
		addWhere(reverse, func(l Link) bool { return found(forward, l) })
	}
	if symmetry == GrowDiagFinalAnd {
		s.grow(either)
		for direction := range best {
			addWhere(direction, func(l Link) bool { return !s.covered[0][l.Source] && !s.covered[1][l.Target] })
		}
	}
	SortLinks(s.links)
	return s.links
}

// grow visits each link once, those that it adds included.
func (s *linkSet) grow(candidate func(Link) bool) {
	for queue := slices.Clone(s.links); len(queue) > 0; queue = queue[1:] {
		for _, step := range [...]Link{{-1, 0}, {0, -1}, {1, 0}, {0, 1}, {-1, -1}, {-1, 1}, {1, -1}, {1, 1}} {
			l := Link{queue[0].Source + step.Source, queue[0].Target + step.Target}
			inside := l.Source >= 0 && l.Source < len(s.covered[0]) && l.Target >= 0 && l.Target < len(s.covered[1])
			coversNewWord := inside && (!s.covered[0][l.Source] || !s.covered[1][l.Target])
			if coversNewWord && candidate(l) {
				s.add(l)
				queue = append(queue, l)
			}
		}
	}
}

// SortLinks puts links in the order of the source, then of the target.
func SortLinks(links []Link) {
	slices.SortFunc(links, func(a, b Link) int { return cmp.Or(a.Source-b.Source, a.Target-b.Target) })
}

// AppendLinks appends links in the usual form, "0-0 1-2".
func AppendLinks(text []byte, links []Link) []byte {
	for i, l := range links {
		if i > 0 {
			text = append(text, ' ')
		}
		text = strconv.AppendInt(text, int64(l.Source), 10)
		text = append(text, '-')
		text = strconv.AppendInt(text, int64(l.Target), 10)
	}
	return text
}
