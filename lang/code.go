package lang

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/language"
)

// The errors that [Find] wraps.
var (
	// ErrNoMatch says that no known code names the wanted language.
	ErrNoMatch = errors.New("no such language")
	// ErrAmbiguous says that several do, as pt-BR and pt-PT for pt.
	ErrAmbiguous = errors.New("ambiguous language")
)

// Match reports whether two codes name the same language, and neither script nor region contradicts.
// So de matches DE, de-AT, deu and deu_Latn, but de-AT does not match de-DE. A region implies its
// usual script: zh-TW matches zh-Hant and not zh-Hans. So does a language that has one script: de does
// not match de-Cyrl. A code that is not known matches only itself.
func Match(a, b string) bool {
	return parseCode(a).matches(parseCode(b))
}

// MatchInScript reports whether two codes [Match], and are likely to be in the same script: zh and zh-CN
// are, but zh and zh-TW are not, nor sr and sr-Latn.
func MatchInScript(a, b string) bool {
	one, other := parseCode(a), parseCode(b)
	return one.matches(other) && scriptsAgree(one.likelyScript, other.likelyScript)
}

// SameVariety reports whether two codes [MatchInScript], and neither names a region or variety that the
// other does not: pt and por_Latn do, but not pt and pt-BR.
func SameVariety(a, b string) bool {
	one, other := parseCode(a), parseCode(b)
	return MatchInScript(a, b) && one.region == other.region && one.variety == other.variety
}

// Find returns the known code that wanted stands for: itself, or else the same code spelled in
// another way, or else the only one that matches. The error wraps [ErrNoMatch] or [ErrAmbiguous].
func Find(wanted string, known []string) (string, error) {
	if slices.Contains(known, wanted) {
		return wanted, nil
	}
	want := parseCode(wanted)
	var equal, matching []string
	for _, name := range known {
		c := parseCode(name)
		if !want.matches(c) || slices.Contains(matching, name) {
			continue
		}
		matching = append(matching, name)
		if c == want {
			equal = append(equal, name)
		}
	}
	if len(equal) > 0 {
		matching = equal
	}
	switch len(matching) {
	case 0:
		return "", fmt.Errorf("%w: %s is none of %s", ErrNoMatch, wanted, strings.Join(known, ", "))
	case 1:
		return matching[0], nil
	}
	return "", fmt.Errorf("%w: %s may be %s; name one", ErrAmbiguous, wanted, strings.Join(matching, " or "))
}

// code is a language code in its parts, of which any but the language may be empty.
type code struct {
	// language is a code that is not known in full. macro is ar for arb, and otherwise the language.
	language, macro string
	// script is written, implied by the region, or the language's only one. likelyScript may be a guess.
	script, likelyScript string
	region               language.Region
	// variety is whatever follows the region, as valencia or x-formal.
	variety string
}

func parseCode(text string) code {
	text = strings.ReplaceAll(strings.ToLower(strings.TrimSpace(text)), "_", "-")
	unknown := code{language: text, macro: text}
	written, err := language.Deprecated.Parse(text)
	if err != nil || hasFalseDialect(text) {
		return unknown
	}
	tag, err := (language.Default | language.Macro).Canonicalize(written)
	base, _, _ := written.Raw()
	if err != nil || base == (language.Base{}) {
		return unknown
	}
	macro, script, region := tag.Raw()
	c := code{language: base.String(), macro: macro.String(), region: region}
	qualified := script != (language.Script{}) || region != (language.Region{})
	likely, confidence := tag.Script()
	if confidence != language.No {
		c.likelyScript = likely.String()
	}
	if qualified || confidence >= language.High {
		c.script = c.likelyScript
	}
	if len(tag.Variants())+len(tag.Extensions()) > 0 {
		c.variety = fmt.Sprint(tag.Variants(), tag.Extensions())
	}
	return c
}

// hasFalseDialect recognises a code like en-src, which the parser would read as the language src,
// as it rightly reads zh-yue as yue.
func hasFalseDialect(text string) bool {
	parts := strings.Split(text, "-")
	return len(parts) > 1 && parts[0] != "zh" && len(parts[1]) == 3 && parts[1][0] >= 'a'
}

func (c code) matches(other code) bool {
	sameLanguage := c.language == other.language || c.macro == other.language || c.language == other.macro
	varietiesAgree := c.variety == "" || other.variety == "" || c.variety == other.variety
	regionsAgree := coversRegion(c.region, other.region) || coversRegion(other.region, c.region)
	return sameLanguage && scriptsAgree(c.script, other.script) && regionsAgree && varietiesAgree
}

// scriptsWithin holds the scripts that stand for several.
var scriptsWithin = map[string][]string{
	"Hani": {"Hans", "Hant"},
	"Jpan": {"Hani", "Hira", "Kana", "Hrkt"},
	"Kore": {"Hang", "Hani"},
}

func scriptsAgree(a, b string) bool { return coversScript(a, b) || coversScript(b, a) }

func coversScript(outer, inner string) bool {
	return outer == "" || outer == inner || slices.Contains(scriptsWithin[outer], inner)
}

func coversRegion(outer, inner language.Region) bool {
	return outer == language.Region{} || outer.Contains(inner)
}
