package data

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"

	"github.com/tolk-mt/tolk/bpe"
	"github.com/tolk-mt/tolk/data/clean"
	"github.com/tolk-mt/tolk/data/inspect"
	"github.com/tolk-mt/tolk/data/internal/lists"
	"github.com/tolk-mt/tolk/data/internal/store"
)

const corporaFolder = "corpora"

// The arrays of an encoded corpus.
const (
	summaryArray  = "summary.json"
	subwordsArray = "bpe.model"
)

// idsArray holds a row for each line of a column: its pieces, or nothing if it was left out.
func idsArray(column int) string { return fmt.Sprintf("column-%d.ids", column) }

// keptArray holds the lines that a stream keeps, in order.
func keptArray(stream int) string { return fmt.Sprintf("stream-%d.lines", stream) }

// summary is what an encoded corpus holds beside its arrays. It has no name or path, because runs
// that differ only in those share it.
type summary struct {
	Streams  []streamSummary
	HeldOut  []table               // for each of layout.scored
	Remarks  [][]remark            // for each training source
	Entities []inspect.EntityCount // for each column
	Notices  []string
}

type streamSummary struct {
	Read    int
	Dropped map[clean.Reason]int
	// LostToDefaultDev counts the overlapping pairs that have just one side in a default dev set.
	LostToDefaultDev int `json:"SharedWithUnasked"`
	// Lengths are in pieces.
	TargetPieces                 int64
	LongestSource, LongestTarget int
}

// openOrBuild opens the encoded corpus in the cache, and builds it if it is not there.
func (prep *preparation) openOrBuild(ctx context.Context, fingerprint string) (*Prepared, error) {
	key := prep.cacheKey(fingerprint, roleTest, roleDev)
	// A run that continues pins the sets that it drew, so the corpus that it built then still serves.
	for _, earlier := range lists.Distinct([]string{fingerprint, prep.cacheKey(fingerprint, roleTest)}) {
		if earlier == key {
			break
		}
		p, err := prep.underLock(ctx, earlier, func(dir string) (*Prepared, error) {
			p, _ := prep.open(dir) // nil unless it is whole and has the pinned sets
			return p, nil
		})
		if p != nil || err != nil {
			return p, err
		}
	}
	return prep.underLock(ctx, key, func(dir string) (*Prepared, error) {
		p, err := prep.open(dir)
		if err == nil {
			return p, nil
		}
		if _, absent := os.Stat(dir); absent == nil {
			prep.options.Progress.Printf("rebuilding the cached corpus %s: %v", dir, err)
		}
		if err := prep.build(ctx, dir); err != nil {
			return nil, err
		}
		return prep.open(dir)
	})
}

// underLock calls open with the folder of a cached corpus, while no other process may write it.
func (prep *preparation) underLock(
	ctx context.Context, key string, open func(dir string) (*Prepared, error),
) (p *Prepared, err error) {
	err = prep.cache.With(ctx, corporaFolder, key, func(dir string) (err error) {
		p, err = open(dir)
		return err
	})
	if err != nil {
		return nil, errors.Join(err, p.Close())
	}
	return p, nil
}

// open loads a cached corpus and repeats what building it had to say.
func (prep *preparation) open(dir string) (*Prepared, error) {
	s, err := store.Open(dir)
	if err != nil {
		return nil, err
	}
	p := &Prepared{
		Directions:     prep.directions,
		Inherited:      prep.inherited,
		Backtranslated: prep.backtranslated,
		Tagged:         prep.tagged,
		Inputs:         prep.inputs,
		Synthetic:      prep.options.Root == QuickstartRoot,
		prep:           prep,
		store:          s,
	}
	built, err := prep.readSummary(s)
	if err == nil {
		err = p.mapArrays(built)
	}
	if err != nil {
		return nil, errors.Join(err, p.Close())
	}
	p.fillSets(built.HeldOut)
	p.Report = p.report(built.Streams)
	p.warnings, p.refusal = prep.judgeLosses(built.Streams)
	samples := p.samples(comparedLines)
	unlikeDev := inspect.UnlikeDev(samples, languagesOf(p.Directions), prep.options.Text)
	p.warnings = slices.Concat(p.warnings, p.findEntities(built.Entities), unlikeDev)
	p.announce(built, slices.Concat(inspect.Swapped(samples), p.warnings))
	return p, nil
}

