package translate

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/tolk-mt/tolk/internal/textio"
	"github.com/tolk-mt/tolk/translate/system"
)

// Score returns the likelihood of each target given its source. Neither is split into parts. Of
// the options, only From, To and BatchSize count. The system must be a [system.Scorer].
func (t *Translator) Score(ctx context.Context, sources, targets []string, o Options) ([]Likelihood, error) {
	s, err := t.newScoring(o)
	if err != nil {
		return nil, err
	}
	if len(sources) != len(targets) {
		return nil, fmt.Errorf("there are %d sources and %d targets; give a target for each source",
			len(sources), len(targets))
	}
	pairs := make([]system.Pair, len(sources))
	for i := range pairs {
		pairs[i] = system.Pair{Source: sources[i], Target: targets[i]}
	}
	t.inUse.RLock()
	defer t.inUse.RUnlock()
	return s.score(ctx, pairs, func(i int) string { return fmt.Sprint("pair ", i+1) })
}

// scoring is a translator that can score pairs, with options that have been checked.
type scoring struct {
	translator *Translator
	scorer     system.Scorer
	request    system.Request
}

func (t *Translator) newScoring(o Options) (scoring, error) {
	scorer, ok := t.system.(system.Scorer)
	if !ok {
		return scoring{}, cannot("score given translations")
	}
	r, err := t.request(Options{From: o.From, To: o.To, BatchSize: o.BatchSize}, 1)
	return scoring{t, scorer, r}, err
}

// score is called while the translator is in use. Errors call the i-th pair by name.
func (s scoring) score(ctx context.Context, pairs []system.Pair, name func(i int) string) ([]Likelihood, error) {
	if s.translator.closed {
		return nil, ErrClosed
	}
	for i, pair := range pairs {
		if !utf8.ValidString(pair.Source) || !utf8.ValidString(pair.Target) {
			return nil, fmt.Errorf("%s is not UTF-8", name(i))
		}
	}
	scores, err := s.scorer.Score(ctx, pairs, s.request)
	if refused, ok := errors.AsType[*system.PairError](err); ok {
		return nil, fmt.Errorf("%s %s", name(refused.Index), refused.Problem)
	}
	return scores, err
}

// ScoreFiles writes a line for each pair of lines in two files: the log-probability, the number of
// pieces and the mean, with tabs between them. It holds only a bounded part of the files.
func (t *Translator) ScoreFiles(
	ctx context.Context, out io.Writer, sourcePath, targetPath string, o Options,
) (err error) {
	s, err := t.newScoring(o)
	if err != nil {
		return err
	}
	source, err := textio.Open(sourcePath)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, source.Close()) }()
	target, err := textio.Open(targetPath)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, target.Close()) }()

	t.inUse.RLock()
	defer t.inUse.RUnlock()
	writer := bufio.NewWriter(out)
	for {
		first := source.Number() + 1
		pairs, err := readPairs(source, target)
		if err != nil || len(pairs) == 0 {
			return err
		}
		name := func(i int) string { return fmt.Sprintf("line %d of %s and %s", first+i, sourcePath, targetPath) }
		scores, err := s.score(ctx, pairs, name)
		if err != nil {
			return err
		}
		for _, l := range scores {
			fmt.Fprintf(writer, "%.6f\t%d\t%.6f\n", l.LogProb, l.Pieces, l.Mean())
		}
		if err := writer.Flush(); err != nil {
			return err
		}
	}
}

// readPairs returns the next chunk of two files.
func readPairs(source, target *textio.Reader) (pairs []system.Pair, err error) {
	for size := 0; len(pairs) < chunkLines && size < chunkBytes; {
		hasSource, hasTarget := source.Scan(), target.Scan()
		if hasSource && hasTarget {
			pairs = append(pairs, system.Pair{Source: source.Text(), Target: target.Text()})
			size += len(source.Bytes()) + len(target.Bytes())
			continue
		}
		sourceGoesOn := hasSource && !restIsBlank(source)
		targetGoesOn := hasTarget && !restIsBlank(target)
		if sourceGoesOn || targetGoesOn {
			err = textio.UnequalLines(source.Name(), source.Number(), target.Name(), target.Number())
		}
		break
	}
	return pairs, cmp.Or(source.Err(), target.Err(), err)
}

// restIsBlank reads from the present line to the end.
func restIsBlank(r *textio.Reader) bool {
	blank := true
	for more := true; more; more = r.Scan() {
		blank = blank && len(bytes.TrimSpace(r.Bytes())) == 0
	}
	return blank
}
