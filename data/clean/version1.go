package clean

import "github.com/tolk-mt/tolk/internal/shuffle"

// isVersion1 reports whether the text is cleaned for a run that began under the first version of the
// rules. Such runs did not store their held-out lines, and must find the same ones again. For them a
// sentence overlaps only its exact copy, and a side that fits its language badly is foreign on the word
// of [recognize.Language] alone.
func (c *Cleaner) isVersion1() bool { return c.options.Version == 1 }

// version1Draw tries every line in seeded order, so a repeated pair has a chance for each copy.
func (c *Cleaner) version1Draw(from corpus) drawRules {
	order := shuffle.Mix(c.options.Seed, drawKey)
	return drawRules{scattered(order, from.len()), c.trimmed, c.options.Filter.MaxLength}
}
