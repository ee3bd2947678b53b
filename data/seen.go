package data

import (
	"fmt"
	"slices"

	"github.com/tolk-mt/tolk/lang"
)

// Seen is what the model that is fine-tuned was trained on. Lines that are held out of that would flatter it.
// The zero value is nothing.
type Seen struct {
	// Files are the SHA-256 of its parallel training files, and Directions those that it learned.
	Files      []string
	Directions []lang.Direction
	// HeldOut are the sets that were kept from it.
	HeldOut []HeldOutSet
}

// directionsOf returns those of a held-out set whose pairs the model has read, one way or the other.
func (s Seen) directionsOf(c *corpus) []lang.Direction {
	hasRead := func(language string) bool {
		for _, f := range c.columns[c.side(language)].source.Files {
			if slices.Contains(s.Files, f.SHA256) {
				return true
			}
		}
		return false
	}
	return slices.DeleteFunc(slices.Clone(c.directions), func(d lang.Direction) bool {
		learned := slices.Contains(s.Directions, d) || slices.Contains(s.Directions, d.Reverse())
		return !learned || !hasRead(d.From) || !hasRead(d.To)
	})
}

// avoidSeen has a set that would come from pairs which the base has read be the one that was kept from
// the base. Where there is none, a default dev set leaves out those directions, and any other is refused.
func (prep *preparation) avoidSeen() error {
	o := &prep.options
	if prep.version == firstVersion {
		return nil
	}
	kept := Pinned{HeldOut: o.Seen.HeldOut}
	for _, c := range prep.scored {
		if !c.heldOut {
			continue
		}
		seen := o.Seen.directionsOf(c)
		switch {
		case len(seen) == 0:
		case kept.tableFor(c) != nil:
			same := slices.IndexFunc(kept.HeldOut, func(s HeldOutSet) bool { return s.tableFor(c) != nil })
			o.Pinned.HeldOut = append(slices.Clip(o.Pinned.HeldOut), kept.HeldOut[same])
		case c.isDefaultDev():
			c.directions = slices.DeleteFunc(c.directions, func(d lang.Direction) bool { return slices.Contains(seen, d) })
			o.Progress.Printf("no dev set for %v is held out of %s, since model.from was trained on it; "+
				"give one as files under data.dev", seen, c.name)
		default:
			return fmt.Errorf("data.%s: %s would be held out of pairs that model.from was trained on; "+
				"give the set as files, or hold it out of another corpus", c.role, c.name)
		}
	}
	prep.scored = slices.DeleteFunc(prep.scored, func(c *corpus) bool { return len(c.directions) == 0 })
	return nil
}
