package formats

import (
	"regexp"
	"strings"

	"github.com/tolk-mt/tolk/internal/textio"
)

func readText(r *reading) error {
	return readSentences(r, func(line string) (string, bool) { return line, true })
}

// readIWSLTTags reads IWSLT's train.tags files: a sentence a line, among lines of metadata that begin with <.
func readIWSLTTags(r *reading) error {
	return readSentences(r, func(line string) (string, bool) {
		line = strings.TrimSpace(line)
		return line, !strings.HasPrefix(line, "<")
	})
}

func readSentences(r *reading, sentence func(line string) (string, bool)) error {
	if err := r.needOneSide(); err != nil {
		return err
	}
	return r.withLines(func(lines *textio.Reader) error {
		sides := make([]string, 1)
		for lines.Scan() {
			text, found := sentence(lines.Text())
			if !found {
				continue
			}
			sides[0] = text
			if err := r.use(Row{Sides: sides, Line: lines.Number()}); err != nil {
				return err
			}
		}
		return nil
	})
}

var (
	segTag   = regexp.MustCompile(`(?i)<(/?)seg(?:\s[^<>]{0,200})?/?>`)
	entities = strings.NewReplacer("&amp;", "&", "&lt;", "<", "&gt;", ">", "&quot;", `"`, "&apos;", "'")
)

// readSGML reads WMT's test sets up to 2020. They have bare < and & in their text, which no parser
// of SGML or XML accepts, so only the seg tags are looked for.
func readSGML(r *reading) error {
	if err := r.needOneSide(); err != nil {
		return err
	}
	return r.withLines(func(lines *textio.Reader) error {
		s := sgmlReader{reading: r}
		for lines.Scan() {
			if err := s.readLine(lines.Text()+"\n", lines.Number()); err != nil {
				return err
			}
		}
		switch {
		case s.opened > 0:
			return r.errorf(s.opened, "the seg is not closed; the file may be cut short")
		case s.segments == 0:
			return r.errorf(1, "there is no seg element; if the file is plain text, set its format to %s", Text)
		}
		return nil
	})
}

type sgmlReader struct {
	*reading
	opened   int // the line of an unclosed seg, or zero
	text     strings.Builder
	segments int
}

func (s *sgmlReader) readLine(rest string, number int) error {
	for rest != "" {
		before, tag := rest, ""
		if at := segTag.FindStringIndex(rest); at != nil {
			before, tag = rest[:at[0]], rest[at[0]:at[1]]
		}
		rest = rest[len(before)+len(tag):]
		opens := tag != "" && !strings.HasPrefix(tag, "</")
		closes := strings.HasPrefix(tag, "</") || strings.HasSuffix(tag, "/>")
		if s.opened > 0 {
			s.text.WriteString(before)
			if opens || s.text.Len() > textio.MaxLineBytes {
				return s.errorf(s.opened, "the seg is not closed; end it with </seg>")
			}
		}
		if opens {
			s.opened = number
		}
		if s.opened == 0 || !closes {
			continue
		}
		if err := s.endSegment(); err != nil {
			return err
		}
	}
	return nil
}

func (s *sgmlReader) endSegment() error {
	sentence := entities.Replace(strings.TrimSpace(oneLine(s.text.String())))
	row := Row{Sides: []string{sentence}, Line: s.opened}
	s.text.Reset()
	s.opened = 0
	s.segments++
	return s.use(row)
}
