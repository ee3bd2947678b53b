package align

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/tolk-mt/tolk/bpe"
	"github.com/tolk-mt/tolk/internal/atomicfile"
	"github.com/tolk-mt/tolk/internal/textio"
)

// FileOptions says how [Write] splits sentences and what it writes.
type FileOptions struct {
	Options
	// Exact tells words apart as they are typed; see [Words].
	Exact bool
	// Subwords, if set, is a subword model whose pieces are aligned in place of words.
	Subwords string
	// Scores adds a tab and the pair's score to each line.
	Scores bool
	// Table, if set, is a file to write the lexical table to, as tab-separated values.
	Table string
	// Inputs are the files that the sentences come from, which the table must not replace.
	Inputs []string
}

// leastListed is the smallest probability that the table lists.
const leastListed = 0.001

// Words splits a line at white space. So that raw text needs no tokeniser, each word is
// lower-cased and loses the punctuation around it, unless that is all it has.
func Words(line string) []string {
	words := strings.Fields(strings.ToLower(line))
	for i, word := range words {
		if bare := strings.TrimFunc(word, unicode.IsPunct); bare != "" {
			words[i] = bare
		}
	}
	return words
}

// Write aligns sources with their targets, and writes a line of links for each pair.
func Write(ctx context.Context, out io.Writer, sentences iter.Seq2[[2]string, error], o FileOptions) (err error) {
	split, err := o.splitter()
	if err != nil {
		return err
	}
	if err := o.checkTable(); err != nil {
		return err
	}
	a, err := Train(ctx, func(yield func(Pair, error) bool) {
		for sides, err := range sentences {
			if !yield(Pair{split(sides[0]), split(sides[1])}, err) {
				return
			}
		}
	}, o.Options)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, a.Close()) }()
	if o.Table != "" {
		if err := atomicfile.WriteBytes(o.Table, formatTable(a.Table(leastListed))); err != nil {
			return err
		}
	}
	writer := bufio.NewWriter(out)
	err = a.Each(ctx, func(found Alignment) error {
		line := AppendLinks(writer.AvailableBuffer(), found.Links)
		if o.Scores {
			line = fmt.Appendf(line, "\t%.4f", found.Score)
		}
		_, err := writer.Write(append(line, '\n'))
		return err
	})
	return cmp.Or(err, writer.Flush())
}

// checkTable refuses, before any work, a table that cannot be written or would replace an input.
func (o FileOptions) checkTable() error {
	if o.Table == "" {
		return nil
	}
	if _, err := os.Stat(filepath.Dir(o.Table)); err != nil {
		return fmt.Errorf("cannot write the table: %w", err)
	}
	return textio.CheckOutput(o.Table, append([]string{o.Subwords}, o.Inputs...)...)
}

func (o FileOptions) splitter() (func(string) []string, error) {
	switch {
	case o.Subwords == "" && o.Exact:
		return strings.Fields, nil
	case o.Subwords == "":
		return Words, nil
	}
	model, err := bpe.Load(o.Subwords)
	if err != nil {
		return nil, err
	}
	encoder := model.NewEncoder()
	return func(line string) (pieces []string) {
		for _, id := range encoder.Append(nil, line) {
			pieces = append(pieces, model.Piece(id))
		}
		return pieces
	}, nil
}

func formatTable(rows iter.Seq[Translation]) []byte {
	text := bytes.NewBufferString("source\ttarget\tp(target|source)\tp(source|target)\n")
	for row := range rows {
		fmt.Fprintf(text, "%s\t%s\t%.6f\t%.6f\n", row.Source, row.Target, row.Forward, row.Reverse)
	}
	return text.Bytes()
}
