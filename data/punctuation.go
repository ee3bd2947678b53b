package data

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/tolk-mt/tolk/lang"
)

const (
	// apostrophes are written for one another.
	apostrophes = "'’ʼ´‘`"
	// A dev set has a way of writing a sign if it uses the sign on leastSignLines, and that way for usualWay of them.
	leastSignLines = 10
	usualWay       = 0.8
	// A way is foreign to a dev set that has it for at most rareWay of the sign's uses. It gets a rule if
	// rareLines of a corpus have it, and a warning needs manyLines.
	rareWay   = 0.02
	rareLines = 0.002
	manyLines = 0.1
)

// sign is a punctuation mark between words or within one, or at the end of a line.
type sign struct {
	mark  rune
	final bool
}

// way is a sign as it is written, with any space before and after it.
type way struct {
	sign
	written string
}

// waysIn returns each way that a line has, once.
func waysIn(line string) (ways []way) {
	text := []rune(line)
	isLetter := func(i int) bool {
		return i >= 0 && i < len(text) && (unicode.IsLetter(text[i]) || unicode.IsMark(text[i]))
	}
	for i, mark := range text {
		if strings.ContainsRune(apostrophes, mark) {
			mark = '\''
		} else if !unicode.IsPunct(mark) {
			continue
		}
		start, end := i, i+1
		if start > 0 && text[start-1] == ' ' {
			start--
		}
		if end < len(text) && text[end] == ' ' {
			end++
		}
		if final := end == len(text); isLetter(start-1) && (final || isLetter(end)) {
			ways = appendNew(ways, way{sign{mark, final}, string(text[start:end])})
		}
	}
	return ways
}

// habits counts the lines of a text by how they are written.
type habits struct {
	text  []string
	ways  map[way]int
	signs map[sign]int // sums their ways
	// capitals counts the lines that have one.
	capitals int
}

func habitsOf(text []string) habits {
	h := habits{ways: map[way]int{}, signs: map[sign]int{}}
	for _, line := range text {
		if line == "" {
			continue
		}
		h.text = append(h.text, line)
		h.capitals += countTrue(strings.ContainsFunc(line, unicode.IsUpper))
		for _, w := range waysIn(line) {
			h.ways[w]++
			h.signs[w.sign]++
		}
	}
	return h
}

func (h habits) share(lines int) float64 { return float64(lines) / float64(max(1, len(h.text))) }

// shareWith returns the part of the lines that have one of some ways.
func (h habits) shareWith(ways []way) float64 {
	lines := 0
	for _, line := range h.text {
		lines += countTrue(len(intersect(waysIn(line), ways)) > 0)
	}
	return h.share(lines)
}

// sortedWays returns the commonest first.
func (h habits) sortedWays() []way {
	return slices.SortedFunc(maps.Keys(h.ways), func(a, b way) int {
		return cmp.Or(h.ways[b]-h.ways[a], cmp.Compare(a.written, b.written), countTrue(a.final)-countTrue(b.final))
	})
}

// foreignWays returns how a corpus writes the signs that it mostly writes as a dev set does not, with
// the rule that gives each the dev set's way.
func foreignWays(train, dev habits) (foreign []way, rules [][2]string) {
	ways := train.sortedWays()
	for _, usual := range dev.sortedWays() {
		uses := float64(dev.signs[usual.sign])
		if uses < leastSignLines || float64(dev.ways[usual]) < usualWay*uses {
			continue
		}
		var others []way
		lines := 0
		for _, w := range ways {
			if w.sign == usual.sign && float64(dev.ways[w]) <= rareWay*uses && train.share(train.ways[w]) >= rareLines {
				others = append(others, w)
				lines += train.ways[w]
			}
		}
		if train.share(lines) < manyLines || 2*lines <= train.signs[usual.sign] {
			continue
		}
		for _, w := range others {
			foreign, rules = append(foreign, w), append(rules, [2]string{w.written, usual.written})
		}
	}
	return foreign, rules
}

// findUnlikeDev names the training text that is tokenised, spelled or cased unlike the dev files of its
// language, or if there are none the test files. A model writes as its training text does.
func (p *Prepared) findUnlikeDev(specimens []specimen) (warnings []Warning) {
	scored := map[string]map[string][]string{roleDev: {}, roleTest: {}} // by role and language
	for _, s := range specimens {
		for side, col := range s.columns {
			if texts := scored[s.role]; texts != nil {
				texts[col.language] = append(texts[col.language], s.text[side]...)
			}
		}
	}
	for _, code := range languagesOf(p.Directions) {
		role := roleDev
		if scored[role][code] == nil {
			role = roleTest
		}
		dev := habitsOf(scored[role][code])
		for _, s := range specimens {
			if len(dev.text) < leastSignLines || scored[s.role] != nil || s.side(code) < 0 {
				continue
			}
			for _, fault := range p.compareHabits(habitsOf(s.text[s.side(code)]), dev, scored[role]) {
				message := fmt.Sprintf("%s: its %s text is tokenised or spelled unlike that of data.%s: %s",
					s, code, role, fault)
				warnings = append(warnings, Warning{Kind: "unlike_dev", Message: message})
			}
		}
	}
	return warnings
}

// compareHabits takes the dev text of every language too, since a rule applies to all.
func (p *Prepared) compareHabits(train, dev habits, allDev map[string][]string) (faults []string) {
	if len(train.text) < leastSignLines {
		return nil
	}
	shares := []float64{train.share(train.capitals), dev.share(dev.capitals)}
	if slices.Min(shares) <= rareWay && slices.Max(shares) >= usualWay {
		const format = "%.0f%% of its lines have a capital, against %.0f%%; give both in the same case"
		faults = append(faults, fmt.Sprintf(format, 100*shares[0], 100*shares[1]))
	}
	foreign, rules := foreignWays(train, dev)
	if len(foreign) == 0 {
		return faults
	}
	remedy := "give both with the same tokenisation, or with none"
	if spares(rules, allDev) {
		remedy = "to make them alike, set " + p.replaceSetting(rules)
	}
	return append(faults, fmt.Sprintf("%.0f%% of its lines have the likes of %q for %q, against %.0f%%; %s",
		100*train.shareWith(foreign), rules[0][0], rules[0][1], 100*dev.shareWith(foreign), remedy))
}

// spares reports whether rules leave nearly every line of each text as it is.
func spares(rules [][2]string, texts map[string][]string) bool {
	rewrite, _ := lang.Rules{Replace: rules}.Compile() // no way is empty
	for _, text := range texts {
		changed := 0
		for _, line := range text {
			changed += countTrue(rewrite(line) != line)
		}
		if float64(changed) > manyLines/2*float64(len(text)) {
			return false
		}
	}
	return true
}
