package formats

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/tolk-mt/tolk/internal/textio"
)

// maxXMLDepth is how deeply elements may nest.
const maxXMLDepth = 100

// readXML reads whichever kind of document its root element names. Entities that a file declares
// are never expanded, and nothing outside it is opened.
func readXML(r *reading) error {
	if !r.isVersion1() {
		r.use = flagForbidden(r.use)
	}
	return r.withContent(func(content io.Reader) error {
		d := &document{units: newUnits(r), spacing: map[[2]string]bool{}}
		d.content = &io.LimitedReader{R: xmlText(content, r.isVersion1()), N: textio.MaxLineBytes}
		d.decoder = xml.NewDecoder(d.content)
		d.decoder.Strict, d.decoder.Entity = false, xml.HTMLEntity // which lets a bare & be text
		d.decoder.CharsetReader = func(_ string, text io.Reader) (io.Reader, error) { return text, nil }
		kinds := map[string]func(element) error{"tmx": d.tmx, "xliff": d.xliff, "mteval": d.mteval, "dataset": d.wmt}
		roots := 0
		err := d.children(func(root element) error {
			roots++
			if kinds[root.name] == nil {
				return d.fail(fmt.Errorf("its root element is %.40s, not tmx, xliff, mteval or dataset", root.name))
			}
			return kinds[root.name](root)
		})
		if err != nil {
			return err
		}
		if roots == 0 {
			return d.fail(errors.New("it has no element"))
		}
		return d.finish()
	})
}

// document walks the tokens of an XML file.
type document struct {
	*units
	content *io.LimitedReader // renewed for each entry, since the decoder holds a whole token
	decoder *xml.Decoder
	depth   int
	// originals are what inline codes stand for, by "data ID" or "tag ID".
	originals map[string]string
	// spacing remembers which kinds and originals part words, since a file repeats few of them.
	spacing map[[2]string]bool
}

// element is a start tag. Whoever is given one reads up to its end, by children, each, skip or text.
type element struct {
	name       string // in lower case
	attributes []xml.Attr
	line       int
}

func (e element) attribute(name string) string { return strings.TrimSpace(e.rawAttribute(name)) }

func (e element) rawAttribute(name string) string {
	for _, a := range e.attributes {
		if strings.EqualFold(a.Name.Local, name) {
			return a.Value
		}
	}
	return ""
}

func (d *document) line() int {
	line, _ := d.decoder.InputPos()
	return line
}

func (d *document) fail(err error) error {
	if d.content.N == 0 {
		err = fmt.Errorf("no entry ends within %d MiB", textio.MaxLineBytes>>20)
	} else if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok {
		err = fmt.Errorf("%.200s", syntax.Msg)
	}
	return d.errorf(d.line(), "cannot be read as XML: %w; "+
		"mend the file, or if it is plain text set its format to %s", err, Text)
}

// walk reads up to the end of the current element. Text may be nil.
func (d *document) walk(child func(element) error, text func([]byte)) error {
	for {
		token, err := d.decoder.Token()
		if errors.Is(err, io.EOF) && d.content.N > 0 { // inside an element it is a syntax error
			return nil
		}
		if err != nil {
			return d.fail(err)
		}
		switch t := token.(type) {
		case xml.StartElement:
			d.depth++
			if d.depth > maxXMLDepth {
				return d.fail(fmt.Errorf("elements nest more than %d deep", maxXMLDepth))
			}
			if err := child(element{strings.ToLower(t.Name.Local), t.Attr, d.line()}); err != nil {
				return err
			}
		case xml.EndElement:
			d.depth--
			return nil
		case xml.CharData:
			if text != nil {
				text(t)
			}
		}
	}
}

func (d *document) children(child func(element) error) error { return d.walk(child, nil) }

func (d *document) skip(element) error { return d.children(d.skip) }

// each visits the elements of some names, at any depth below the current one.
func (d *document) each(visit func(element) error, names ...string) error {
	return d.children(func(e element) error {
		if slices.Contains(names, e.name) {
			return visit(e)
		}
		return d.each(visit, names...)
	})
}

// entries is each for the elements that the limit on size applies to.
func (d *document) entries(visit func(element) error, names ...string) error {
	return d.each(func(e element) error {
		d.content.N = textio.MaxLineBytes
		return visit(e)
	}, names...)
}
