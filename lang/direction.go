// Package lang holds what corpora, models and translators agree on: language codes, directions, the routes
// between them, and text rules.
//
// A code is kept as it was typed, and == compares it so. Where a user's code meets a model's or a file's,
// [Match] and [Find] compare what the two mean.
package lang

import (
	"fmt"
	"strings"
)

// Direction is an ordered pair of language codes, written "en>de". Codes are kept as typed.
type Direction struct{ From, To string }

// ParseDirection reads "en>de".
func ParseDirection(text string) (Direction, error) {
	from, to, _ := strings.Cut(text, ">")
	d := Direction{strings.TrimSpace(from), strings.TrimSpace(to)}
	if d.From == "" || d.To == "" || strings.Contains(d.To, ">") {
		return Direction{}, fmt.Errorf("%q is not a direction; write it like en>de", text)
	}
	return d, nil
}

func (d Direction) String() string { return d.From + ">" + d.To }

// MarshalText implements [encoding.TextMarshaler].
func (d Direction) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (d *Direction) UnmarshalText(text []byte) (err error) {
	*d, err = ParseDirection(string(text))
	return err
}

// Reverse returns the direction that leads back.
func (d Direction) Reverse() Direction { return Direction{d.To, d.From} }

// Reversed returns the reverse of each direction.
func Reversed(directions []Direction) []Direction {
	var reversed []Direction
	for _, d := range directions {
		reversed = append(reversed, d.Reverse())
	}
	return reversed
}
