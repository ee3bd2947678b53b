package formats

import (
	"cmp"
	"errors"
	"slices"
)

// mteval reads the seg elements of an IWSLT dev or test set, which has one srcset or refset.
func (d *document) mteval(element) error {
	if err := d.needOneSide(); err != nil {
		return err
	}
	sets, segments := 0, 0
	err := d.children(func(element) error {
		if sets++; sets > 1 {
			return d.fail(errors.New("it holds more than one srcset or refset"))
		}
		return d.entries(func(seg element) error {
			text, err := d.text(seg)
			if segments++; err != nil {
				return err
			}
			return d.use(Row{Sides: []string{text}, Line: seg.line})
		}, "seg")
	})
	if err == nil && segments == 0 {
		return d.fail(errors.New("there is no seg element"))
	}
	return err
}

// wmt reads WMT's test sets since 2021. Each doc has a src, and any ref and hyp, whose segments go
// together by their ids. Test suites are no part of a test set.
func (d *document) wmt(element) error {
	return d.entries(func(doc element) error {
		if doc.attribute("testsuite") != "" {
			return d.skip(doc)
		}
		type segment struct {
			line   int
			fields []field
		}
		var segments []segment
		places := map[string]int{} // by id
		err := d.each(func(version element) error {
			if version.name == "ref" && d.Output && len(d.Columns) == 0 {
				return d.skip(version)
			}
			aliases := [2]string{version.name, cmp.Or(version.attribute("translator"), version.attribute("system"))}
			return d.each(func(seg element) error {
				place, known := places[seg.attribute("id")]
				if known && slices.ContainsFunc(segments[place].fields, func(f field) bool { return f.aliases == aliases && f.label == version.attribute("lang") }) {
					return d.fail(errors.New("two segments of one text have the same id"))
				} else if !known {
					place, segments = len(segments), append(segments, segment{line: seg.line})
					places[seg.attribute("id")] = place
				}
				text, err := d.text(seg)
				segments[place].fields = appendField(segments[place].fields, field{version.attribute("lang"), true, aliases, text})
				return err
			}, "seg")
		}, "src", "ref", "hyp")
		for i := 0; err == nil && i < len(segments); i++ {
			err = d.add(segments[i].line, segments[i].fields)
		}
		return err
	}, "doc")
}
