package inspect

import (
	"cmp"
	"fmt"
	"html"
	"iter"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tolk-mt/tolk/lang"
)

// entityPattern matches what may be a character reference of HTML, escaped up to three more times.
var entityPattern = regexp.MustCompile(`&(?:amp;){0,3}` +
	`(?:#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|[a-zA-Z][a-zA-Z0-9]{1,30});`)

// entityOneIn is the rarest that lines with entities get a warning.
const entityOneIn = 100

// EntityCount describes the lines of a column that have entities after the text rules.
type EntityCount struct {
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

// CountEntities goes through the lines of a column, as its file has them. Rewrite applies the text rules.
func CountEntities(lines iter.Seq[string], rewrite func(string) string) EntityCount {
	count := EntityCount{Uses: map[string]int{}}
	for line := range lines {
		if !strings.Contains(line, "&") || len(entitiesIn(rewrite(line))) == 0 {
			continue
		}
		count.Lines++
		for _, entity := range entitiesIn(line) {
			count.Uses[strings.Clone(entity)]++
		}
	}
	return count
}

// Column is one language of a corpus, with its entities counted.
type Column struct {
	Corpus
	Language string
	Lines    int
	Entities EntityCount
}

// Entities names the columns that have many, with one remedy for all. It keeps the rules that are present.
func Entities(columns []Column, present lang.Rules) []Warning {
	var found []string
	uses := map[string]int{}
	for _, c := range columns {
		for entity, n := range c.Entities.Uses {
			uses[entity] += n
		}
		if n := c.Entities.Lines; n*entityOneIn >= c.Lines {
			found = append(found, fmt.Sprintf("%d of the %d %s lines of %s", n, c.Lines, c.Language, c.Corpus))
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
		strings.Join(found, " and "), commonest, replaceSetting(rules, present))}}
}
