package clean

import (
	"strings"
)

// sentenceSet holds sentences folded, as they are after the text rules and before them.
type sentenceSet map[string]bool

func (c *Cleaner) add(s sentenceSet, set [][]string) {
	for _, side := range set {
		for _, text := range side {
			if c.isVersion1() {
				s[c.trimmed(text)] = true
			} else {
				s[fold(c.rewrite(text))] = true
				s[fold(text)] = true
			}
		}
	}
	delete(s, "")
}

func (c *Cleaner) isIn(s sentenceSet, text string) bool {
	if len(s) == 0 {
		return false
	}
	rewritten := c.rewrite(text)
	if c.isVersion1() {
		return s[strings.TrimSpace(rewritten)]
	}
	return s.hasFolded(rewritten) || (rewritten != text && s.hasFolded(text))
}

// hasFolded allocates nothing for most sentences.
func (s sentenceSet) hasFolded(text string) bool {
	var room [512]byte
	return s[string(appendFolded(room[:0], text))]
}

// LostToDefaultDev counts the pairs of a stream that are dropped for having just one side in a default dev set.
func (c *Cleaner) LostToDefaultDev(stream int) (pairs int) {
	s := &c.streams[stream]
	for line := range s.verdicts {
		if s.verdict(line) != dropOverlap {
			continue
		}
		if c.isIn(c.defaultDev, s.source.Lines.At(line)) != c.isIn(c.defaultDev, s.target.Lines.At(line)) {
			pairs++
		}
	}
	return pairs
}
