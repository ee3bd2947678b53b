package inspect

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/tolk-mt/tolk/data/internal/lists"
	"github.com/tolk-mt/tolk/lang"
)

const (
	// apostrophes are written for one another.
	apostrophes = "'’ʼ´‘`"
	// A dev set has a usual spelling of a mark if leastLines have the mark, and usualShare of those that spelling.
	leastLines = 10
	usualShare = 0.8
	// A spelling is foreign to a dev set that has it for at most rareShare of the mark's uses. It gets a rule if
	// rareLines of a corpus have it, and a warning needs manyLines.
	rareShare = 0.02
	rareLines = 0.002
	manyLines = 0.1
)

// mark is a punctuation mark between words or within one, or at the end of a line.
type mark struct {
	character rune
	final     bool
}

// spelling is a mark as it is written, with any space before and after it.
type spelling struct {
	mark
	written string
}

// spellingsIn returns each that a line has, once.
func spellingsIn(line string) (spellings []spelling) {
	text := []rune(line)
	isLetter := func(i int) bool {
		return i >= 0 && i < len(text) && (unicode.IsLetter(text[i]) || unicode.IsMark(text[i]))
	}
	for i, character := range text {
		if strings.ContainsRune(apostrophes, character) {
			character = '\''
		} else if !unicode.IsPunct(character) {
			continue
		}
		start, end := i, i+1
		if start > 0 && text[start-1] == ' ' {
			start--
		}
		if end < len(text) && text[end] == ' ' {
			end++
		}
		final := end == len(text)
		if isLetter(start-1) && (final || isLetter(end)) {
			spellings = lists.AppendNew(spellings, spelling{mark{character, final}, string(text[start:end])})
		}
	}
	return spellings
}

// style counts the lines of a text by how they are written.
type style struct {
	text      []string
	spellings map[spelling]int
	marks     map[mark]int // sums their spellings
}

func styleOf(text []string) style {
	s := style{spellings: map[spelling]int{}, marks: map[mark]int{}}
	for _, line := range text {
		if line == "" {
			continue
		}
		s.text = append(s.text, line)
		for _, found := range spellingsIn(line) {
			s.spellings[found]++
			s.marks[found.mark]++
		}
	}
	return s
}

func (s style) share(lines int) float64 { return float64(lines) / float64(max(1, len(s.text))) }

// shareWith returns the part of the lines that have one of some spellings.
func (s style) shareWith(spellings []spelling) float64 {
	hasOne := func(line string) bool { return len(lists.Intersect(spellingsIn(line), spellings)) > 0 }
	return s.share(lists.Count(s.text, hasOne))
}

func (s style) shareWithCapitals() float64 {
	hasCapital := func(line string) bool { return strings.ContainsFunc(line, unicode.IsUpper) }
	return s.share(lists.Count(s.text, hasCapital))
}

// byFrequency returns the spellings, the commonest first.
func (s style) byFrequency() []spelling {
	isFinal := map[bool]int{true: 1}
	return slices.SortedFunc(maps.Keys(s.spellings), func(a, b spelling) int {
		return cmp.Or(s.spellings[b]-s.spellings[a], cmp.Compare(a.written, b.written), isFinal[a.final]-isFinal[b.final])
	})
}

// foreignSpellings returns how a corpus writes the marks that it mostly writes as a dev set does not, with
// the rule that gives each the dev set's spelling.
func foreignSpellings(train, dev style) (foreign []spelling, rules [][2]string) {
	spellings := train.byFrequency()
	for _, usual := range dev.byFrequency() {
		uses := float64(dev.marks[usual.mark])
		if uses < leastLines || float64(dev.spellings[usual]) < usualShare*uses {
			continue
		}
		var others []spelling
		lines := 0
		for _, other := range spellings {
			isRareInDev := float64(dev.spellings[other]) <= rareShare*uses
			isWorthARule := train.share(train.spellings[other]) >= rareLines
			if other.mark == usual.mark && isRareInDev && isWorthARule {
				others = append(others, other)
				lines += train.spellings[other]
			}
		}
		areMostUses := 2*lines > train.marks[usual.mark]
		if train.share(lines) < manyLines || !areMostUses {
			continue
		}
		for _, other := range others {
			foreign = append(foreign, other)
			rules = append(rules, [2]string{other.written, usual.written})
		}
	}
	return foreign, rules
}

// UnlikeDev names the training text in some languages that is tokenised, spelled or cased unlike the dev
// files of its language, or if there are none the test files. A model writes as its training text does.
// A remedy keeps the rules that are present.
func UnlikeDev(samples []Sample, languages []string, present lang.Rules) (warnings []Warning) {
	scored := map[string]map[string][]string{"dev": {}, "test": {}} // by role and language
	var training []Sample
	for _, s := range samples {
		texts := scored[s.Role]
		if texts == nil {
			training = append(training, s)
			continue
		}
		for side, code := range s.Languages {
			texts[code] = append(texts[code], s.Lines[side]...)
		}
	}
	for _, code := range languages {
		role := "dev"
		if scored[role][code] == nil {
			role = "test"
		}
		dev := styleOf(scored[role][code])
		if len(dev.text) < leastLines {
			continue
		}
		for _, s := range training {
			for _, fault := range compareStyles(styleOf(s.in(code)), dev, scored[role], present) {
				message := fmt.Sprintf("%s: its %s text is tokenised or spelled unlike that of data.%s: %s",
					s, code, role, fault)
				warnings = append(warnings, Warning{Kind: "unlike_dev", Message: message})
			}
		}
	}
	return warnings
}

// compareStyles takes the dev text of every language too, since a rule applies to all.
func compareStyles(train, dev style, allDev map[string][]string, present lang.Rules) (faults []string) {
	if len(train.text) < leastLines {
		return nil
	}
	inTrain, inDev := train.shareWithCapitals(), dev.shareWithCapitals()
	if min(inTrain, inDev) <= rareShare && max(inTrain, inDev) >= usualShare {
		const format = "%.0f%% of its lines have a capital, against %.0f%%; give both in the same case"
		faults = append(faults, fmt.Sprintf(format, 100*inTrain, 100*inDev))
	}
	foreign, rules := foreignSpellings(train, dev)
	if len(foreign) == 0 {
		return faults
	}
	remedy := "give both with the same tokenisation, or with none"
	if spares(rules, allDev) {
		remedy = "to make them alike, set " + replaceSetting(rules, present)
	}
	return append(faults, fmt.Sprintf("%.0f%% of its lines have the likes of %q for %q, against %.0f%%; %s",
		100*train.shareWith(foreign), rules[0][0], rules[0][1], 100*dev.shareWith(foreign), remedy))
}

// spares reports whether rules leave nearly every line of each text as it is.
func spares(rules [][2]string, texts map[string][]string) bool {
	rewrite, _ := lang.Rules{Replace: rules}.Compile() // no spelling is empty
	for _, text := range texts {
		changed := lists.Count(text, func(line string) bool { return rewrite(line) != line })
		if float64(changed) > manyLines/2*float64(len(text)) {
			return false
		}
	}
	return true
}
