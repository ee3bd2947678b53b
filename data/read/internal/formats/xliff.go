package formats

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tolk-mt/tolk/internal/textio"
)

// What says that a target is not finished, in XLIFF itself, in memoQ and in Trados.
var (
	draftStates     = strings.Fields("initial new needs-translation needs-adaptation needs-l10n")
	draftQualifiers = strings.Fields("fuzzy-match mt-suggestion tm-suggestion leveraged-mt")
	memoQDrafts     = strings.Fields("NotStarted PartiallyEdited MachineTranslated AssembledFromFragments Rejected")
	tradosDrafts    = strings.Fields("Draft RejectedTranslation RejectedSignOff")
)

// xliffFile is a file element that is being read.
type xliffFile struct {
	*document
	labels map[string]string // the languages of "source" and "target"
	// unfinished counts the targets that were left out.
	unfinished *int
}

// xliff reads version 1, where a file names its languages, and version 2, where the root does.
func (d *document) xliff(root element) error {
	unfinished := 0
	err := d.entries(func(file element) error {
		source := cmp.Or(file.attribute("source-language"), root.attribute("srcLang"))
		target := cmp.Or(file.attribute("target-language"), root.attribute("trgLang"), d.otherLanguage(source))
		labels := map[string]string{"source": source, "target": target}
		if d.isVersion1() {
			return d.entries(func(unit element) error { return d.version1Unit(unit, labels) }, "trans-unit", "segment")
		}
		d.originals = map[string]string{}
		return xliffFile{d, labels, &unfinished}.read(file, true)
	}, "file")
	if err == nil && d.rows == 0 && unfinished > 0 && len(d.wanted()) > 0 {
		return fmt.Errorf("%s has no finished translation for %s: %d of its targets are drafts or are not to be "+
			"translated; confirm them in the translation tool", d.Name, strings.Join(d.wanted(), " and "), unfinished)
	}
	return err
}

// otherLanguage names the target of a file that does not: of two wanted languages, the one that is not its source.
func (d *document) otherLanguage(source string) string {
	isSource := func(name string) bool { return d.closeness(source, name, nil) != unrelated }
	others := slices.DeleteFunc(slices.Clone(d.Languages), isSource)
	if len(others) != 1 {
		return "target"
	}
	return others[0]
}

func xliffField(side element, labels map[string]string, text string) field {
	return field{cmp.Or(side.attribute("lang"), labels[side.name], side.name), true, [2]string{side.name}, text}
}

// read goes through an element. Translate is inherited from those around it, unless it says otherwise.
func (f xliffFile) read(e element, translate bool) error {
	if own := e.attribute("translate"); own != "" {
		translate = own != "no"
	}
	switch e.name {
	case "trans-unit", "segment":
		f.content.N = textio.MaxLineBytes
		return f.readUnit(e, translate)
	case "data", "tag": // what inline codes stand for, in version 2 and in Trados
		f.content.N = textio.MaxLineBytes
		return f.readOriginal(e)
	case "unit":
		clear(f.originals)
	}
	return f.children(func(child element) error { return f.read(child, translate) })
}

// xliffUnit is a trans-unit of version 1 or a segment of version 2, without its notes and suggestions.
// A target's order only moves it within its paragraph: it translates the source beside it.
type xliffUnit struct {
	element
	source, target                    element
	sourceText, segmented, targetText passage
	// confirmations are those of Trados, by segment.
	confirmations map[string]string
}

func (f xliffFile) readUnit(e element, translate bool) error {
	u := xliffUnit{element: e, confirmations: map[string]string{}}
	err := f.children(func(child element) (err error) {
		switch child.name {
		case "source":
			u.source = child
			u.sourceText, err = f.passage(child)
		case "seg-source":
			u.segmented, err = f.passage(child)
		case "target":
			u.target = child
			u.targetText, err = f.passage(child)
		case "seg-defs":
			err = f.each(func(seg element) error {
				u.confirmations[strings.ReplaceAll(seg.attribute("id"), " ", "_x0020_")] = seg.attribute("conf")
				return f.skip(seg)
			}, "seg")
		default:
			err = f.skip(child)
		}
		return err
	})
	if err != nil {
		return err
	}
	for _, pair := range u.pairs() {
		var fields []field
		if u.source.name != "" {
			fields = append(fields, xliffField(u.source, f.labels, pair.source))
		}
		switch {
		case pair.target == "":
		case translate && u.isFinished(pair):
			fields = append(fields, xliffField(u.target, f.labels, pair.target))
		default:
			*f.unfinished++
		}
		err := f.add(u.line, fields)
		if err != nil {
			return err
		}
	}
	return nil
}

type segmentPair struct{ id, source, target string }

// pairs matches segments by their ids. Unless both sides are divided, the unit is one pair.
func (u xliffUnit) pairs() []segmentPair {
	if len(u.segmented.segments) == 0 || len(u.targetText.segments) == 0 {
		return []segmentPair{{"", u.sourceText.text, u.targetText.text}}
	}
	targets := map[string]string{}
	for _, s := range u.targetText.segments {
		targets[s.id] = s.text
	}
	var pairs []segmentPair
	for _, s := range u.segmented.segments {
		pairs = append(pairs, segmentPair{s.id, s.text, targets[s.id]})
	}
	return pairs
}

// isFinished takes a target that awaits review, unless it is only a copy or a suggestion.
func (u xliffUnit) isFinished(pair segmentPair) bool {
	state := cmp.Or(u.target.attribute("state"), u.attribute("state"))
	confirmation, inTrados := u.confirmations[pair.id]
	isDraft := slices.Contains(draftStates, state) ||
		slices.Contains(memoQDrafts, u.attribute("status")) ||
		slices.Contains(tradosDrafts, confirmation)
	unconfirmed := strings.HasPrefix(state, "needs-review") || inTrados && confirmation == ""
	isPrefilled := pair.target == pair.source || slices.Contains(draftQualifiers, u.target.attribute("state-qualifier"))
	return !isDraft && (!unconfirmed || !isPrefilled)
}
