package inspect

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"

	"github.com/tolk-mt/tolk/align"
	"github.com/tolk-mt/tolk/bpe"
	"github.com/tolk-mt/tolk/data/internal/pieces"
	"github.com/tolk-mt/tolk/data/internal/shift"
	"github.com/tolk-mt/tolk/data/read"
	"github.com/tolk-mt/tolk/lang"
)

const (
	// A lexicon is learned from at most about lexiconLines, which have at most about lexiconWordPairs
	// pairs of a source and a target piece. Learning takes time in proportion to those.
	lexiconLines, lexiconWordPairs = 20_000, 2_000_000
	// leastProbability is how likely two pieces must be as each other's translation to enter it.
	leastProbability = 0.2
	// shiftsNamed is how many shifts of a text get a warning.
	shiftsNamed = 6
)

// Bitext is two columns of a corpus that should be in step.
type Bitext struct {
	Corpus
	Direction lang.Direction
	// Place says where a row was read.
	Place func(row int) read.Place
}

// Pieces holds the subwords of each row of a column.
type Pieces interface {
	Len() int
	At(row int) []int32
}

// Misaligned names where the sides get out of step, by the lengths of their sentences.
func (b Bitext) Misaligned(sources, targets []string) []Warning {
	sides := [2][]string{sources, targets}
	return b.describe(shift.Find([2]int{len(sources), len(targets)}, func(side, row int) shift.Features {
		return shift.OfLength(len(sides[side][row]))
	}))
}

// MisalignedPieces is [Bitext.Misaligned] for encoded sources and targets. It also learns which subwords
// translate each other, so it is surer on a large text.
func (b Bitext) MisalignedPieces(
	ctx context.Context, subwords *bpe.Model, sides [2]Pieces, threads int,
) ([]Warning, error) {
	rows := sides[0].Len()
	wordPairs := float64(countPieces(sides[0])) * float64(countPieces(sides[1])) / float64(rows)
	stride := 2 + max(rows/lexiconLines, int(wordPairs/lexiconWordPairs))
	lexicon, err := learnLexicon(ctx, subwords, sides, stride, threads)
	if err != nil {
		return nil, err
	}
	return b.describe(shift.Find([2]int{rows, rows}, func(side, row int) shift.Features {
		features := lexicon.features(side, sides[side].At(row))
		// The aligner would vouch for any pair that it has seen.
		features.HasWords = row%stride != 0
		return features
	})), nil
}

func countPieces(column Pieces) (count int) {
	for row := range column.Len() {
		count += len(column.At(row))
	}
	return count
}

// lexicon describes each piece, by its id.
type lexicon []lexiconEntry

type lexiconEntry struct {
	bytes int
	// hash is that of the pair of words that the piece is in as a source and as a target. It is odd, or else zero.
	hash [2]uint32
}

// learnLexicon learns which pieces translate each other from every stride-th row.
func learnLexicon(ctx context.Context, subwords *bpe.Model, sides [2]Pieces, stride, threads int) (lexicon, error) {
	var sample []int
	for row := 0; row < sides[0].Len(); row += stride {
		sample = append(sample, row)
	}
	words := pieces.WordsOf(subwords)
	aligner, err := words.Align(ctx, sides[0], sides[1], sample, align.Options{Model: align.Model1, Threads: threads})
	if err != nil {
		return nil, err
	}
	sources, targets := map[string]uint32{}, map[string]uint32{}
	for pair := range aligner.Table(leastProbability) {
		isMutual := min(pair.Forward, pair.Reverse) >= leastProbability
		isNew := sources[pair.Source] == 0 && targets[pair.Target] == 0
		if isMutual && isNew {
			hash := crc32.ChecksumIEEE([]byte(pair.Source))<<1 | 1
			sources[pair.Source], targets[pair.Target] = hash, hash
		}
	}
	entries := make(lexicon, len(words))
	for id, word := range words {
		entries[id] = lexiconEntry{len(subwords.Text(int32(id))), [2]uint32{sources[word], targets[word]}}
	}
	return entries, errors.Join(ctx.Err(), aligner.Close())
}

func (l lexicon) features(side int, sentence []int32) shift.Features {
	var words [4]uint64
	bytes := 0
	for _, id := range sentence {
		hash := l[id].hash[side]
		words[hash>>7%4] |= uint64(hash&1) << (hash >> 1 % 64)
		bytes += l[id].bytes
	}
	features := shift.OfLength(bytes)
	features.Words = words
	return features
}

func (b Bitext) describe(shifts []shift.Shift) (warnings []Warning) {
	for i, s := range shifts[:min(len(shifts), shiftsNamed)] {
		at := b.Place(s.Row)
		message := fmt.Sprintf("%s: %s and %s %s", b.Corpus, b.Direction.From, b.Direction.To, b.describeOne(s, at))
		if i == shiftsNamed-1 && len(shifts) > shiftsNamed {
			message += fmt.Sprintf(", and change %d more times", len(shifts)-shiftsNamed)
		}
		warnings = append(warnings, Warning{"misaligned", message, &at})
	}
	return warnings
}

func (b Bitext) describeOne(s shift.Shift, at read.Place) string {
	where := fmt.Sprintf("near line %d of %s", at.Line, at.File)
	distance := fmt.Sprint(s.Offset, " later")
	switch {
	case s.Unrelated:
		return "slip out of step " + where + ": from there they do not seem to translate each other"
	case s.Offset == 0:
		return "are in step again " + where
	case s.Offset < 0:
		distance = fmt.Sprint(-s.Offset, " earlier")
	}
	return fmt.Sprintf("slip out of step %s: from there each %s sentence comes %s than its %s",
		where, b.Direction.To, distance, b.Direction.From)
}
