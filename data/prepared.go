package data

import (
	"cmp"
	"encoding/json"
	"errors"
	"iter"
	"slices"

	"github.com/tolk-mt/tolk/bpe"
	"github.com/tolk-mt/tolk/data/internal/store"
	"github.com/tolk-mt/tolk/lang"
)

// Prepared is an encoded training corpus with its dev and test sets. It is safe for concurrent use.
type Prepared struct {
	BPE *bpe.Model
	// Directions are those with pairs, and Inherited the others that the base model keeps.
	Directions, Inherited []lang.Direction
	// Backtranslated are the directions that get synthetic pairs, which are made from Monolingual.
	Backtranslated []lang.Direction
	Monolingual    []Text
	// Tagged says that each source starts with the tag of its target language.
	Tagged bool
	// Dev is in trained directions and UntrainedDev in the others that the model can take. Test is in both.
	Dev, UntrainedDev, Test []Set
	Inputs                  []Input
	Report                  Report
	// LongestSource and LongestTarget bound every sentence of every [Batch], with BPE-dropout too.
	LongestSource, LongestTarget int
	// Synthetic says that the text is generated, so that its scores say nothing about real language.
	Synthetic bool
	// Fingerprint hashes the inputs and options that shape the encoded corpus. Names, paths, the
	// budget and pinned sets do not enter it.
	Fingerprint string
	// Pinned has a later preparation use the same rules, held-out sets and files.
	Pinned Pinned

	job     *job
	store   *store.Store
	ids     []store.Rows[int32] // by column, like origins
	origins []origins
	streams []encodedStream // in the order of Report.Corpora
	pairs   int64           // in an epoch
	noise   Noise
	// warnings are those that preparing gives, and refusal what CheckKept returns.
	warnings []Warning
	refusal  error
}

type encodedStream struct {
	sources, targets store.Rows[int32]
	kept             []uint32
	dropped          droppedPairs
	prefix           []int32 // of each source
	// drawn is false for text that takes no part in batches.
	drawn, noised bool
}

// open loads a cached corpus and repeats what building it had to say.
func (j *job) open(dir string) (*Prepared, error) {
	s, err := store.Open(dir)
	if err != nil {
		return nil, err
	}
	p := &Prepared{
		Directions:     j.directions,
		Inherited:      j.inherited,
		Backtranslated: j.backtranslated,
		Tagged:         j.tagged,
		noise:          j.options.Noise,
		Inputs:         j.inputs,
		Synthetic:      j.options.Root == QuickstartRoot,
		job:            j,
		store:          s,
	}
	built, err := p.load(j)
	if err != nil {
		return nil, errors.Join(err, p.Close())
	}
	p.Pinned = Pinned{Version: j.version, Files: j.options.Pinned.Files}
	tables := slices.Clone(j.tables)
	for i, c := range j.scored {
		if t := built.HeldOut[i]; t != nil {
			tables[i] = t
			p.Pinned.HeldOut = append(p.Pinned.HeldOut, HeldOutSet{c.role, c.name, c.languages(), t})
		}
	}
	for _, set := range j.sets(roleDev, tables) {
		if slices.Contains(j.directions, set.Direction) {
			p.Dev = append(p.Dev, set)
		} else {
			p.UntrainedDev = append(p.UntrainedDev, set)
		}
	}
	p.Test = j.sets(roleTest, tables)
	p.Report = j.report(built.Streams, p.streams, j.options.Budget)
	p.warnings, p.refusal = j.judgeLosses(built.Streams)
	specimens := p.specimens(comparedLines)
	p.warnings = slices.Concat(p.warnings, p.findEntities(built.Entities), p.findUnlikeDev(specimens))
	p.announce(built, slices.Concat(findSwaps(specimens), p.warnings))
	return p, nil
}

func (p *Prepared) load(j *job) (built summary, err error) {
	content, err := store.Array[byte](p.store, summaryArray)
	if err != nil {
		return built, err
	}
	if err := json.Unmarshal(content, &built); err != nil {
		return built, err
	}
	if !j.fits(built) {
		return built, errors.New("it holds other corpora")
	}
	if content, err = store.Array[byte](p.store, subwordsArray); err != nil {
		return built, err
	}
	// The model outlives the mapping.
	if p.BPE, err = bpe.Parse(slices.Clone(content)); err != nil {
		return built, err
	}
	for column, col := range j.columns {
		ids, idsErr := store.OpenRows[int32](p.store, idsArray(column))
		origins, originsErr := store.Array[uint32](p.store, originsArray(col.source))
		if err := cmp.Or(idsErr, originsErr); err != nil {
			return built, err
		}
		p.ids, p.origins = append(p.ids, ids), append(p.origins, origins)
	}
	for i, s := range j.streams {
		prefix, prefixErr := j.prefix(s, p.BPE)
		dropped, droppedErr := openDropped(p.store, i)
		kept, keptErr := store.Array[uint32](p.store, keptArray(i))
		if err := cmp.Or(prefixErr, droppedErr, keptErr); err != nil {
			return built, err
		}
		encoded := encodedStream{sources: p.ids[s.source], targets: p.ids[s.target], kept: kept, dropped: dropped, prefix: prefix, drawn: len(kept) > 0}
		switch s.corpus.role {
		case roleMonolingual:
			encoded.drawn, encoded.noised = j.options.Denoising > 0, true
			p.Monolingual = append(p.Monolingual, p.textOf(s, kept))
		case roleSynthetic:
			encoded.noised = j.options.Backtranslation.Noised
		}
		if p.streams = append(p.streams, encoded); !encoded.drawn {
			continue
		}
		p.pairs += int64(len(kept))
		p.LongestSource = max(p.LongestSource, len(prefix)+built.Streams[i].LongestSource+1)
		p.LongestTarget = max(p.LongestTarget, built.Streams[i].LongestTarget+1)
	}
	return built, nil
}

// UsualLengthRatio returns the median of target over source pieces, in the real corpus and direction where that is greatest.
func (p *Prepared) UsualLengthRatio() (greatest float64) {
	for _, s := range p.streams[:len(p.job.realStreams())] {
		var ratios []float64
		for i := 0; i < len(s.kept); i += 1 + len(s.kept)/ratioSample {
			line := int(s.kept[i])
			ratios = append(ratios, float64(len(s.targets.At(line)))/float64(len(s.sources.At(line))))
		}
		slices.Sort(ratios)
		greatest = max(greatest, ratios[len(ratios)/2])
	}
	return greatest
}

// Pairs yields the kept training pairs, stream by stream, in the order of their files.
func (p *Prepared) Pairs() iter.Seq[Pair] {
	return func(yield func(Pair) bool) {
		for i, s := range p.streams {
			d := p.Report.Corpora[i].Direction
			if p.Report.Corpora[i].Kind == MonolingualText {
				continue
			}
			for _, line := range s.kept {
				if !yield(Pair{d.From, d.To, p.BPE.Decode(s.sources.At(int(line))), p.BPE.Decode(s.targets.At(int(line)))}) {
					return
				}
			}
		}
	}
}

// Close unmaps the corpus. The fields stay valid; samplers and the other methods must not be used afterwards.
func (p *Prepared) Close() error {
	if p == nil {
		return nil
	}
	p.streams, p.ids, p.origins = nil, nil, nil
	return p.store.Close()
}
