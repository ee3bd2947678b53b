package read

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/tolk-mt/tolk/data/internal/lists"
	"github.com/tolk-mt/tolk/lang"
)

// codeInName matches what may be a language's code in a file's name.
const codeInName = `([a-zA-Z]{2,3}(?:[-_][a-zA-Z0-9]{2,8})*?)`

// respell fills in {lang} with the spelling of the source's language that some names have, as
// deu_Latn for de. Template is the part of the source's Path that they are names for.
func (s *Source) respell(template string, names []string) error {
	if !strings.Contains(template, Placeholder) {
		return nil
	}
	parts := strings.Split(path.Clean(template), Placeholder)
	for i, part := range parts {
		parts[i] = expressionOf(part, `.*`)
	}
	expression, err := regexp.Compile(`^` + strings.Join(parts, codeInName) + `(?:` + compressedEndings + `)?$`)
	if err != nil { // a name that is not UTF-8
		return nil //nolint:nilerr // the missing file is reported
	}
	var codes []string
	for _, name := range names {
		if found := expression.FindStringSubmatch(name); found != nil {
			codes = lists.AppendNew(codes, found[1])
		}
	}
	code, err := lang.Find(s.Languages[0], codes)
	if errors.Is(err, lang.ErrNoMatch) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("%s: %w", RedactURL(s.Path), err)
	}
	was := s.location
	s.location = strings.ReplaceAll(s.Path, Placeholder, code)
	s.respelled = s.respelled || s.location != was
	return nil
}

// respellLocal is respell for a source whose files are not on the disk as their names were typed.
func (l *Locator) respellLocal(s *Source) error {
	template, _ := l.split(s.Path)
	container, _ := l.split(s.location)
	if !strings.Contains(template, Placeholder) || l.isRemote(container) {
		return nil
	}
	paths, err := l.expand(container)
	if err == nil {
		_, err = os.Stat(orCompressed(l.onDisk(paths[0])))
	}
	if err == nil {
		return nil
	}
	anyLanguage := strings.ReplaceAll(template, Placeholder, "*")
	names, _ := l.expand(strings.TrimRight(anyLanguage, "*") + "*") // with any ending; if none, it is reported later
	return s.respell(filepath.ToSlash(template), names)
}

// checkOwnFiles keeps two languages, as en-GB and en-US, from finding the same file by another spelling.
func (s *Source) checkOwnFiles(others []*Source) error {
	for _, other := range others {
		if s.location == other.location && (s.respelled || other.respelled) {
			return fmt.Errorf("%s would be the text of both %s and %s; give each language a file of its own",
				s, other.Languages[0], s.Languages[0])
		}
	}
	return nil
}
