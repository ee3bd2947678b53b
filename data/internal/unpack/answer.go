package unpack

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
)

var (
	firstTag = regexp.MustCompile(prolog + `<[a-z!]`)
	// corpusRoot is the start of a corpus in XML or SGML, which some servers label as HTML.
	corpusRoot = regexp.MustCompile(prolog +
		`<(?:!doctype\s+)?(?:\w+:)?(?:tmx|xliff|mteval|dataset|srcset|refset|tstset|doc|seg|url)[\s>]`)
	errorHeading = regexp.MustCompile(prolog +
		`<(?:h1|title)>\s*(?:[45]\d\d\b|(?:not found|forbidden|access denied|unauthorized)\s*<)`)
	storageError = regexp.MustCompile(prolog + `<Error(?:\s[^>]*)?>\s*<Code>([\w.]{1,64})</Code>`)
	errorMember  = regexp.MustCompile(`(?i)^(?:errors?|error_?(?:code|message|msg)|message|msg|detail)$`)
)

// CheckAnswer is [CheckGenuine] for a download, which may also be a server's message. Its
// contentType is empty if that is not known.
func CheckAnswer(local, contentType string) error {
	err := CheckGenuine(local)
	if err != nil {
		return err
	}
	const remedy = "not a corpus; check the address, and whether it needs a login"
	start := decodedStart(local)
	saysHTML := strings.Contains(strings.ToLower(contentType), "html")
	stored := storageError.FindSubmatch(start)
	switch {
	case stored != nil:
		return fmt.Errorf("it is the server's error %s in XML, %s", stored[1], remedy)
	case isErrorObject(start):
		return fmt.Errorf("it is the server's error message in JSON, %s", remedy) // which may repeat a token
	case errorHeading.Match(start), saysHTML && firstTag.Match(start) && !corpusRoot.Match(start):
		return ErrWebPage
	}
	return nil
}

// isErrorObject reports whether a text is one JSON object and no more, with a member such as error.
func isErrorObject(text []byte) bool {
	var object map[string]json.RawMessage
	if json.Unmarshal(text, &object) != nil {
		return false
	}
	for name := range object {
		if errorMember.MatchString(name) {
			return true
		}
	}
	return false
}
