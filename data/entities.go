package data

import (
	"cmp"
	"fmt"
	"html"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// entityPattern matches what may be a character reference of HTML, escaped up to three more times.
var entityPattern = regexp.MustCompile(`&(?:amp;){0,3}(?:#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|[a-zA-Z][a-zA-Z0-9]{1,30});`)

// entityOneIn is the rarest that lines with entities get a warning.
const entityOneIn = 100

// entityTally describes the lines of a column that have entities after the text rules.
type entityTally struct {
	Lines int
	// Uses counts each entity as those lines have it before the rules.
	Uses map[string]int `json:",omitempty"`
}

// unescape returns the character that a match of entityPattern stands for, or "" if it is no entity.
func unescape(entity string) string {
	for strings.HasPrefix(entity, "&amp;") {
		entity = "&" + strings.TrimPrefix(entity, "&amp;")
	}
	text := html.UnescapeString(entity)
	if utf8.RuneCountInString(text) > 2 { // some names stand for a letter and its accent
		return ""
	}
	if strings.ContainsFunc(text, unicode.IsControl) {
		return " "
	}
	return text
}

func entitiesIn(text string) (entities []string) {
	for _, match := range entityPattern.FindAllString(text, -1) {
		if unescape(match) != "" {
			entities = append(entities, match)
		} else if strings.HasPrefix(match, "&amp;") { // as in "R&amp;Ds;"
			entities = append(entities, "&amp;")
		}
	}
	return entities
}

func (b *builder) tallyEntities() {
	b.summary.Entities = make([]entityTally, len(b.columns))
	for column, text := range b.text {
		tally := entityTally{Uses: map[string]int{}}
		for line := range text.Len() {
			raw := b.raw(column, line)
			if !strings.Contains(raw, "&") || len(entitiesIn(b.rules(raw))) == 0 {
				continue
			}
			tally.Lines++
			for _, entity := range entitiesIn(raw) {
				tally.Uses[strings.Clone(entity)]++
			}
		}
		b.summary.Entities[column] = tally
	}
}

// findEntities names the texts that have many, with one rule for the entities of all.
func (p *Prepared) findEntities(tallies []entityTally) []Warning {
	var found []string
	uses := map[string]int{}
	for _, c := range slices.Concat(p.job.train, p.job.extra) {
		for _, col := range c.columns {
			if c.role == roleSynthetic || col.index >= len(tallies) { // the first version's caches have none
				continue
			}
			tally, lines := tallies[col.index], p.ids[col.index].Len()
			for entity, n := range tally.Uses {
				uses[entity] += n
			}
			if tally.Lines*entityOneIn >= lines {
				found = append(found, fmt.Sprintf("%d of the %d %s lines of %s", tally.Lines, lines, col.language, c))
			}
		}
	}
	if len(found) == 0 || len(uses) == 0 {
		return nil
	}
	entities := slices.Sorted(maps.Keys(uses))
	commonest := slices.MaxFunc(entities, func(a, b string) int { return cmp.Compare(uses[a], uses[b]) })
	var rules [][2]string
	for _, entity := range entities {
		rules = append(rules, [2]string{entity, unescape(entity)})
	}
	return []Warning{{Kind: "entities", Message: fmt.Sprintf(
		"%s have HTML entities such as %s, which the model will write too; unless they are meant, set %s",
		strings.Join(found, " and "), commonest, p.replaceSetting(rules))}}
}

// replaceSetting returns the YAML that has some rules beside the present ones. Longer texts come
// first, since the first rule that fits is applied.
func (p *Prepared) replaceSetting(rules [][2]string) string {
	rules = slices.Clone(rules)
	slices.SortStableFunc(rules, func(a, b [2]string) int { return cmp.Compare(len(b[0]), len(a[0])) })
	var written []string
	for _, rule := range distinct(slices.Concat(rules, p.job.options.Text.Replace)) {
		written = append(written, "["+strconv.Quote(rule[0])+", "+strconv.Quote(rule[1])+"]")
	}
	return "text: {replace: [" + strings.Join(written, ", ") + "]}"
}
