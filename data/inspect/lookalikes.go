package inspect

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/tolk-mt/tolk/data/internal/lists"
	"github.com/tolk-mt/tolk/data/internal/recognize"
)

// lookAlikes are letters that keyboards and old encodings put for one another in some languages.
// The first is the standard one. Without languages the signs are all in good use, and may be mixed.
var lookAlikes = []struct{ letters, languages string }{
	{"șş", "ro"}, {"țţ", "ro"}, {"ăãǎ", "ro"},
	{"şș", "tr az tk ku crh"}, {"əǝә", "az"}, {"đð", "hr bs sr vi se"}, {"őõô", "hu"}, {"űû", "hu"},
	{"\u06cc\u064a\u0649", "fa ur ckb"}, {"\u06a9\u0643", "fa ur ckb"},
	{"\u064a\u06cc", "ar"}, {"\u0643\u06a9", "ar"},
	{"ӑă", "cv"}, {"ӗĕ", "cv"}, {"ҫç", "cv ba"}, {"ӕæ", "os"}, {"әə", "kk tt ba"}, {"ӧö", "kv udm mhr"},
	{"ṣșş", "yo"}, {"ɖðđ", "ee fon"}, {"ɛε", "ak tw ee ln bm kab fon"}, {"ɣγ", "ee kab"},
	{"ʻ‘", "uz haw sm to"}, {"'’ʼ", ""},
}

// A second spelling counts from noticeableShare of a corpus's uses, or if they may be mixed from exclusiveShare.
const noticeableShare, exclusiveShare = 0.05, 0.9

// variants are the spellings of one letter, or of accents.
type variants struct {
	names []string
	// count returns how often a line has one of them.
	count      func(line string, variant int) int
	leastShare float64
	// remedy returns the setting that makes some of them one.
	remedy func(used []int) string
}

// LookAlikes names the letters that one of some languages spells in two ways, which a model takes for two letters.
func LookAlikes(samples []Sample, languages []string) (warnings []Warning) {
	for _, code := range languages {
		for _, v := range append(letterVariants(code), accentVariants()) {
			found, used := v.find(samples, code)
			if len(used) > 1 {
				message := fmt.Sprintf("%s: %s; to make them one, add %s", code, found, v.remedy(used))
				warnings = append(warnings, Warning{Kind: "look_alike", Message: message})
			}
		}
	}
	return warnings
}

func letterVariants(code string) (all []variants) {
	for _, group := range lookAlikes {
		letters := []rune(group.letters)
		v := variants{
			count:      func(line string, i int) int { return strings.Count(strings.ToLower(line), string(letters[i])) },
			leastShare: noticeableShare,
			remedy:     func(used []int) string { return replacements(letters, used) },
		}
		if group.languages == "" {
			v.leastShare = exclusiveShare
		} else if !slices.Contains(strings.Fields(group.languages), recognize.Base(code)) {
			continue
		}
		for _, letter := range letters {
			v.names = append(v.names, fmt.Sprintf("%c (%[1]U)", letter))
		}
		all = append(all, v)
	}
	return all
}

func accentVariants() variants {
	opposites := []norm.Form{norm.NFD, norm.NFC} // a line that is not in one form has accents of the other
	return variants{
		names: []string{"composed accents", "combining accents"},
		count: func(line string, i int) int {
			if opposites[i].IsNormalString(line) {
				return 0
			}
			return 1
		},
		leastShare: noticeableShare,
		remedy:     func([]int) string { return "text: {normalize: nfc}" },
	}
}

// find returns the variants that some corpus uses in a language, and says which has each.
func (v variants) find(samples []Sample, code string) (found string, used []int) {
	users := make([][]string, len(v.names))
	for _, s := range samples {
		counts := make([]int, len(v.names))
		for _, line := range s.in(code) {
			for variant := range counts {
				counts[variant] += v.count(line, variant)
			}
		}
		for variant, n := range counts {
			if n > 0 && float64(n) >= v.leastShare*float64(lists.Sum(counts)) {
				users[variant] = append(users[variant], s.String())
			}
		}
	}
	var parts []string
	for variant, name := range v.names {
		if users[variant] != nil {
			parts = append(parts, name+" in "+strings.Join(users[variant], ", "))
			used = append(used, variant)
		}
	}
	return strings.Join(parts, " but "), used
}

func replacements(letters []rune, used []int) string {
	var rules []string
	for _, spelling := range used[1:] {
		from, to := letters[spelling], letters[used[0]]
		rules = append(rules, fmt.Sprintf(`["%c", "%c"]`, from, to))
		if unicode.ToUpper(from) != from {
			rules = append(rules, fmt.Sprintf(`["%c", "%c"]`, unicode.ToUpper(from), unicode.ToUpper(to)))
		}
	}
	return "text: {replace: [" + strings.Join(rules, ", ") + "]}"
}
