package unpack

import (
	"archive/tar"
	"bytes"
	"errors"
	"io"
	"os"
	"path"
	"regexp"
	"strings"

	"github.com/tolk-mt/tolk/internal/textio"
)

// The errors for what a server or a checkout leaves in the place of a file.
var (
	ErrWebPage = errors.New("it is a web page, not a corpus; use the address of the file itself " +
		"(raw or resolve, not blob), and check whether it needs a login")
	ErrPointer = errors.New("it is a Git LFS pointer, not the file that it stands for; " +
		"run git lfs pull, or use the address from which the site downloads the file")
	ErrAnnexPointer = errors.New("it is a git-annex pointer, not the file that it stands for; " +
		"run git annex get, or use the address from which the site downloads the file")
)

var (
	lfsPointer   = regexp.MustCompile(`^version https://(?:git-lfs|hawser)\.github\.com/spec/`)
	annexPointer = regexp.MustCompile(`^(?:(?:\.\./)*\.git)?/annex/objects/\S+\s*$`)
)

// startBytes is how much of a file tells what it is.
const startBytes = 4 << 10

// CheckGenuine returns [ErrWebPage], [ErrPointer] or [ErrAnnexPointer] if a local file is one. It leaves
// a pipe unread, and other faults to the file's reader.
func CheckGenuine(local string) error {
	start := decodedStart(local)
	switch {
	case isWebPage(start):
		return ErrWebPage
	case lfsPointer.Match(start):
		return ErrPointer
	case annexPointer.Match(start):
		return ErrAnnexPointer
	}
	return nil
}

// decodedStart returns the start of a file in UTF-8.
func decodedStart(local string) []byte {
	start, _ := io.ReadAll(textio.Decode(bytes.NewReader(readStart(local))))
	return start
}

// IsCompressed reports whether a local file starts as the ending of name, such as .gz, promises.
func IsCompressed(local, name string) bool {
	c, packed := compressions[strings.ToLower(path.Ext(name))]
	return packed && bytes.HasPrefix(readStart(local), []byte(c.magic))
}

// IsArchive reports whether a local file starts as the archive that the ending of name promises.
func IsArchive(local, name string) bool {
	if isZip(name) {
		start := readStart(local)
		return bytes.HasPrefix(start, []byte("PK\x03\x04")) || bytes.HasPrefix(start, []byte("PK\x05\x06"))
	}
	content, err := Open(local, name)
	if err != nil {
		return false
	}
	defer content.Close() //nolint:errcheck // it is only read
	_, err = tar.NewReader(content).Next()
	return err == nil || errors.Is(err, tar.ErrInsecurePath)
}

func isZip(name string) bool { return strings.EqualFold(path.Ext(name), ".zip") }

// readStart returns nothing of what is not a readable, regular file.
func readStart(local string) []byte {
	info, err := os.Stat(local)
	if err != nil || !info.Mode().IsRegular() {
		return nil
	}
	file, err := os.Open(local)
	if err != nil {
		return nil
	}
	defer file.Close() //nolint:errcheck // it is only read
	start, _ := io.ReadAll(io.LimitReader(file, startBytes))
	return start
}
