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
	known = lists.AppendNew(known, languagesOf(o.Directions)...)
	if len(o.Directions) == 0 {
		known = addLanguages(known, o.Train)
	}
	o.Train = respellCorpora(o.Train, known)
	o.Dev = respellCorpora(o.Dev, known)
	o.Test = respellCorpora(o.Test, known)
	o.Monolingual = slices.Clone(o.Monolingual)
	for i := range o.Monolingual {
		m := &o.Monolingual[i]
		if m.written == "" {
			m.written, m.Language = m.Language, respell([]string{m.Language}, known)[0]
		}
	}
	if o.Backtranslation != nil {
		b := *o.Backtranslation
		b.Directions = respellDirections(b.Directions, known)
		o.Backtranslation = &b
	}
	return o
}

// addLanguages adds the codes of corpora that no known code stands for. Where the corpora tell varieties
// apart, as with pt, pt-BR and pt-PT, or with two in one corpus, each stays a language of its own.
func addLanguages(known []string, corpora []Corpus) []string {
	var codes []string
	for _, c := range corpora {
		codes = lists.AppendNew(codes, c.Languages...)
	}
	for _, code := range codes {
		_, err := lang.Find(code, known)
		if err != nil || hasVarieties(code, codes, corpora) {
			known = lists.AppendNew(known, code)
		}
	}
	return known
}

// hasVarieties reports whether the codes that match one, or match those, must be told apart.
func hasVarieties(code string, codes []string, corpora []Corpus) bool {
	matching := func(code string) []string {
		return slices.DeleteFunc(slices.Clone(codes), func(other string) bool { return !lang.Match(code, other) })
	}
	group := matching(code)
	contradicts := func(member string) bool { return !slices.Equal(matching(member), group) }
	hasSeveral := func(c Corpus) bool { return len(lists.Intersect(c.Languages, group)) > 1 }
	return len(group) > 1 && (slices.ContainsFunc(group, contradicts) || slices.ContainsFunc(corpora, hasSeveral))
}

// respell returns each code as the known one that it stands for, unless two of them would become one.
func respell(codes, known []string) []string {
	spelled, uses := slices.Clone(codes), map[string]int{}
	for i, code := range codes {
		if found, err := lang.Find(code, known); err == nil {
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
	return replaceCodes(directions, codes, respell(codes, known))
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

func respellCorpora(corpora []Corpus, known []string) []Corpus {
	corpora = slices.Clone(corpora)
	for i := range corpora {
		switch c := &corpora[i]; {
		case len(c.Languages) == 0: // a held-out set
			c.Directions = respellDirections(c.Directions, known)
		case c.written == nil:
			c.written, c.Languages = c.Languages, respell(c.Languages, known)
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
