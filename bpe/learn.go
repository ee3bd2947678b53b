package bpe

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"unicode/utf8"
)

// LearnOptions sets the size of a model, by either Size or Merges.
type LearnOptions struct {
	// Size is the number of pieces, control symbols and bytes included.
	Size int
	// Merges is the number of pieces longer than one character.
	Merges int
	// Languages each get a tag.
	Languages []string
	// Notice, if set, hears where the model falls short of what was asked.
	Notice func(string)
}

// Validate reports options that no text could satisfy.
func (o LearnOptions) Validate() error {
	switch {
	case o.Size < 0 || o.Merges < 0:
		return errors.New("the vocabulary size and the number of merges cannot be negative")
	case (o.Size == 0) == (o.Merges == 0):
		return errors.New("give either a vocabulary size or a number of merges")
	}
	for _, code := range o.Languages {
		if code == "" || strings.ContainsAny(code, " \t\r\n") {
			return fmt.Errorf("%q is not a language code; write it like en or pt-BR", code)
		}
	}
	return nil
}

func (o LearnOptions) notice(format string, args ...any) {
	if o.Notice != nil {
		o.Notice(fmt.Sprintf(format, args...))
	}
}

// Learn makes a model from word counts by merging the most frequent pair of neighbours again and again
// (Sennrich et al., 2016). The model is smaller than asked when no pair is left that occurs twice.
func Learn(ctx context.Context, c *Counter, o LearnOptions) (*Model, error) {
	if err := o.Validate(); err != nil {
		return nil, err
	}
	alphabet, required := countAlphabet(c)
	if len(alphabet) == 1 {
		return nil, errors.New("there is no text to learn subwords from")
	}
	pieces := reservedPieces(o.Languages)
	room := o.Size - len(pieces)
	if o.Size > 0 && room < required {
		return nil, fmt.Errorf("a vocabulary of %d pieces is too small: this text needs at least %d "+
			"(%d characters, and %d bytes and control symbols)", o.Size, len(pieces)+required, required, len(pieces))
	}

	characters, wanted := len(alphabet), o.Merges
	if o.Size > 0 {
		// Rare characters get a piece only while characters take no more room than merges.
		characters = min(characters, max(required, room/2))
		wanted = room - characters
	}
	merges, err := learnMerges(ctx, c, alphabet[:characters], wanted)
	if err != nil {
		return nil, err
	}
	characters += min(wanted-len(merges), len(alphabet)-characters)
	if characters < len(alphabet) {
		o.notice("the %d rarest of %d characters have no piece of their own and are encoded as bytes",
			len(alphabet)-characters, len(alphabet))
	}

	texts := merges
	for _, r := range alphabet[:characters] {
		texts = append(texts, string(r))
	}
	for rank, text := range texts {
		name := strings.Replace(text, " ", spaceMark, 1)
		pieces = append(pieces, piece{name: name, score: float32(-rank), kind: normalKind})
	}
	const capped = "the text supports only %d %s, so the vocabulary is capped at that instead of %d"
	if len(pieces) < o.Size {
		o.notice(capped, len(pieces), "pieces", o.Size)
	} else if len(merges) < o.Merges {
		o.notice(capped, len(merges), "merges", o.Merges)
	}
	return newModel(pieces, bosName, eosName)
}

// learnMerges returns the text of up to wanted merges, in order.
func learnMerges(ctx context.Context, c *Counter, alphabet []rune, wanted int) ([]string, error) {
	runs, cells := countRuns(c, alphabet), 0
	for run := range runs.all {
		cells += utf8.RuneCountInString(run)
	}
	// Each cell takes part in at most three occurrences, which are numbered by int32.
	if limit := math.MaxInt32 / 3; cells > limit {
		return nil, fmt.Errorf("the distinct words hold more than %d characters; "+
			"learn subwords from a sample of the text", limit)
	}
	t := newPairTable(runs, alphabet, cells)
	var merges []string
	for len(merges) < wanted && ctx.Err() == nil {
		text, ok := t.mergeBest()
		if !ok {
			break
		}
		merges = append(merges, text)
	}
	return merges, ctx.Err()
}