// readSummary refuses an encoded corpus that lacks the layout's streams or the pinned sets.
func (prep *preparation) readSummary(s *store.Store) (built summary, err error) {
	content, err := store.Array[byte](s, summaryArray)
	if err != nil {
		return built, err
	}
	if err := json.Unmarshal(content, &built); err != nil {
		return built, err
	}
	fits := len(built.Streams) == len(prep.streams) &&
		len(built.HeldOut) == len(prep.scored) &&
		len(built.Remarks) == len(sourcesOf(prep.trained()...))
	for i := 0; fits && i < len(prep.scored); i++ {
		fits = !prep.isPinned(i) || reflect.DeepEqual(prep.tables[i], built.HeldOut[i])
	}
	if !fits {
		return built, errors.New("it holds other corpora")
	}
	return built, nil
}

func (p *Prepared) mapArrays(built summary) error {
	content, err := store.Array[byte](p.store, subwordsArray)
	if err != nil {
		return err
	}
	p.BPE, err = bpe.Parse(slices.Clone(content)) // the model outlives the mapping
	if err != nil {
		return err
	}
	for _, col := range p.prep.columns {
		ids, idsErr := store.OpenRows[int32](p.store, idsArray(col.index))
		origins, originsErr := store.Array[uint32](p.store, originsArray(col.source))
		if err := cmp.Or(idsErr, originsErr); err != nil {
			return err
		}
		p.ids, p.origins = append(p.ids, ids), append(p.origins, origins)
	}
	for _, s := range p.prep.streams {
		if err := p.mapStream(s, built.Streams[s.index]); err != nil {
			return err
		}
	}
	return nil
}

func (p *Prepared) mapStream(s stream, built streamSummary) error {
	source, target, framesErr := p.frames(s)
	dropped, droppedErr := openDropped(p.store, s.index)
	kept, keptErr := store.Array[uint32](p.store, keptArray(s.index))
	if err := cmp.Or(framesErr, droppedErr, keptErr); err != nil {
		return err
	}
	encoded := encodedStream{stream: s, kept: kept, dropped: dropped, sourceFrame: source, targetFrame: target}
	encoded.drawn = len(kept) > 0
	if s.corpus.role == roleMonolingual {
		encoded.drawn = p.prep.options.Denoising > 0
		p.Monolingual = append(p.Monolingual, p.textOf(s, kept))
	}
	if encoded.drawn {
		p.LongestSource = max(p.LongestSource, source.Len()+built.LongestSource)
		p.LongestTarget = max(p.LongestTarget, target.Len()+built.LongestTarget)
	}
	p.streams = append(p.streams, encoded)
	return nil
}

// fillSets gives the corpus its dev and test sets, and pins those that were held out.
func (p *Prepared) fillSets(heldOut []table) {
	prep := p.prep
	p.Pinned = Pinned{Version: prep.version, Files: prep.options.Pinned.Files}
	tables := slices.Clone(prep.tables)
	for i, c := range prep.scored {
		if t := heldOut[i]; t != nil {
			tables[i] = t
			p.Pinned.HeldOut = append(p.Pinned.HeldOut, HeldOutSet{c.role, c.name, c.files().Languages(), t})
		}
	}
	for _, set := range prep.sets(roleDev, tables) {
		if slices.Contains(prep.directions, set.Direction) {
			p.Dev = append(p.Dev, set)
		} else {
			p.UntrainedDev = append(p.UntrainedDev, set)
		}
	}
	p.Test = prep.sets(roleTest, tables)
}
