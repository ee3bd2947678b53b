package read

import (
	"context"

	"github.com/tolk-mt/tolk/internal/textio"
)

// AlignedReader reads texts whose lines go together, such as translations and their references. It
// pairs the files of each pattern with those of the first, as a [Locator] does. The zero value is ready.
type AlignedReader struct {
	first  *Source
	counts []int // of its files' lines
}

// ReadLines returns the sentences of a file in one language.
func (r *AlignedReader) ReadLines(ctx context.Context, name string, o FileOptions) ([]string, error) {
	o.Sides = 1
	f, err := FindFile(ctx, name, o)
	if err != nil {
		return nil, err
	}
	s := f.source
	paired := r.first != nil && s.isPattern()
	if paired {
		err = s.pairWith(r.first, o.Languages)
	}
	if err != nil {
		return nil, err
	}
	var lines []string
	counts := make([]int, len(s.Files))
	err = s.readStrictly(o.Progress, func(row Row) error {
		lines = append(lines, row.Sides[0])
		counts[row.File]++
		return nil
	})
	if err != nil {
		return nil, err
	}
	if r.first == nil && s.isPattern() {
		r.first, r.counts = s, counts
	}
	for i := 0; paired && i < len(counts)-1; i++ { // the last shows in the totals
		if counts[i] != r.counts[i] {
			return nil, textio.UnequalLines(r.first.Files[i].Name, r.counts[i], s.Files[i].Name, counts[i])
		}
	}
	return lines, nil
}
