package layout

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
)

// A seal is the last line of a page or a Markdown file, and holds the hash of all before it.
const (
	sealStart  = "<!-- tolk writes this file again only while it is unedited. "
	sealLayout = sealStart + "SHA-256: %x -->\n"
)

// Seal returns HTML or Markdown with a comment by which [Claim] tells that nobody has edited it.
func Seal(content []byte) []byte { return fmt.Appendf(content, sealLayout, sha256.Sum256(content)) }

func isSealed(content []byte) bool {
	body, seal, found := bytes.Cut(content, []byte(sealStart))
	return found && sealStart+string(seal) == fmt.Sprintf(sealLayout, sha256.Sum256(body))
}

// Place returns where a generated file can be written with no loss: at path if that is absent, empty
// or tolk's own, and otherwise beside it, as report.tolk.html or report.tolk-2.html for report.html.
func Place(path string, own func(content []byte) bool) (string, error) {
	return firstFree(path, "tolk", own)
}

func firstFree(path, word string, own func(content []byte) bool) (string, error) {
	extension := filepath.Ext(path)
	stem := strings.TrimSuffix(path, extension)
	for n := 1; ; n++ {
		content, err := os.ReadFile(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", err
		}
		if len(content) == 0 || own(content) {
			return path, nil
		}
		path = fmt.Sprintf("%s.%s-%d%s", stem, word, n, extension)
		if n == 1 {
			path = stem + "." + word + extension
		}
	}
}

// Claim is [Place] for a file with a seal.
//
// Version 1 sealed nothing, and fromVersion1 recognises its layout. A small edit to such a file would
// not show, so it is kept under a name like report.old.html.
func Claim(path string, fromVersion1 func(content []byte) bool) (string, error) {
	unsealed := false
	place, err := Place(path, func(content []byte) bool {
		unsealed = !bytes.Contains(content, []byte(sealStart)) && fromVersion1(content)
		return unsealed || isSealed(content)
	})
	if err != nil || !unsealed {
		return place, err
	}
	old, err := firstFree(place, "old", func([]byte) bool { return false })
	if err != nil {
		return "", err
	}
	return place, os.Rename(place, old)
}

var version1Page = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)^<!doctype html>\n.*? · tolk</title>\n<style>:root \{\n.*</html>\s*$`)
})

// ClaimPage is [Claim] for what [Section.HTML] returns.
func ClaimPage(path string) (string, error) { return Claim(path, version1Page().Match) }

// Displaced tells the user why a file was written to another place than its usual path.
func Displaced(path, place string) string {
	return fmt.Sprintf("%s was written or edited by someone else and stays as it is; tolk's is %s", path, place)
}
