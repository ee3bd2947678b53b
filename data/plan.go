package data

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tolk-mt/tolk/data/internal/formats"
	"github.com/tolk-mt/tolk/lang"
)

const (
	roleTrain = "train"
	roleDev   = "dev"
	roleTest  = "test"
	roleBPE   = "bpe"

	roleMonolingual = "monolingual"
	roleSynthetic   = "synthetic"
)

// plan is what the options come to, worked out without opening a file.
type plan struct {
	version    int // of the rules
	directions []lang.Direction
	// inherited are the base model's other directions, and backtranslated those that get synthetic pairs.
	inherited, backtranslated []lang.Direction
	// untrained are the directions that dev and test sets serve beside the trained ones.
	untrained []lang.Direction
	tagged    bool
	// train lists the real parallel corpora, and extra the synthetic and monolingual ones.
	train, extra []*corpus
	// scored lists test sets before dev sets, so that a change of dev never moves a held-out test set.
	scored  []*corpus
	columns []*column // of train and extra
	streams []stream  // those of train first
	notices []string
}

// corpus is a [Corpus] with its name settled and only the directions and columns that are used.
type corpus struct {
	role, name string
	directions []lang.Direction
	columns    []*column
	weight     float64

	// A held-out set shares the columns of the corpus that it is taken from.
	heldOut bool
	holdout int // lines; zero chooses a number
}

// stream is one training corpus in one direction.
type stream struct {
	corpus         *corpus
	direction      lang.Direction
	source, target int // in plan.columns
	// index is in plan.streams, and twin that of the first stream with the same two columns.
	index, twin int
}

func newPlan(o Options) (*plan, error) {
	if err := o.checkSettings(); err != nil {
		return nil, err
	}
	o = o.withOneSpelling()
	train, err := checkAndName(roleTrain, o.Train)
	if err != nil {
		return nil, err
	}
	p := &plan{version: o.version()}
	if p.directions, err = o.TrainedDirections(); err != nil {
		return nil, err
	}
	for _, c := range train {
		if made := newCorpus(roleTrain, c, p.directions); p.used(made) {
			p.addStreams(made)
		}
	}
	if o.Backtranslation != nil {
		p.addSynthetic(o.Backtranslation.Corpora)
	}
	if err := p.addMonolingual(o.Monolingual); err != nil {
		return nil, err
	}
	if err := p.settleDirections(o); err != nil {
		return nil, err
	}
	if err := p.addScored(roleTest, o.Test, train); err != nil {
		return nil, err
	}
	if err := p.addScored(roleDev, o.Dev, train); err != nil {
		return nil, err
	}
	if o.Dev == nil || len(o.Dev) > 0 && p.version > firstVersion {
		p.addUnaskedDev()
	}
	if o.Backtranslation == nil || o.Backtranslation.Corpora != nil {
		return p, nil
	}
	return p, p.chooseBacktranslated(o)
}

// addUnaskedDev holds a dev set out of each corpus that has a direction without one.
func (p *plan) addUnaskedDev() {
	var served []lang.Direction
	taken := map[string]bool{}
	for _, c := range p.scored {
		if c.role == roleDev {
			served = append(served, c.directions...)
			taken[c.name] = true
		}
	}
	for _, c := range p.train {
		if len(without(c.directions, served)) == 0 {
			continue
		}
		made := &corpus{role: roleDev, name: c.name, columns: c.columns, heldOut: true}
		made.directions = without(p.heldOutDirections(c), served)
		for n := 2; taken[made.name]; n++ {
			made.name = fmt.Sprintf("%s-%d", c.name, n)
		}
		taken[made.name] = true
		p.scored = append(p.scored, made)
	}
}

// settleDirections decides on tags, and on the directions that are only scored.
func (p *plan) settleDirections(o Options) error {
	written := slices.Clone(p.directions)
	if o.Denoising > 0 {
		if len(p.monolingualLanguages()) == 0 {
			return errors.New("train.denoising: there is no text to denoise; add some under data.monolingual")
		}
		for _, language := range p.monolingualLanguages() {
			written = append(written, lang.Direction{To: language})
		}
	}
	if p.tagged = needsTags(written); o.Base != nil {
		p.tagged = o.Base.Tagged || needsTags(slices.Concat(written, o.Base.Directions))
		// A model that never saw tags has no way to be asked for a direction that it now leaves out.
		if p.tagged == o.Base.Tagged {
			p.inherited = without(o.Base.Directions, p.directions)
		}
	}
	p.untrained = slices.Concat(p.inherited, lang.Untrained(slices.Concat(p.directions, p.inherited)))
	return nil
}

