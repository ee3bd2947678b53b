package data

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tolk-mt/tolk/data/internal/lists"
	"github.com/tolk-mt/tolk/lang"
)

// The roles of corpora and other inputs.
const (
	roleTrain       = "train"
	roleDev         = "dev"
	roleTest        = "test"
	roleMonolingual = "monolingual"
	roleSynthetic   = "synthetic"
	roleBPE         = "bpe"
)

// layout is what the options come to, worked out without opening a file.
type layout struct {
	version    int // of the rules
	directions []lang.Direction
	// inherited are the base model's other directions, and backtranslated those that get synthetic pairs.
	inherited, backtranslated []lang.Direction
	// untrained are the directions that dev and test sets serve beside the trained ones.
	untrained []lang.Direction
	tagged    bool
	// train lists the real parallel corpora, and extra the synthetic and then the monolingual ones.
	train, extra []*corpus
	// scored lists test sets before dev sets, so that a change of dev never moves a held-out test set.
	scored  []*corpus
	columns []*column // of train and extra
	streams []stream  // of train and extra
	notices []string
}

// stream is one training corpus in one direction.
type stream struct {
	index          int // in layout.streams
	corpus         *corpus
	direction      lang.Direction
	source, target int // in layout.columns
	// isReverse says that an earlier stream has the same two columns.
	isReverse bool
}

func (s stream) has(column int) bool { return s.source == column || s.target == column }

func newLayout(o Options) (*layout, error) {
	if err := o.checkSettings(); err != nil {
		return nil, err
	}
	o = o.withOneSpelling()
	train, err := checkAndName(roleTrain, o.Train)
	if err != nil {
		return nil, err
	}
	directions, err := o.TrainedDirections()
	if err != nil {
		return nil, err
	}
	l := &layout{version: o.version(), directions: directions}
	for _, c := range train {
		l.add(l.newCorpus(roleTrain, c, l.directions))
	}
	if o.Backtranslation != nil {
		l.addSynthetic(o.Backtranslation.Corpora)
	}
	if err := l.addMonolingual(o.Monolingual); err != nil {
		return nil, err
	}
	if err := l.settleDirections(o); err != nil {
		return nil, err
	}
	if err := l.addScored(roleTest, o.Test, train); err != nil {
		return nil, err
	}
	if err := l.addScored(roleDev, o.Dev, train); err != nil {
		return nil, err
	}
	completesDev := len(o.Dev) > 0 && l.version > firstVersion
	if o.Dev == nil || completesDev {
		l.addDefaultDev()
	}
	beforeRounds := o.Backtranslation != nil && o.Backtranslation.Corpora == nil
	if beforeRounds {
		return l, l.chooseBacktranslated(o)
	}
	return l, nil
}

// add lists a corpus, or leaves a notice if it serves no direction.
func (l *layout) add(c *corpus) {
	if len(c.directions) == 0 {
		l.notice("data.%s: %s is not used: it has none of the trained directions %v", c.role, c.name, l.directions)
		return
	}
	l.noteSpellings(c)
	switch c.role {
	case roleDev, roleTest:
		l.scored = append(l.scored, c)
	case roleTrain:
		l.train = append(l.train, c)
		l.addStreams(c)
	default:
		l.extra = append(l.extra, c)
		l.addStreams(c)
	}
}

func (l *layout) notice(format string, args ...any) {
	l.notices = append(l.notices, fmt.Sprintf(format, args...))
}

func (l *layout) addStreams(c *corpus) {
	for _, col := range c.columns {
		col.index = len(l.columns)
		l.columns = append(l.columns, col)
	}
	added := map[lang.Direction]bool{}
	for _, d := range c.directions {
		l.streams = append(l.streams, stream{
			index: len(l.streams), corpus: c, direction: d,
			source: c.columns[c.side(d.From)].index, target: c.columns[c.side(d.To)].index,
			isReverse: added[lang.Direction{From: d.To, To: d.From}],
		})
		added[d] = true
	}
}

