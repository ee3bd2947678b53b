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
	} {
		if webPage.MatchString(start) != isPage {
			t.Errorf("it is not %v that %q is a web page", isPage, start)
		}
	}
}
