package unpack

import "regexp"

// prolog is what may come before the first tag of a page or an XML document.
const prolog = `(?is)^\s*(?:(?:<\?xml[^>]*>|<!--.*?-->)\s*)*`

var (
	// pageStart needs more than one tag, since a sentence may begin with any.
	pageStart = regexp.MustCompile(prolog + `<(?:` +
		`!doctype\s+html\b[^>]*>\s*(?:<|$)|` +
		`(?:html|head|body)(?:\s[^>]*)?>[ \t\r]*(?:\n|$|<(?:!--|(?:head|body|meta|title|link|script|style)\b))|` +
		`html(?:\s[^>]*)?>.*</html>\s*$|` +
		`body(?:\s[^>]*)?>[^\n]*</body>\s*$|` +
		`meta\s+(?:http-equiv|charset)=|` +
		`script\b[^>]*>(?:\r?\n|[^<]*</script>\s*(?:$|<noscript\b)))`)
	// severalPages tells sentences that are each marked up as a page, as those of an interface may be.
	severalPages = regexp.MustCompile(`(?is)</html>[ \t\r]*\n\s*(?:[^<\s]|<!doctype)|` +
		`<html[\s>].*\n<html[\s>]|<body[\s>].*\n<body[\s>]`)
)

func isWebPage(start []byte) bool { return pageStart.Match(start) && !severalPages.Match(start) }