// settleDirections decides on tags, and on the directions that are only scored.
func (l *layout) settleDirections(o Options) error {
	written := slices.Clone(l.directions)
	if o.Denoising > 0 {
		if len(l.monolingualLanguages()) == 0 {
			return optionErrorf("train.denoising", "there is no text to denoise; add some under data.monolingual")
		}
		for _, language := range l.monolingualLanguages() {
			written = append(written, lang.Direction{To: language})
		}
	}
	l.tagged = needsTags(written)
	if o.Base != nil {
		l.tagged = o.Base.Tagged || needsTags(slices.Concat(written, o.Base.Directions))
		// A model that never saw tags has no way to be asked for a direction that it now leaves out.
		if l.tagged == o.Base.Tagged {
			l.inherited = lists.Without(o.Base.Directions, l.directions)
		}
	}
	l.untrained = slices.Concat(l.inherited, lang.Untrained(slices.Concat(l.directions, l.inherited)))
	return nil
}

// addScored adds the dev or the test sets.
func (l *layout) addScored(role string, corpora, train []Corpus) error {
	corpora, err := checkAndName(role, corpora)
	if err != nil {
		return err
	}
	before := len(l.scored)
	for i, c := range corpora {
		if !c.isHoldout() {
			l.add(l.newCorpus(role, c, slices.Concat(l.directions, l.untrained)))
			continue
		}
		made, err := l.newHoldout(role, c, train)
		if err != nil {
			return entryError(role, i+1, err)
		}
		l.add(made)
	}
	if len(corpora) > 0 && len(l.scored) == before {
		return fmt.Errorf("no entry of data.%s has any of the trained directions %v; check its languages",
			role, l.directions)
	}
	return nil
}

func (l *layout) newHoldout(role string, c Corpus, train []Corpus) (*corpus, error) {
	var names []string
	for _, t := range train {
		names = append(names, t.Name)
	}
	if c.Corpus == "" && len(names) == 1 {
		c.Corpus = names[0]
	}
	if !slices.Contains(names, c.Corpus) {
		return nil, fmt.Errorf("no training corpus is named %q; set corpus to one of: %s",
			c.Corpus, strings.Join(names, ", "))
	}
	made := &corpus{role: role, name: c.Name, heldOut: true, holdout: c.Holdout}
	for _, from := range l.train {
		if from.name == c.Corpus {
			made.columns, made.directions = from.columns, l.heldOutDirections(from)
		}
	}
	if len(c.Directions) > 0 {
		made.directions = lists.Intersect(made.directions, c.Directions)
	}
	return made, nil
}

// addDefaultDev holds a dev set out of each corpus that has a direction without one.
func (l *layout) addDefaultDev() {
	var served []lang.Direction
	taken := map[string]bool{}
	for _, c := range l.scored {
		if c.role == roleDev {
			served = append(served, c.directions...)
			taken[c.name] = true
		}
	}
	for _, c := range l.train {
		if len(lists.Without(c.directions, served)) == 0 {
			continue
		}
		made := &corpus{role: roleDev, name: takeName(c.name, taken), columns: c.columns, heldOut: true}
		made.directions = lists.Without(l.heldOutDirections(c), served)
		l.scored = append(l.scored, made)
	}
}

// heldOutDirections returns those of a training corpus, and the others between its columns that have no real pairs.
func (l *layout) heldOutDirections(c *corpus) []lang.Direction {
	others := slices.Concat(lists.Without(l.directions, l.realDirections()), l.untrained)
	return slices.Concat(c.directions, lists.Intersect(others, allDirections(languagesOf(c.directions))))
}

func (l *layout) realDirections() []lang.Direction {
	var directions []lang.Direction
	for _, c := range l.train {
		directions = append(directions, c.directions...)
	}
	return lists.Distinct(directions)
}

// realStreams returns those of the real parallel corpora, which come first.
func (l *layout) realStreams() []stream {
	return l.streams[:lists.Count(l.streams, func(s stream) bool { return s.corpus.role == roleTrain })]
}

// trained returns the corpora that have streams.
func (l *layout) trained() []*corpus { return slices.Concat(l.train, l.extra) }

// withFiles returns the corpora that are not held out of another.
func (l *layout) withFiles() []*corpus {
	return slices.DeleteFunc(slices.Concat(l.train, l.extra, l.scored), func(c *corpus) bool { return c.heldOut })
}
