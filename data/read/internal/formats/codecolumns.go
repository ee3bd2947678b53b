package formats

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// sideStems are the words that tie a label, such as src_lang or targetText, to the source and to the target.
var sideStems = [2][]string{{"source", "src", "from", "1"}, {"target", "tgt", "trg", "to", "2"}}

// These match a label's letters and digits, in lower case. Their groups together are its stem.
var (
	codeLabel = regexp.MustCompile(`^(?:meta(?:data)?)?(.*?)(?:language|lang|lng|locale)(?:code|id|name)?(.*)$`)
	textLabel = regexp.MustCompile(`^(.*?)(?:text|sentence|segment|string)(.*)$`)
)

// shortCodeLabels name the source's and the target's language only where both are there.
var shortCodeLabels = [][]string{{"from", "to"}, {"sl", "tl"}}

// pairLabels name a column that has both codes, as in en-de.
var pairLabels = strings.Fields("lp pair langpair languagepair direction")

// namedTagging returns the layout of entries whose labels say where the codes of their texts are, as
// source_lang, target_lang, source and target do. It is nil if the sides are to be found in another way.
func (r Request) namedTagging(labels []string) *tagging {
	if r.isVersion1() || len(labels) > maxFields || r.columnsAreAmong(labels) {
		return nil
	}
	keys := make([]string, len(labels))
	for i, label := range labels {
		keys[i] = lettersAndDigits(label)
	}
	t := pairTagging(labels, keys)
	if t == nil && len(r.wanted()) == 1 {
		t = loneTagging(labels, keys)
	}
	if t == nil {
		return nil
	}
	for place, label := range r.withoutCounters(labels) {
		if r.isWanted(label) && !slices.Contains(t.codes, place) {
			return nil
		}
	}
	t.hasRoles = true
	return t
}

// columnsAreAmong reports whether the user has chosen columns by their numbers or by these labels.
func (r Request) columnsAreAmong(labels []string) bool {
	isLabel := func(name string) bool {
		return slices.ContainsFunc(labels, func(label string) bool { return fold(label) == fold(name) })
	}
	return columnNumbers(r.Columns) != nil || slices.ContainsFunc(r.Columns, isLabel)
}

func lettersAndDigits(label string) string {
	if len(label) > maxLabel {
		return ""
	}
	isMark := func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) }
	return strings.Join(strings.FieldsFunc(strings.ToLower(label), isMark), "")
}

// findStem returns the place of the first key that has that shape and one of the stems, or -1.
func findStem(keys []string, shape *regexp.Regexp, stems []string) int {
	return slices.IndexFunc(keys, func(key string) bool {
		parts := shape.FindStringSubmatch(key)
		return parts != nil && slices.Contains(stems, parts[1]+parts[2])
	})
}

// pairTagging finds a source, a target, and the code of at least one.
func pairTagging(labels, keys []string) *tagging {
	texts := findRoles(labels, 2)
	if texts == nil {
		texts = []int{findStem(keys, textLabel, sideStems[0]), findStem(keys, textLabel, sideStems[1])}
	}
	if slices.Contains(texts, -1) {
		return nil
	}
	codes := make([]int, len(texts))
	for side, text := range texts {
		stems := slices.Concat(sideStems[side], []string{roleOf(labels[text])})
		codes[side] = findStem(keys, codeLabel, stems)
	}
	if slices.Max(codes) >= 0 {
		return &tagging{codes: codes, texts: texts}
	}
	for _, names := range shortCodeLabels {
		codes = []int{slices.Index(keys, names[0]), slices.Index(keys, names[1])}
		if !slices.Contains(codes, -1) {
			return &tagging{codes: codes, texts: texts}
		}
	}
	both := slices.IndexFunc(keys, func(key string) bool { return slices.Contains(pairLabels, key) })
	if both < 0 {
		return nil
	}
	return &tagging{codes: []int{both, both}, texts: texts}
}

// loneTagging finds one text and its code.
func loneTagging(labels, keys []string) *tagging {
	texts, code := findRoles(labels, 1), findStem(keys, codeLabel, []string{""})
	if texts == nil || code < 0 {
		return nil
	}
	return &tagging{codes: []int{code}, texts: texts}
}

// codeOf returns the language that an entry gives one of its texts, or "" if it leaves that open.
func (t *tagging) codeOf(side int, cells []string) string {
	if t.codes[side] < 0 {
		return ""
	}
	code := strings.TrimSpace(cells[t.codes[side]])
	holdsBoth := len(t.codes) == 2 && t.codes[0] == t.codes[1]
	if holdsBoth {
		code = splitPair(code)[side]
	}
	isOpen := slices.Contains([]string{"auto", "und", "unknown"}, strings.ToLower(code))
	if isOpen || len(code) > maxLabel || !strings.ContainsFunc(code, unicode.IsLetter) {
		return ""
	}
	return code
}

// splitPair returns the codes in en-de, eng_Latn-deu_Latn, en-GB>de or en2de, or two empty ones.
func splitPair(pair string) []string {
	for _, separator := range []string{"->", ">", "→", "|", "-", "_", "2"} {
		codes := strings.Split(strings.ReplaceAll(pair, " ", ""), separator)
		if len(codes) == 2 && codeShape.MatchString(codes[0]) && codeShape.MatchString(codes[1]) {
			return codes
		}
	}
	return []string{"", ""}
}

// namedFields labels each text with its code. One that has none is in the language that its role gives it.
func (t *tagging) namedFields(cells, wanted []string) []field {
	fields := make([]field, len(t.texts))
	for side, place := range t.texts {
		code := t.codeOf(side, cells)
		if code == "" && len(wanted) == len(fields) {
			code = wanted[side]
		}
		fields[side] = field{label: code, isLanguage: true, text: cells[place]}
	}
	lacksCode := slices.ContainsFunc(fields, func(f field) bool { return f.label == "" })
	if lacksCode && len(wanted) == 0 {
		for side, role := range roles[0] {
			fields[side].label, fields[side].isLanguage = role, false
		}
	}
	return fields
}
