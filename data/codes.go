package data

import (
	"slices"

	"github.com/tolk-mt/tolk/data/internal/lists"
	"github.com/tolk-mt/tolk/lang"
)

// withOneSpelling returns options that have one code for each language: the base model's, or else that of
// the directions, or else the first corpus's. Files are still found by the codes that were written for them.
func (o Options) withOneSpelling() Options {
	if o.version() == firstVersion {
		return o
	}
	var known []string
	if o.Base != nil {
		known = languagesOf(o.Base.Directions)
	}
	o.Directions = respellDirections(o.Directions, known)
	s := spelling{known: lists.AppendNew(known, languagesOf(o.Directions)...)}
	for _, c := range o.Train {
		s.trained = lists.AppendNew(s.trained, c.writtenCodes()...)
	}
	if len(o.Directions) == 0 {
		s.addLanguages(o)
	}
	o.Train = s.respellCorpora(o.Train)
	o.Dev = s.respellCorpora(o.Dev)
	o.Test = s.respellCorpora(o.Test)
	o.Monolingual = slices.Clone(o.Monolingual)
	for i := range o.Monolingual {
		m := &o.Monolingual[i]
		if m.written == "" {
			m.written, m.Language = m.Language, respell([]string{m.Language}, s.find)[0]
		}
	}
	if o.Backtranslation != nil {
		b := *o.Backtranslation
		b.Directions = respellDirections(b.Directions, s.known)
		o.Backtranslation = &b
	}
	return o
}

// spelling gives the codes of corpora those that the model gets.
type spelling struct {
	// known are the model's codes, and trained those that were written for the training corpora.
	known, trained []string
}

// find returns the known code that a corpus's is taken for. It never joins two scripts.
func (s *spelling) find(code string) (string, error) {
	if slices.Contains(s.known, code) {
		return code, nil
	}
	candidates := codesThat(lang.SameVariety, code, s.known)
	if len(candidates) == 0 {
		inScript := func(code, known string) bool { return lang.MatchInScript(code, s.scriptGiver(known)) }
		candidates = codesThat(inScript, code, s.known)
	}
	return lang.Find(code, candidates)
}

// scriptGiver returns the code whose script a known one is trained in. That is its own, unless the
// corpora have only another: zh is in that of zh-TW if there is no other Chinese.
func (s *spelling) scriptGiver(known string) string {
	matching := codesThat(lang.Match, known, s.trained)
	if len(matching) == 0 || len(codesThat(lang.MatchInScript, known, matching)) > 0 {
		return known
	}
	return matching[0]
}

// codesThat returns those of some codes that relate to one.
func codesThat(relate func(code, other string) bool, code string, codes []string) []string {
	return slices.DeleteFunc(slices.Clone(codes), func(other string) bool { return !relate(code, other) })
}

// addLanguages adds the codes of training corpora that no known code stands for. Varieties such as pt and
// pt-BR stay apart, since a model could not be asked for either if they were one; but not if it only reads them.
func (s *spelling) addLanguages(o Options) {
	onlyReadsVarieties := o.hasOneDirection()
	for _, code := range s.trained {
		matching := codesThat(lang.Match, code, s.trained)
		hasSeveral := func(c Corpus) bool { return len(lists.Intersect(c.writtenCodes(), matching)) > 1 }
		hasVarieties := len(codesThat(lang.SameVariety, code, matching)) < len(matching)
		isNewVariety := hasVarieties && len(codesThat(lang.SameVariety, code, s.known)) == 0
		staysApart := isNewVariety && !onlyReadsVarieties || slices.ContainsFunc(o.Train, hasSeveral)
		_, err := s.find(code)
		if err != nil || staysApart {
			s.known = lists.AppendNew(s.known, code)
		}
	}
}

// hasOneDirection reports whether all training corpora lead from one language and script into one variety.
func (o Options) hasOneDirection() bool {
	var all []lang.Direction
	for _, c := range o.Train {
		if len(c.Languages) != 2 {
			return false
		}
		all = lists.AppendNew(all, lang.Direction{From: c.Languages[0], To: c.Languages[1]})
		all = lists.AppendNew(all, c.Directions...)
	}
	differs := func(d lang.Direction) bool {
		return slices.ContainsFunc(all, func(other lang.Direction) bool {
			return !lang.MatchInScript(d.From, other.From) || !lang.SameVariety(d.To, other.To)
		})
	}
	return !o.AllDirections && !slices.ContainsFunc(all, differs)
}

// respell returns each code as the one that is found for it, unless two of them would become one.
func respell(codes []string, find func(code string) (string, error)) []string {
	spelled, uses := slices.Clone(codes), map[string]int{}
	for i, code := range codes {
		if found, err := find(code); err == nil {
			spelled[i] = found
		}
		uses[spelled[i]]++
	}
	for i, code := range spelled {
		if uses[code] > 1 {
			spelled[i] = codes[i]
		}
	}
	return spelled
}

func respellDirections(directions []lang.Direction, known []string) []lang.Direction {
	codes := languagesOf(directions)
	find := func(code string) (string, error) { return lang.Find(code, known) }
	return replaceCodes(directions, codes, respell(codes, find))
}

// replaceCodes puts to[i] for from[i].
func replaceCodes(directions []lang.Direction, from, to []string) []lang.Direction {
	replaced := slices.Clone(directions)
	for n := range replaced {
		for _, code := range []*string{&replaced[n].From, &replaced[n].To} {
			if i := slices.Index(from, *code); i >= 0 {
				*code = to[i]
			}
		}
	}
	return replaced
}

func (s *spelling) respellCorpora(corpora []Corpus) []Corpus {
	corpora = slices.Clone(corpora)
	for i := range corpora {
		switch c := &corpora[i]; {
		case len(c.Languages) == 0: // a held-out set
			c.Directions = respellDirections(c.Directions, s.known)
		case c.written == nil:
			c.written, c.Languages = c.Languages, respell(c.Languages, s.find)
			c.Directions = replaceCodes(respellDirections(c.Directions, c.written), c.written, c.Languages)
		}
	}
	return corpora
}

// writtenCodes returns the corpus's languages as its entry and its files have them.
func (c Corpus) writtenCodes() []string {
	if c.written == nil {
		return c.Languages
	}
	return c.written
}

// noteSpellings says which codes of a corpus are taken for others.
func (l *layout) noteSpellings(c *corpus) {
	for _, col := range c.columns {
		if written := col.source.Languages[col.side]; written != col.language && !c.heldOut {
			l.notice("data.%s: the %s of %s is taken for %s", c.role, written, c.name, col.language)
		}
	}
}