// newCorpus keeps what serves some of the wanted directions.
func newCorpus(role string, c Corpus, wanted []lang.Direction) *corpus {
	made := &corpus{role: role, name: c.Name, weight: c.Weight, directions: intersect(wanted, c.offered())}
	var s *source
	used, written := languagesOf(made.directions), c.writtenCodes()
	for i, language := range c.Languages {
		if !slices.Contains(used, language) {
			continue
		}
		// A file with several languages is asked for all of them, so that its rows do not depend on the directions.
		from, to, location := 0, len(c.Languages), c.Path
		if !c.isOneFile() {
			s, from, to = nil, i, i+1
		}
		if location == "" {
			location = c.Paths[i]
		}
		if s == nil {
			request := formats.Request{Format: c.Format, Languages: written[from:to], Remedy: chooseColumns}
			if len(c.Columns) > 0 {
				request.Columns = c.Columns[from:to]
			}
			s = &source{role: role, template: location, request: request, maxLines: c.MaxLines}
			s.path = strings.ReplaceAll(location, languagePlaceholder, written[i])
		}
		col := &column{language: language, source: s, side: i - from}
		s.columns, made.columns = append(s.columns, col), append(made.columns, col)
	}
	return made
}

func (c Corpus) isOneFile() bool {
	return c.Path != "" && !strings.Contains(c.Path, languagePlaceholder)
}

func (c *corpus) String() string { return fmt.Sprintf("%s (data.%s)", c.name, c.role) }

func (c *corpus) languages() (codes []string) {
	for _, col := range c.columns {
		codes = append(codes, col.language)
	}
	return codes
}

// side returns the place of a language among the corpus's columns.
func (c *corpus) side(language string) int {
	return slices.IndexFunc(c.columns, func(col *column) bool { return col.language == language })
}

// used reports whether c serves any direction, and leaves a notice if it does not.
func (p *plan) used(c *corpus) bool {
	if len(c.directions) == 0 {
		p.notices = append(p.notices,
			fmt.Sprintf("data.%s: %s is not used: it has none of the trained directions %v", c.role, c.name, p.directions))
	}
	p.noteSpellings(c)
	return len(c.directions) > 0
}

func (p *plan) addStreams(c *corpus) {
	if c.role == roleTrain {
		p.train = append(p.train, c)
	} else {
		p.extra = append(p.extra, c)
	}
	for _, col := range c.columns {
		col.index = len(p.columns)
		p.columns = append(p.columns, col)
	}
	indexes := map[[2]int]int{} // of the corpus's streams, by their columns
	for _, d := range c.directions {
		s := stream{c, d, c.columns[c.side(d.From)].index, c.columns[c.side(d.To)].index, len(p.streams), len(p.streams)}
		if twin, found := indexes[[2]int{s.target, s.source}]; found {
			s.twin = twin
		}
		p.streams, indexes[[2]int{s.source, s.target}] = append(p.streams, s), s.index
	}
}

func (p *plan) addScored(role string, corpora, train []Corpus) error {
	corpora, err := checkAndName(role, corpora)
	if err != nil {
		return err
	}
	before := len(p.scored)
	for i, c := range corpora {
		made := newCorpus(role, c, slices.Concat(p.directions, p.untrained))
		if c.isHoldout() {
			if made, err = p.newHoldout(role, c, train); err != nil {
				return fmt.Errorf("data.%s, entry %d: %w", role, i+1, err)
			}
		}
		if p.used(made) {
			p.scored = append(p.scored, made)
		}
	}
	if len(corpora) > 0 && len(p.scored) == before {
		return fmt.Errorf("no entry of data.%s has any of the trained directions %v; check its languages", role, p.directions)
	}
	return nil
}

func (p *plan) newHoldout(role string, c Corpus, train []Corpus) (*corpus, error) {
	var names []string
	for _, t := range train {
		names = append(names, t.Name)
	}
	if c.Corpus == "" && len(names) == 1 {
		c.Corpus = names[0]
	}
	if !slices.Contains(names, c.Corpus) {
		return nil, fmt.Errorf("no training corpus is named %q; set corpus to one of: %s", c.Corpus, strings.Join(names, ", "))
	}
	made := &corpus{role: role, name: c.Name, heldOut: true, holdout: c.Holdout}
	for _, from := range p.train {
		if from.name == c.Corpus {
			made.columns, made.directions = from.columns, p.heldOutDirections(from)
		}
	}
	if len(c.Directions) > 0 {
		made.directions = intersect(made.directions, c.Directions)
	}
	return made, nil
}

// heldOutDirections returns those of a training corpus, and the others between its columns that have no real pairs.
func (p *plan) heldOutDirections(c *corpus) []lang.Direction {
	others := slices.Concat(without(p.directions, p.realDirections()), p.untrained)
	return slices.Concat(c.directions, intersect(others, allDirections(languagesOf(c.directions))))
}

func (p *plan) realDirections() []lang.Direction {
	var directions []lang.Direction
	for _, c := range p.train {
		directions = append(directions, c.directions...)
	}
	return distinct(directions)
}

// realStreams returns those of the real parallel corpora.
func (p *plan) realStreams() []stream {
	return slices.DeleteFunc(slices.Clone(p.streams), func(s stream) bool { return s.corpus.role != roleTrain })
}

// sources returns all that are read, once.
func (p *plan) sources() []*source {
	all := slices.Clone(p.columns)
	for _, c := range p.scored {
		if !c.heldOut {
			all = append(all, c.columns...)
		}
	}
	return sourcesOf(all)
}
