package formats

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// field is one text of a unit: a TMX variant, a member of a JSON object, a Parquet column.
type field struct {
	label string
	// isLanguage says that the format makes the label a language's code.
	isLanguage bool
	// aliases are further names for Request.Columns.
	aliases [2]string
	text    string
}

const (
	// maxFields is the most texts in a unit, and the most columns in a table.
	maxFields = 1000
	// shapesKept bounds the sets of labels whose choice is remembered, and labelsShown those in a message.
	shapesKept, labelsShown = 1024, 12
)

// appendField stops at one too many, which is enough for the unit to be refused.
func appendField(fields []field, f field) []field {
	if len(fields) > maxFields {
		return fields
	}
	return append(fields, f)
}

// units turns sets of labelled texts into rows.
type units struct {
	*reading
	choices  map[string][]int // by the labels of a unit
	key      []byte
	variants map[int]string // by side, the label that has stood in for it
	seen     []string
	found    map[int]bool // the sides that some unit had
	sides    []string
	taggings map[string]*tagging // by the paths of an object

	rows, lacking int
}

func newUnits(r *reading) *units {
	return &units{
		reading: r, choices: map[string][]int{}, variants: map[int]string{}, found: map[int]bool{},
		taggings: map[string]*tagging{},
	}
}

// taggingOf returns where an object with those dotted paths has its texts and their codes, or nil.
func (u *units) taggingOf(paths []string) *tagging {
	key := strings.Join(paths, "\x00")
	t, known := u.taggings[key]
	if known {
		return t
	}
	var labels []string
	for _, f := range objectFields(paths) {
		labels = append(labels, f.label)
	}
	t = u.namedTagging(labels)
	if len(u.taggings) < shapesKept && len(key) < maxFields*maxLabel {
		u.taggings[key] = t
	}
	return t
}

// add passes on a unit, unless it has too few of the languages to make a pair.
func (u *units) add(line int, fields []field) error {
	places, err := u.choose(line, fields)
	if err != nil {
		return err
	}
	present := 0
	u.sides = u.sides[:0]
	for _, place := range places {
		text := ""
		if place >= 0 {
			text = oneLine(fields[place].text)
			present++
		}
		u.sides = append(u.sides, text)
	}
	if present < max(1, min(2, u.Request.sides())) {
		u.lacking++
		return nil
	}
	u.rows++
	return u.use(Row{Sides: u.sides, Line: line})
}

// finish refuses a file that never had one of the languages.
func (u *units) finish() error {
	var missing []string
	for side, name := range u.wanted() {
		if !u.found[side] {
			missing = append(missing, name)
		}
	}
	switch {
	case u.rows+u.lacking == 0:
	case len(missing) > 0 || u.rows == 0:
		return fmt.Errorf("%s has no text for %s, but for %.40q; %s",
			u.Name, cmp.Or(strings.Join(missing, " or "), strings.Join(u.wanted(), " with "), "a language"), u.seen, u.Remedy)
	case u.lacking > 0:
		u.notice("%d of its entries lack a finished translation, and are passed by", u.lacking)
	}
	return nil
}

// choose returns the place of each side among the fields, or -1.
func (u *units) choose(line int, fields []field) ([]int, error) {
	if len(fields) > maxFields {
		return nil, u.errorf(line, "an entry has more than %d texts; give each sentence an entry of its own", maxFields)
	}
	u.key = u.key[:0]
	for _, f := range fields {
		for _, name := range [...]string{f.label, f.aliases[0], f.aliases[1]} {
			u.key = append(append(u.key, name...), 0)
		}
	}
	if places, known := u.choices[string(u.key)]; known {
		return places, nil
	}
	labels := make([]string, len(fields))
	for i, f := range fields {
		labels[i] = f.label
		if name := cmp.Or(f.label, f.aliases[0]); len(u.seen) < labelsShown && !slices.Contains(u.seen, name) {
			u.seen = append(u.seen, name)
		}
	}
	find := u.findWanted
	if len(u.wanted()) == 0 {
		find = u.findAll
	}
	places, err := find(fields, labels)
	if err != nil {
		return nil, u.errorf(line, "%w; %s", err, u.Remedy)
	}
	for side, place := range places {
		u.found[side] = u.found[side] || place >= 0
	}
	if len(u.choices) < shapesKept && len(u.key) < maxFields*maxLabel {
		u.choices[string(u.key)] = places
	}
	return places, nil
}

func (u *units) findWanted(fields []field, labels []string) ([]int, error) {
	matches, err := u.findLabels(u.withoutCounters(labels), u.wanted())
	if err != nil {
		return nil, err
	}
	for _, m := range matches {
		if m.place < 0 || len(u.Columns) > 0 {
			continue
		}
		if f := fields[m.place]; !f.isLanguage && isCounter(f.label) && f.text != "" && isMetadata(f.text) {
			return nil, fmt.Errorf("%q holds a number, not a language", f.label)
		}
	}
	for side, name := range u.Columns {
		isAlias := func(f field) bool {
			return strings.EqualFold(f.aliases[0], name) || strings.EqualFold(f.aliases[1], name)
		}
		if place := slices.IndexFunc(fields, isAlias); place >= 0 && matches[side].closeness != same {
			matches[side] = match{place, same}
		}
	}
	for side, m := range matches {
		if m.closeness != variant {
			continue
		}
		if earlier := cmp.Or(u.variants[side], labels[m.place]); fold(earlier) != fold(labels[m.place]) {
			name := u.wanted()[side]
			return nil, fmt.Errorf("%w, and the column %s-* takes both", ambiguous(name, earlier, labels[m.place]), name)
		}
		u.variants[side] = labels[m.place]
	}
	places := placesOf(matches)
	if len(u.Columns) == 0 && slices.Max(places) < 0 {
		if byRole := findRoles(labels, len(places)); byRole != nil {
			return byRole, nil
		}
	}
	return places, nil
}

// findAll takes every language. If their number is set, those of the first unit become the wanted ones.
func (u *units) findAll(fields []field, labels []string) ([]int, error) {
	var places []int
	var names []string
	for place, f := range fields {
		if (f.isLanguage || namesLanguage(f.label)) && !slices.Contains(names, f.label) {
			places, names = append(places, place), append(names, f.label)
		}
	}
	if places == nil {
		places = findRoles(labels, 0)
	}
	if u.Sides == 0 || len(places) < u.Sides {
		return places, nil
	}
	if len(places) > u.Sides {
		return nil, fmt.Errorf("it has text for %.40q", u.seen)
	}
	for _, place := range places {
		u.Columns = append(u.Columns, labels[place])
	}
	clear(u.choices)
	return places, nil
}

// objectFields labels the members of an object by their dotted paths. If it has Hugging Face's
// translation object, the languages are there alone.
func objectFields(paths []string) []field {
	const prefix = "translation."
	nested := func(path string) bool {
		return len(path) > len(prefix) && strings.EqualFold(path[:len(prefix)], prefix)
	}
	hasTranslation := slices.ContainsFunc(paths, nested)
	fields := make([]field, len(paths))
	for i, path := range paths {
		fields[i].aliases[0] = path
		if nested(path) {
			fields[i].label, fields[i].isLanguage = path[len(prefix):], true
		} else if !hasTranslation {
			fields[i].label = path
		}
	}
	return fields
}
