package data

import (
	"cmp"
	"context"
	"fmt"

	"github.com/tolk-mt/tolk/bpe"
	"github.com/tolk-mt/tolk/data/clean"
	"github.com/tolk-mt/tolk/data/internal/cache"
	"github.com/tolk-mt/tolk/data/internal/store"
	"github.com/tolk-mt/tolk/data/internal/sweep"
)

// encode stores each column's pieces, and each stream's kept and dropped pairs.
func (b *builder) encode(ctx context.Context, subwords *bpe.Model) error {
	pass := b.startPass("encoding")
	defer pass.Finish()
	encoders := make([]*bpe.Encoder, b.options.Threads)
	blocks := make([]encodedBlock, pass.Slots())
	ids := make([]clean.Pieces, len(b.columns))
	for column := range b.columns {
		rows := store.NewRowWriter[int32](b.out, idsArray(column))
		err := pass.Run(ctx, b.text[column].Len(), func(lines sweep.Block) {
			if encoders[lines.Worker] == nil {
				encoders[lines.Worker] = subwords.NewEncoder()
			}
			blocks[lines.Slot] = b.encodeBlock(blocks[lines.Slot], encoders[lines.Worker], column, lines)
		}, func(slot int) { blocks[slot].writeTo(rows) })
		if err != nil {
			return err
		}
		written, err := rows.Finish()
		if err != nil {
			return cache.Unwritable(err)
		}
		ids[column] = &written
	}
	if err := b.cleaner.ScreenEncoded(ctx, subwords, ids); err != nil {
		return err
	}
	b.summary.Streams = make([]streamSummary, len(b.streams))
	return sweep.Each(len(b.streams), b.options.Threads, func(i int) (err error) {
		s := b.streams[i]
		b.summary.Streams[i], err = b.writeStream(s, ids[s.source], ids[s.target])
		return err
	})
}

// encodedBlock is consecutive lines: line i ends at ids[ends[i]].
type encodedBlock struct {
	ids  []int32
	ends []int
}

// encodeBlock reuses the memory of an old block. A line that is dropped, or proves too long, has no pieces.
func (b *builder) encodeBlock(old encodedBlock, encoder *bpe.Encoder, column int, lines sweep.Block) encodedBlock {
	ids, ends := old.ids[:0], old.ends[:0]
	for line := lines.From; line < lines.To; line++ {
		start := len(ids)
		if b.cleaner.KeepsLine(column, line) {
			ids = encoder.Append(ids, b.cleaner.Line(column, line))
		}
		b.cleaner.ScreenLength(column, line, len(ids)-start)
		if !b.cleaner.KeepsLine(column, line) {
			ids = ids[:start]
		}
		ends = append(ends, len(ids))
	}
	return encodedBlock{ids, ends}
}

func (e encodedBlock) writeTo(rows *store.RowWriter[int32]) {
	start := 0
	for _, end := range e.ends {
		rows.Append(e.ids[start:end])
		start = end
	}
}

// writeStream stores the lines that a stream keeps, and the pairs that it drops.
func (b *builder) writeStream(s stream, sources, targets clean.Pieces) (streamSummary, error) {
	kept, dropped := store.NewWriter[uint32](b.out, keptArray(s.index)), newDroppedWriter(b.out, s.index)
	result := streamSummary{Read: b.text[s.source].Len(), LostToDefaultDev: b.cleaner.LostToDefaultDev(s.index)}
	for line := range result.Read {
		if v := b.cleaner.Verdict(s.index, line); v != clean.Keep {
			dropped.add(line, v, b.text[s.source].Rows.At(line), b.text[s.target].Rows.At(line))
			continue
		}
		kept.Append(uint32(line))
		source, target := len(sources.At(line)), len(targets.At(line))
		result.TargetPieces += int64(target)
		result.LongestSource = max(result.LongestSource, source)
		result.LongestTarget = max(result.LongestTarget, target)
	}
	_, keptErr := kept.Finish()
	if err := cmp.Or(keptErr, dropped.finish()); err != nil {
		return result, cache.Unwritable(err)
	}
	var err error
	_, result.Dropped, err = b.countKept(s)
	return result, err
}

// countKept refuses a stream of human text with no pair left.
func (b *builder) countKept(s stream) (kept int, dropped map[clean.Reason]int, err error) {
	kept, dropped = b.cleaner.Count(s.index)
	if kept > 0 || s.corpus.role == roleSynthetic {
		return kept, dropped, nil
	}
	lack := fmt.Sprintf("no %s pair left to train on", s.direction)
	if s.corpus.role == roleMonolingual {
		lack = "no usable line"
	}
	causes := loss{s, streamSummary{Dropped: dropped}}.causes(b.options.Filter)
	return 0, dropped, fmt.Errorf("data.%s: %s has %s (dropped: %s). %s",
		s.corpus.role, s.corpus.name, lack, describeDropped(dropped), causes)
}
