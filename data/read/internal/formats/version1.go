package formats

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/language"
)

// isVersion1 reports whether a file is read for a run that began under the first rules. It gets the
// rows that it got then, right or wrong, since its subwords and held-out lines rest on them.
func (r Request) isVersion1() bool { return r.Version == 1 }

// version1Match is what lang.Match replaced. It knows no macrolanguages, nor regions within others.
func version1Match(one, other string) bool {
	a, errA := language.Parse(one)
	b, errB := language.Parse(other)
	baseA, scriptA, regionA := a.Raw()
	baseB, scriptB, regionB := b.Raw()
	var noScript language.Script
	var noRegion language.Region
	regionsDiffer := regionA != noRegion && regionB != noRegion && regionA != regionB
	if errA != nil || errB != nil || baseA != baseB || regionsDiffer {
		return false
	}
	likelyA, _ := a.Script()
	likelyB, _ := b.Script()
	eitherIsBare := scriptA == noScript && regionA == noRegion || scriptB == noScript && regionB == noRegion
	return likelyA == likelyB || eitherIsBare
}

// version1Direct follows an object's codes only under the names that `tolk data cat` gives them.
func version1Direct(m *members, fields []field) {
	from, to := m.text("from"), m.text("to")
	hasCodes := from != "" && to != "" && len(from)+len(to) <= maxLabel
	if !hasCodes || !slices.Contains(m.paths, "source") || !slices.Contains(m.paths, "target") {
		return
	}
	for i, path := range m.paths {
		code := map[string]string{"source": from, "target": to}[path]
		fields[i].label, fields[i].isLanguage = code, code != ""
	}
}

var version1LineBreak = regexp.MustCompile(`(?i)^<br\s*/?>$`)

// version1Separates lets only a plain line break part two words.
func version1Separates(code element, content []string) bool {
	kind := code.attribute("ctype") + code.attribute("type") + code.attribute("subType")
	return strings.HasSuffix(kind, "lb") || slices.ContainsFunc(content, version1LineBreak.MatchString)
}

// version1Unit takes a unit's whole source and target, and leaves out only a copy that is marked as untranslated.
func (d *document) version1Unit(unit element, labels map[string]string) error {
	var fields []field
	err := d.children(func(e element) error {
		if _, isSide := labels[e.name]; !isSide {
			return d.skip(e)
		}
		text, err := d.text(e)
		state := cmp.Or(e.attribute("state"), unit.attribute("state"))
		untranslated := unit.attribute("translate") == "no" ||
			slices.Contains([]string{"new", "needs-translation", "initial"}, state)
		isCopy := untranslated && len(fields) > 0 && text == fields[0].text
		if e.name == "source" || text != "" && !isCopy {
			fields = appendField(fields, xliffField(e, labels, text))
		}
		return err
	})
	if err != nil {
		return err
	}
	return d.add(unit.line, fields)
}
