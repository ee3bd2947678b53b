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
			var found bool
			if sides[0], found = sentence(lines.Text()); !found {
				continue
			}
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
		var text strings.Builder
		opened, segments := 0, 0 // opened is the line of an unclosed seg
		for lines.Scan() {
			for rest := lines.Text() + "\n"; rest != ""; {
				before, tag := rest, ""
				if at := segTag.FindStringIndex(rest); at != nil {
					before, tag = rest[:at[0]], rest[at[0]:at[1]]
				}
				if rest = rest[len(before)+len(tag):]; opened > 0 {
					text.WriteString(before)
				}
				closes := strings.HasPrefix(tag, "</")
				if opened > 0 && (tag != "" && !closes || text.Len() > textio.MaxLineBytes) {
					return r.errorf(opened, "the seg is not closed; end it with </seg>")
				}
				if tag != "" && !closes {
					opened = lines.Number()
				}
				if opened == 0 || !closes && !strings.HasSuffix(tag, "/>") {
					continue
				}
				if err := r.use(Row{Sides: []string{entities.Replace(strings.TrimSpace(oneLine(text.String())))}, Line: opened}); err != nil {
					return err
				}
				text.Reset()
				opened, segments = 0, segments+1
			}
		}
		if opened > 0 {
			return r.errorf(opened, "the seg is not closed; the file may be cut short")
		} else if segments == 0 {
			return r.errorf(1, "there is no seg element; if the file is plain text, set its format to %s", Text)
		}
		return nil
	})
}
