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
		sets++
		if sets > 1 {
			return d.fail(errors.New("it holds more than one srcset or refset"))
		}
		return d.entries(func(seg element) error {
			segments++
			text, err := d.text(seg)
			if err != nil {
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
		segments := wmtSegments{document: d, places: map[string]int{}}
		if err := d.each(segments.readVersion, "src", "ref", "hyp"); err != nil {
			return err
		}
		for _, s := range segments.all {
			if err := d.add(s.line, s.fields); err != nil {
				return err
			}
		}
		return nil
	}, "doc")
}

// wmtSegments gathers those of one doc.
type wmtSegments struct {
	*document
	all    []wmtSegment
	places map[string]int // by id
}

type wmtSegment struct {
	line   int
	fields []field
}

// readVersion adds the texts of a src, ref or hyp.
func (w *wmtSegments) readVersion(version element) error {
	if version.name == "ref" && w.Output && len(w.Columns) == 0 {
		return w.skip(version)
	}
	label := version.attribute("lang")
	aliases := [2]string{version.name, cmp.Or(version.attribute("translator"), version.attribute("system"))}
	isOfVersion := func(f field) bool { return f.aliases == aliases && f.label == label }
	return w.each(func(seg element) error {
		s := w.segmentFor(seg)
		if slices.ContainsFunc(s.fields, isOfVersion) {
			return w.fail(errors.New("two segments of one text have the same id"))
		}
		text, err := w.text(seg)
		s.fields = appendField(s.fields, field{label, true, aliases, text})
		return err
	}, "seg")
}

func (w *wmtSegments) segmentFor(seg element) *wmtSegment {
	id := seg.attribute("id")
	if _, known := w.places[id]; !known {
		w.places[id] = len(w.all)
		w.all = append(w.all, wmtSegment{line: seg.line})
	}
	return &w.all[w.places[id]]
}
