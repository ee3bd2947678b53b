package portable

import (
	"strings"
	"testing"

	"github.com/tolk-mt/tolk/configs"
)

func rewritten(t *testing.T, text string) *Config {
	t.Helper()
	c, err := New([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestNoFolderOrHostIsLeft(t *testing.T) {
	c := rewritten(t, `data:
  root: /home/anna/corpora # on the cluster
  train:
    - {name: /r/de, path: "news/train.{lang}"}
    - {path: "/home/anna/corpora/web.{lang}"}
    - {path: "/mnt/secret/{lang}/train.txt"}
    - {paths: ['C:\Users\anna\a.en', 'C:\Users\anna\a.de']}
    - {path: "https://anna:hunter2@host.example/secret/all.tar.gz/in/train.{lang}?token=sesame"}
  checksums:
    - {path: "https://host.example/secret/all.tar.gz", sha256: "00"}
text:
  replace: [[/a, /b]]
model:
  from: /home/anna/runs/base
`)
	const want = `data:
  root: .
  train:
    - {name: /r/de, path: "news/train.{lang}"}
    - {path: "web.{lang}"}
    - {path: "folder-1/{lang}/train.txt"}
    - {paths: ['folder-2/a.en', 'folder-2/a.de']}
    - {path: "folder-3/all.tar.gz/in/train.{lang}"}
  checksums: []
text:
  replace: [[/a, /b]]
model:
  from: folder-4/base
`
	if c.Text != want || !c.NeedsFiles {
		t.Errorf("got\n%s", c.Text)
	}
	for path, want := range map[string]string{
		"news/train.en": "news/train.en", "/mnt/secret/en/train.txt": "folder-1/en/train.txt",
		"https://host.example/secret/all.tar.gz/in/train.de": "folder-3/all.tar.gz/in/train.de",
	} {
		if got := c.Path(path); got != want {
			t.Errorf("%s became %s, want %s", path, got, want)
		}
	}
}

func TestOnlyARecipesRootStays(t *testing.T) {
	recipe, err := configs.Recipe("multi30k-en-de")
	if err != nil {
		t.Fatal(err)
	}
	if c := rewritten(t, string(recipe)); c.NeedsFiles || !strings.Contains(c.Text, "root: https://") {
		t.Errorf("the recipe became\n%s", c.Text)
	}
	for root, want := range map[string]string{
		"https://host.example/secret": ".", "https://host.example": ".", "/": ".",
		"builtin:quickstart": "builtin:quickstart",
	} {
		if got := rewritten(t, "data:\n  root: "+root).Text; got != "data:\n  root: "+want+"\n" {
			t.Errorf("%s became %s", root, got)
		}
	}
}
