package neural

import "slices"

// longestOpen is the most bytes at the end of a prefix whose pieces the model chooses.
const longestOpen = 32

// completion is a tree of the ways to spell the end of a prefix. A word's pieces depend on how it
// goes on: "Hu" is "▁H u", which never leads to "▁Hund". Nil stands for a prefix that has been spelled.
type completion struct {
	next map[int32]*completion
	// anyWord marks the completion after a word that has ended: any word, or the end of the sentence.
	anyWord bool
}

// longest returns the most pieces that it takes.
func (c *completion) longest() int {
	if c == nil {
		return 0
	}
	return longestOpen
}

// after returns what is left to spell after a piece.
func (c *completion) after(piece int32) *completion {
	if c == nil {
		return nil
	}
	return c.next[piece]
}

// banned returns, in ascending order, the pieces that cannot come next.
func (c *completion) banned(vocabulary int) []int32 {
	all := make([]int32, vocabulary)
	for piece := range all {
		all[piece] = int32(piece)
	}
	for piece := range c.next {
		all[piece] = -1
	}
	return slices.DeleteFunc(all, func(piece int32) bool { return piece < 0 })
}

// appendNeeded appends the pieces that a shortlist must have for it.
func (c *completion) appendNeeded(pieces []int32) []int32 {
	if c == nil || c.anyWord {
		return pieces
	}
	for piece, rest := range c.next {
		pieces = rest.appendNeeded(append(pieces, piece))
	}
	return pieces
}

// add lets it be spelled by the given pieces.
func (c *completion) add(pieces []int32) {
	for _, piece := range pieces[:len(pieces)-1] {
		if c.next[piece] == nil {
			c.next[piece] = &completion{next: map[int32]*completion{}}
		}
		c = c.next[piece]
	}
	c.next[pieces[len(pieces)-1]] = nil
}
