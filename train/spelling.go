package train

import (
	"slices"

	"github.com/tolk-mt/tolk/lang"
)

// spelledAs returns a direction with the codes that the known ones use for its languages, where they have them.
func spelledAs(known []lang.Direction, d lang.Direction) lang.Direction {
	var codes []string
	for _, k := range known {
		codes = append(codes, k.From, k.To)
	}
	slices.Sort(codes)
	codes = slices.Compact(codes)
	spell := func(code string) string {
		if found, err := lang.Find(code, codes); err == nil {
			return found
		}
		return code
	}
	return lang.Direction{From: spell(d.From), To: spell(d.To)}
}

// spelled returns directions with the corpus's codes.
func (c *runCorpus) spelled(directions []lang.Direction) []lang.Direction {
	var respelled []lang.Direction
	for _, d := range directions {
		respelled = append(respelled, spelledAs(c.modelDirections(), d))
	}
	return respelled
}
