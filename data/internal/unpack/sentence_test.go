package unpack

import "testing"

func TestASentenceMayBeginWithATag(t *testing.T) {
	for start, isPage := range map[string]bool{
		"<script>alert(1)</script> is not allowed here.\n": false,
		"<script> loads a program.\nSo does <embed>.\n":    false,
		"<meta> describes a page.\n":                       false,
		"<script>location = '/login'</script>\n":           true,
		"<script src=\"a.js\">\nlogin()":                   true,
		"<meta http-equiv=\"refresh\" content=\"0\">":      true,
		"<!DOCTYPE html>\n<title>Sign in</title>":          true,

		"<html> is the root element.\nA dog runs.\n":         false,
		"<!DOCTYPE html> starts a page.\nA dog runs.\n":      false,
		"<body> holds the text.\n":                           false,
		"<html><b>Open</b></html>\n<html>Close</html>\n":     false,
		"<html><b>Open</b> a file\nClose it\n":               false,
		"<html><head/><body>Open</body></html>\nClose it\n":  false,
		"<html>Not found</html>\n":                           true,
		"<html><body>Gone</body></html>\n<!-- padding -->\n": true,
		"<html>\r\n<head><title>404</title></head>\r\n":      true,
	} {
		if isWebPage([]byte(start)) != isPage {
			t.Errorf("it is not %v that %q is a web page", isPage, start)
		}
	}
}
