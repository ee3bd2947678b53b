package run

import (
	"cmp"
	"context"
	"slices"

	"github.com/tolk-mt/tolk/data"
)

// DataVersion returns that of the rules by which the run reads, holds out and cleans its data.
func (r *Record) DataVersion() int { return cmp.Or(r.manifest.DataVersion, 1) }

// HeldOutTests returns the test sets that a run holds out, or will once it begins, for other runs' [data.Pinned].
func HeldOutTests(ctx context.Context, o Options) ([]data.HeldOutSet, error) {
	earlier, err := (&folder{dir: o.Folder}).readManifest()
	if err != nil {
		return nil, err
	}
	o, err = o.tailored(ctx, earlier)
	if err != nil {
		return nil, err
	}
	corpus, err := Prepare(ctx, o)
	if err != nil {
		return nil, err
	}
	sets := slices.DeleteFunc(corpus.Pinned.HeldOut, func(s data.HeldOutSet) bool { return s.Role != "test" })
	return sets, corpus.Close()
}
