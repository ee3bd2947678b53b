package data

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tolk-mt/tolk/lang"
)

// codeInName matches what may be a language's code in a file's name.
const codeInName = `([a-zA-Z]{2,3}(?:[-_][a-zA-Z0-9]{2,8})*?)`

// respell fills in {lang} with the spelling of the source's language that some names have, as
// deu_Latn for de. Template is the part of the source's template that they are names for.
func (s *source) respell(template string, names []string) error {
	if !strings.Contains(template, languagePlaceholder) {
		return nil
	}
	parts := strings.Split(path.Clean(template), languagePlaceholder)
	for i, part := range parts {
		parts[i] = expressionOf(part, `.*`)
	}
	expression, err := regexp.Compile(`^` + strings.Join(parts, codeInName) + `(?:` + compressedEndings + `)?$`)
	if err != nil { // a name that is not UTF-8
		return nil //nolint:nilerr // the missing file is reported
	}
	var codes []string
	for _, name := range names {
		if found := expression.FindStringSubmatch(name); found != nil && !slices.Contains(codes, found[1]) {
			codes = append(codes, found[1])
		}
	}
	code, err := lang.Find(s.request.Languages[0], codes)
	if errors.Is(err, lang.ErrNoMatch) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("%s: %w", RedactURL(s.template), err)
	}
	was := s.path
	s.path = strings.ReplaceAll(s.template, languagePlaceholder, code)
	s.respelled = s.respelled || s.path != was
	return nil
}

// respellLocal is respell for a source whose files are not on the disk as their names were typed.
func (l *locator) respellLocal(s *source) error {
	template, _ := l.split(s.template)
	container, _ := l.split(s.path)
	if !strings.Contains(template, languagePlaceholder) || l.isRemote(container) {
		return nil
	}
	paths, err := l.expand(container)
	if err == nil {
		_, err = os.Stat(orCompressed(l.onDisk(paths[0])))
	}
	if err == nil {
		return nil
	}
	anyLanguage := strings.ReplaceAll(template, languagePlaceholder, "*")
	names, _ := l.expand(strings.TrimRight(anyLanguage, "*") + "*") // with any ending; if none, it is reported later
	return s.respell(filepath.ToSlash(template), names)
}

// checkOwnFiles keeps two languages, as en-GB and en-US, from finding the same file by another spelling.
func (s *source) checkOwnFiles(others []*source) error {
	for _, other := range others {
		if s.path == other.path && (s.respelled || other.respelled) {
			return fmt.Errorf("%s would be the text of both %s and %s; give each language a file of its own",
				RedactURL(s.path), other.request.Languages[0], s.request.Languages[0])
		}
	}
	return nil
}
