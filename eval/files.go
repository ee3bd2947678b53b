package eval

import (
	"errors"
	"io"
	"math"
	"slices"

	"github.com/tolk-mt/tolk/internal/textio"
)

// CompareFiles is [Compare] on files, by default plain or gzipped. One of the paths may be "-", for stdin.
func CompareFiles(systems, references []string, stdin io.Reader, o Options) (*Report, error) {
	paths := slices.Concat(systems, references)
	if first := slices.Index(paths, "-"); first >= 0 && slices.Contains(paths[first+1:], "-") {
		return nil, errors.New("standard input can be read only once; give - for one file at most")
	}
	texts := make([]Text, len(paths))
	for i, path := range paths {
		var err error
		texts[i].Name = path
		if o.Name != nil {
			texts[i].Name = o.Name(path)
		}
		switch {
		case path == "-":
			texts[i].Name = "stdin"
			texts[i].Lines, err = textio.NewReader(stdin, texts[i].Name).All()
		case o.Read != nil:
			texts[i].Lines, err = o.Read(path, i < len(systems))
		default:
			texts[i].Lines, err = textio.ReadLines(path)
		}
		if err != nil {
			return nil, err
		}
	}
	cutBlankEnds(texts)
	return Compare(texts[:len(systems)], texts[len(systems):], o)
}

// cutBlankEnds drops the blank lines that an editor leaves at the end of some of the files.
func cutBlankEnds(texts []Text) {
	shortest := math.MaxInt
	for _, text := range texts {
		shortest = min(shortest, len(text.Lines))
	}
	for i := 0; shortest > 0 && i < len(texts); i++ {
		texts[i].Lines = textio.CutBlankEnd(texts[i].Lines, shortest)
	}
}
