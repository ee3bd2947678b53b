package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

const repository = "../.."

var (
	fencedBlock  = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")
	headingLine  = regexp.MustCompile(`(?m)^#+ (.*)$`)
	linkTarget   = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	notInAnchors = regexp.MustCompile(`[^\pL\pN_ -]`)
)

func readPage(t *testing.T, path string) string {
	t.Helper()
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(page), "\r\n", "\n")
}

func readProse(t *testing.T, path string) string {
	t.Helper()
	return fencedBlock.ReplaceAllString(readPage(t, path), "")
}

// anchors returns the names that GitHub gives to the headings.
func anchors(prose string) []string {
	var names []string
	for _, heading := range headingLine.FindAllStringSubmatch(prose, -1) {
		words := notInAnchors.ReplaceAllString(strings.ToLower(heading[1]), "")
		names = append(names, strings.ReplaceAll(words, " ", "-"))
	}
	return names
}

func manualPages(t *testing.T) []string {
	t.Helper()
	pages, err := filepath.Glob(filepath.Join(repository, "docs", "*.md"))
	if err != nil || len(pages) == 0 {
		t.Fatal("no pages: ", err)
	}
	return pages
}

func TestManualLinksResolve(t *testing.T) {
	for _, page := range append(manualPages(t), filepath.Join(repository, "README.md")) {
		for _, link := range linkTarget.FindAllStringSubmatch(readProse(t, page), -1) {
			if strings.Contains(link[1], "://") {
				continue
			}
			file, anchor, hasAnchor := strings.Cut(link[1], "#")
			target := page
			if file != "" {
				target = filepath.Join(filepath.Dir(page), file)
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if hasAnchor && !slices.Contains(anchors(readProse(t, target)), anchor) {
				t.Errorf("%s: %s has no heading #%s", page, target, anchor)
			}
		}
	}
}

func TestReadmeLinksToEveryPage(t *testing.T) {
	readme := readProse(t, filepath.Join(repository, "README.md"))
	for _, page := range manualPages(t) {
		if !strings.Contains(readme, "(docs/"+filepath.Base(page)+")") {
			t.Errorf("README.md has no link to %s", page)
		}
	}
}

func TestManualNamesEveryCommandAndFlag(t *testing.T) {
	page := readPage(t, filepath.Join(repository, "docs", "commands.md"))
	expect := func(name string) {
		if !regexp.MustCompile(regexp.QuoteMeta(name) + "[] `]").MatchString(page) {
			t.Errorf("docs/commands.md lacks %s", name)
		}
	}
	var visit func(*cobra.Command)
	visit = func(command *cobra.Command) {
		expect(command.CommandPath())
		command.Flags().VisitAll(func(flag *pflag.Flag) { expect("--" + flag.Name) })
		for _, child := range command.Commands() {
			visit(child)
		}
	}
	visit(root)
}
