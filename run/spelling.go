package run

import (
	"cmp"

	"github.com/tolk-mt/tolk/lang"
	"github.com/tolk-mt/tolk/model"
)

// spelledAs returns a direction with the codes that the known ones use for its languages, where they have them.
func spelledAs(known []lang.Direction, d lang.Direction) lang.Direction {
	own := model.Description{Directions: known}.Spell(d)
	return lang.Direction{From: cmp.Or(own.From, d.From), To: cmp.Or(own.To, d.To)}
}

// spelled returns directions with the corpus's codes.
func (c *runCorpus) spelled(directions []lang.Direction) []lang.Direction {
	var respelled []lang.Direction
	for _, d := range directions {
		respelled = append(respelled, spelledAs(c.modelDirections(), d))
	}
	return respelled
}
