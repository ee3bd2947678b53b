package translate

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"unicode/utf8"

	"github.com/tolk-mt/tolk/internal/textio"
	"github.com/tolk-mt/tolk/model"
)

// Likelihood is how probable a model finds a given translation.
type Likelihood struct {
	// LogProb is the natural logarithm of the probability of all Pieces, which count the end of the sentence.
	LogProb float64
	Pieces  int
}

// Mean returns the log-probability per piece.
func (l Likelihood) Mean() float64 { return l.LogProb / float64(l.Pieces) }

// Score returns the likelihood of each target given its source. Neither is split into segments. Of
// the options, only From, To and BatchSize count.
func (t *Translator) Score(ctx context.Context, sources, targets []string, o Options) ([]Likelihood, error) {
	r, err := t.scoring(o)
	if err != nil {
		return nil, err
	}
	if len(sources) != len(targets) {
		return nil, fmt.Errorf("there are %d sources and %d targets; give a target for each source", len(sources), len(targets))
	}
	t.inUse.RLock()
	defer t.inUse.RUnlock()
	return t.score(ctx, sources, targets, r, func(i int) string { return fmt.Sprint("pair ", i+1) })
}

// scoring is a search in which each piece is forced, and whose scores are plain log-probabilities.
func (t *Translator) scoring(o Options) (request, error) {
	return t.resolve(Options{From: o.From, To: o.To, BatchSize: o.BatchSize, Beam: 1, LengthPenalty: model.PowerPenalty, Alpha: new(0.0)}, 1)
}

// score is called while t is in use. Errors call the i-th pair by name.
func (t *Translator) score(ctx context.Context, sources, targets []string, r request, name func(i int) string) ([]Likelihood, error) {
	if t.closed {
		return nil, ErrClosed
	}
	splitter, segments := newSplitter(t.model, r.to), make([]*segment, len(sources))
	for i := range segments {
		if !utf8.ValidString(sources[i]) || !utf8.ValidString(targets[i]) {
			return nil, fmt.Errorf("%s is not UTF-8", name(i))
		}
		source, target := splitter.encode(t.rewrite(sources[i])), splitter.encode(t.rewrite(targets[i]))
		if longer := max(len(source), len(target)); longer > MaxGivenPieces {
			return nil, fmt.Errorf("%s has a side of %d pieces, and the limit is %d; split it into sentences", name(i), longer, MaxGivenPieces)
		}
		segments[i] = &segment{source: t.model.Source(source, r.to), forced: t.model.Target(target)}
	}
	if err := t.searchAll(ctx, slices.Clone(segments), r); err != nil {
		return nil, err
	}
	scores := make([]Likelihood, len(segments))
	for i, s := range segments {
		scores[i] = Likelihood{s.results[0].score, len(s.forced)}
	}
	return scores, nil
}

// ScoreFiles writes a line for each pair of lines in two files: the log-probability, the number of
// pieces and the mean, with tabs between them. It holds only a bounded part of the files.
func (t *Translator) ScoreFiles(ctx context.Context, out io.Writer, sourcePath, targetPath string, o Options) (err error) {
	r, err := t.scoring(o)
	if err != nil {
		return err
	}
	var files [2]*textio.Reader
	for i, path := range []string{sourcePath, targetPath} {
		if files[i], err = textio.Open(path); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, files[i].Close()) }()
	}
	t.inUse.RLock()
	defer t.inUse.RUnlock()
	for writer := bufio.NewWriter(out); ; {
		first := files[0].Number() + 1
		sources, targets, err := readPairs(files[0], files[1])
		if err != nil || len(sources) == 0 {
			return err
		}
		scores, err := t.score(ctx, sources, targets, r, func(i int) string { return fmt.Sprintf("line %d of %s and %s", first+i, sourcePath, targetPath) })
		for _, l := range scores {
			fmt.Fprintf(writer, "%.6f\t%d\t%.6f\n", l.LogProb, l.Pieces, l.Mean())
		}
		if err = cmp.Or(err, writer.Flush()); err != nil {
			return err
		}
	}
}

// readPairs returns the next chunk of two files.
func readPairs(source, target *textio.Reader) (sources, targets []string, err error) {
	for size := 0; len(sources) < chunkLines && size < chunkBytes; size += len(source.Bytes()) + len(target.Bytes()) {
		hasSource, hasTarget := source.Scan(), target.Scan()
		if hasSource != hasTarget {
			longer := source
			if hasTarget {
				longer = target
			}
			if !restIsBlank(longer) {
				unequal := textio.UnequalLines(source.Name(), source.Number(), target.Name(), target.Number())
				return nil, nil, cmp.Or(source.Err(), target.Err(), unequal)
			}
		}
		if !hasSource || !hasTarget {
			break
		}
		sources, targets = append(sources, source.Text()), append(targets, target.Text())
	}
	return sources, targets, cmp.Or(source.Err(), target.Err())
}

// restIsBlank reads from the present line to the end.
func restIsBlank(r *textio.Reader) bool {
	blank := true
	for more := true; more; more = r.Scan() {
		blank = blank && len(bytes.TrimSpace(r.Bytes())) == 0
	}
	return blank
}
