package read

import "testing"

func TestRedactURL(t *testing.T) {
	for location, want := range map[string]string{
		"corpora/me@home?":                          "corpora/me@home?",
		"https://example.org/a@v1/{lang}.gz":        "https://example.org/a@v1/{lang}.gz",
		"https://me:secret@example.org/a?key=x#top": "https://example.org/a",
		"https://token@example.org:8080":            "https://example.org:8080",
		"https://me:se/cr@et@example.org/a":         "https://example.org/a",
	} {
		if got := RedactURL(location); got != want {
			t.Errorf("%s: got %s", location, got)
		}
	}
}
