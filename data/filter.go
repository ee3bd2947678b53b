package data

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/tolk-mt/tolk/data/internal/cache"
	"github.com/tolk-mt/tolk/data/internal/store"
)

// verdict is the fate of a line or a pair. A pair's is the greatest of its own and its two lines'.
type verdict uint8

const (
	keep verdict = iota
	dropAlignment
	dropRatio
	dropLanguage
	dropCopy
	dropDuplicate
	dropTooLong
	dropOverlap
	dropHeldOut
	dropEmpty
	dropMalformed
	dropInvalid
)

var reasons = [...]Reason{
	dropAlignment: LowAlignment, dropRatio: LengthRatio, dropLanguage: WrongLanguage, dropCopy: Untranslated, dropDuplicate: Duplicate,
	dropTooLong: TooLong, dropOverlap: Overlap, dropHeldOut: HeldOut, dropEmpty: Empty, dropMalformed: Malformed, dropInvalid: InvalidUTF8,
}

// tally counts pairs by verdict.
type tally [len(reasons)]int

func (t tally) dropped() map[Reason]int {
	dropped := map[Reason]int{}
	for v, n := range t {
		if verdict(v) != keep && n > 0 {
			dropped[reasons[v]] = n
		}
	}
	return dropped
}

const (
	// bytesPerPiece bounds the text of a piece, so that a huge line is dropped without being split.
	bytesPerPiece = 64
	// ratioSlack is how many pieces a side may have beyond the ratio. It spares short sentences.
	ratioSlack = 10
	// ratioSample is about how many pairs the usual ratio of a stream is measured on.
	ratioSample = 10_000
)

// screen judges each line by what shows before it is split into subwords.
func (b *builder) screen(ctx context.Context) error {
	sweep, finish := b.startSweep("checking")
	defer finish()
	for column, verdicts := range b.verdicts {
		err := sweep.run(ctx, len(verdicts), func(_, _, from, to int) {
			for line := from; line < to; line++ {
				if verdicts[line] == keep {
					verdicts[line] = b.judge(b.raw(column, line))
				}
			}
		}, nil)
		if err != nil {
			return err
		}
	}
	return nil
}

func (b *builder) judge(text string) verdict {
	switch cleaned := b.clean(text); {
	case cleaned == "":
		return dropEmpty
	case len(b.reserved) > 0 && b.reserved.has(b.forms(text)):
		return dropOverlap
	case len(cleaned)/bytesPerPiece > b.options.Filter.MaxLength:
		return dropTooLong
	}
	return keep
}

func (b *builder) verdict(s stream, line int) verdict {
	return max(b.verdicts[s.source][line], b.verdicts[s.target][line], b.pairVerdicts[s.index][line])
}

// checkKept refuses a stream with no pair left.
func (b *builder) checkKept(s stream, t tally) error {
	if t[keep] > 0 || s.corpus.role == roleSynthetic {
		return nil
	}
	lack := fmt.Sprintf("no %s pair left to train on", s.direction)
	if s.corpus.role == roleMonolingual {
		lack = "no usable line"
	}
	causes := loss{s, streamSummary{Dropped: t.dropped()}}.causes(b.options.Filter)
	return fmt.Errorf("data.%s: %s has %s (dropped: %s). %s",
		s.corpus.role, s.corpus.name, lack, describeDropped(t.dropped()), causes)
}

// screenRatio marks the pairs of a stream that have one side far longer than the other.
func (b *builder) screenRatio(s stream, ids []store.Rows[int32]) {
	usual, limit := b.usualRatio(s, ids), b.options.Filter.MaxRatio
	// A script that takes more pieces widens the limit on its own side, and never narrows the other's.
	// The text must be longer too, or the pieces are many only because its words are rare.
	exceeds := func(column, other, line int, widening float64) bool {
		return float64(len(ids[column].At(line))-ratioSlack) > limit*max(1, widening)*float64(len(ids[other].At(line))) &&
			float64(len(b.text[column].At(line))) > limit/2*float64(len(b.text[other].At(line)))
	}
	for line := range ids[s.source].Len() {
		if b.verdict(s, line) == keep && (exceeds(s.source, s.target, line, 1/usual) || exceeds(s.target, s.source, line, usual)) {
			b.pairVerdicts[s.index][line] = dropRatio
		}
	}
}

// writeStream stores the lines that a stream keeps, and the pairs that it drops.
func (b *builder) writeStream(s stream, ids []store.Rows[int32], out *store.Store) (streamSummary, error) {
	sources, targets := ids[s.source], ids[s.target]
	kept, dropped := store.NewWriter[uint32](out, keptArray(s.index)), newDroppedWriter(out, s.index)
	result := streamSummary{Read: sources.Len()}
	isUnasked := func(column, line int) bool { return b.unasked.has(b.forms(b.raw(column, line))) }
	var t tally
	for line := range sources.Len() {
		v := b.verdict(s, line)
		t[v]++
		if v == dropOverlap && isUnasked(s.source, line) != isUnasked(s.target, line) {
			result.SharedWithUnasked++
		}
		if v != keep {
			dropped.add(line, v, b.text[s.source].At(line), b.text[s.target].At(line))
			continue
		}
		source, target := len(sources.At(line)), len(targets.At(line))
		kept.Append(uint32(line))
		result.TargetPieces += int64(target)
		result.LongestSource, result.LongestTarget = max(result.LongestSource, source), max(result.LongestTarget, target)
	}
	result.Dropped = t.dropped()
	_, err := kept.Finish()
	if err = cmp.Or(err, dropped.finish()); err != nil {
		return result, cache.Unwritable(err)
	}
	return result, b.checkKept(s, t)
}

// usualRatio returns the median of target length over source length.
func (b *builder) usualRatio(s stream, ids []store.Rows[int32]) float64 {
	// The two ones make the median of a tiny corpus lean to equal lengths.
	ratios := []float64{1, 1}
	lines := ids[s.source].Len()
	for line := 0; line < lines; line += 1 + lines/ratioSample {
		if b.verdict(s, line) == keep {
			ratios = append(ratios, float64(len(ids[s.target].At(line)))/float64(len(ids[s.source].At(line))))
		}
	}
	slices.Sort(ratios)
	return ratios[len(ratios)/2]
}
