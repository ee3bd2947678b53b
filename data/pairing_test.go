package data

import (
	"archive/tar"
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/tolk-mt/tolk/data/read"
)

// pairsRead returns the kept pairs as "a=b c=d".
func (f *fixture) pairsRead() string {
	f.t.Helper()
	var pairs []string
	for pair := range f.prepare().Pairs() {
		pairs = append(pairs, pair.Source+"="+pair.Target)
	}
	return strings.Join(pairs, " ")
}

// writeEach takes files as "name:line,line".
func (f *fixture) writeEach(files string) {
	f.t.Helper()
	for file := range strings.FieldsSeq(files) {
		name, lines, _ := strings.Cut(file, ":")
		must(f.t, os.MkdirAll(filepath.Dir(filepath.Join(f.Root, name)), 0o777))
		f.write(name, strings.Split(lines, ",")...)
	}
}

// commandPairs returns what a command reads from two names in the fixture's folder.
func (f *fixture) commandPairs(source, target string) (string, error) {
	names := []string{filepath.Join(f.Root, source), filepath.Join(f.Root, target)}
	files, err := read.FindParallel(f.t.Context(), names, read.FileOptions{})
	if err != nil {
		return "", err
	}
	var pairs []string
	for pair, err := range files.Pairs() {
		if err != nil {
			return "", err
		}
		pairs = append(pairs, pair[0]+"="+pair[1])
	}
	return strings.Join(pairs, " "), nil
}

func TestPatternsPairFilesByName(t *testing.T) {
	f := newFixture(t, 0)
	f.writeEach("p0.en:zero p2.en:two p3.en:three p0.de:null p1.de:eins p3.de:drei")
	f.Train[0].Path = "p*.{lang}"
	f.refuses("p2.en has no partner", "p*.de")
	f.Pinned.Version = firstVersion
	equal(t, "a stored run", f.pairsRead(), "zero=null two=eins three=drei")
	f.Pinned.Version = 0

	f.writeBytes("c.zip", zipOf(t, "en/a.txt", "one", "en/b.txt", "two", "de/a.txt", "eins", "de/c.txt", "drei"))
	f.Train[0].Path = "c.zip/{lang}/*.txt"
	f.refuses("c.zip/en/b.txt has no partner")

	f.writeEach("one/src-b.txt:two one/a-src.txt:one two/ref-b.txt:zwei two/target_a.txt:eins")
	f.Train[0] = Corpus{Languages: enDe, Paths: []string{"./one/*.txt", "two/**/*"}}
	f.refuses("no partner")
	f.Train[0].Paths[1] = "two/**/*.txt"
	equal(t, "names that differ in their sides", f.pairsRead(), "one=eins two=zwei")
}

func TestPartnersMayDifferInCompressionAndLeadingZeros(t *testing.T) {
	f := newFixture(t, 0)
	f.writeEach("a0.en:zero a0.de:null a1.en:one en_2.txt:two en_10.txt:ten de_02.txt:zwei de_010.txt:zehn")
	f.writeBytes("a1.de.gz", gzipped(t, "eins\n"))
	f.Train[0].Path = "a*.{lang}*"
	equal(t, "compressed", f.pairsRead(), "zero=null one=eins")
	f.writeEach("a1.de:eins")
	f.refuses("a1.de.gz has no partner")

	f.Train[0].Path = "{lang}_*.txt"
	equal(t, "numbered", f.pairsRead(), "ten=zehn two=zwei")
	f.writeEach("de_002.txt:drei")
	f.refuses("en_2.txt has no partner")
}

func TestCommandsPairFilesByName(t *testing.T) {
	f := newFixture(t, 0)
	t.Setenv("TOLK_CACHE", f.CacheDir)
	score := func(outputs, references string) (lines []string, err error) {
		var r read.AlignedReader
		_, err = r.ReadLines(t.Context(), filepath.Join(f.Root, outputs), read.FileOptions{})
		must(t, err)
		return r.ReadLines(t.Context(), filepath.Join(f.Root, references), read.FileOptions{})
	}
	f.writeEach("p0.en:a p2.en:b p0.de:A p1.de:B q0.en:a,b q1.en:c q0.de:A q1.de:B,C all.de:A,B,C")
	for stem, message := range map[string]string{"p*": "p2.en has no partner", "q*": "q0.en has 2 lines"} {
		_, alignErr := f.commandPairs(stem+".en", stem+".de")
		_, scoreErr := score(stem+".en", stem+".de")
		for _, err := range []error{alignErr, scoreErr} {
			if err == nil || !strings.Contains(err.Error(), message) {
				t.Errorf("%s: got %v", stem, err)
			}
		}
	}
	pairs, err := f.commandPairs("q*.en", "all.de")
	must(t, err)
	equal(t, "a pattern beside one file", pairs, "a=A b=B c=C")
}

func TestBlankLinesAtTheEndOfOneFile(t *testing.T) {
	f := newFixture(t, 0)
	t.Setenv("TOLK_CACHE", f.CacheDir)
	f.writeEach("p0.en:one,, p0.de:eins p1.en:two,three p1.de:zwei,,, p2.en:four p2.de:vier,")
	f.Train[0].Path = "p*.{lang}"
	equal(t, "pairs", f.pairsRead(), "one=eins two=zwei four=vier")
	equal(t, "the empty one", slices.Collect(f.prepare().Dropped())[0].Place,
		read.Place{File: filepath.Join(f.Root, "p1.en"), Line: 2})
	pairs, err := f.commandPairs("p*.en", "p*.de")
	must(t, err)
	equal(t, "in a command", pairs, "one=eins two=zwei three= four=vier")

	f.writeEach("p2.de:,vier")
	f.refuses("p2.en has 1 lines", "p2.de has 2")
}

func TestSpacesAroundLinesAreNoPartOfThem(t *testing.T) {
	f := newFixture(t, 30)
	clean := outcomeOf(f.prepare())
	for _, padding := range [][2]string{{"  ", " "}, {"\ufeff\t", "\u00a0\r\x00"}} {
		for _, language := range enDe {
			lines := numbered("train", language, 30)
			f.write("train."+language, padding[0]+strings.Join(lines, padding[1]+"\n"+padding[0])+padding[1])
		}
		equal(t, "outcome", outcomeOf(f.prepare()), clean)
	}
}

func TestALanguageWhoseCodeIsAnEnding(t *testing.T) {
	f := newFixture(t, 0)
	t.Setenv("TOLK_CACHE", f.CacheDir)
	f.writeEach("train.en:one,two")
	for code := range strings.FieldsSeq("tar zip tgz gz xz csv tab xml tmx xls") {
		f.write("train."+code, "a, b", "<c>")
		for _, format := range []string{"", "text"} {
			f.Train[0] = Corpus{Languages: []string{"en", code}, Path: "train.{lang}", Format: format}
			equal(t, code, f.pairsRead(), "one=a, b two=<c>")
		}
	}
	pairs, err := f.commandPairs("train.en", "train.tar")
	must(t, err)
	equal(t, "in a command", pairs, "one=a, b two=<c>")

	var tarred bytes.Buffer
	archive := tar.NewWriter(&tarred)
	must(t, errors.Join(archive.AddFS(fstest.MapFS{"in.tar": {Data: []byte("a\nb\n")}}), archive.Close()))
	f.writeBytes("real.tar", tarred.Bytes())
	f.writeBytes("text.tar.gz", gzipped(t, "a\nb\n"))
	for _, name := range []string{"real.tar", "real.tar/in.tar", "text.tar.gz"} {
		f.Train[0] = Corpus{Languages: []string{"en", "tar"}, Paths: []string{"train.en", name}}
		equal(t, name, f.pairsRead(), "one=a two=b")
	}
}

func TestPointersAndPagesOnDiskAreRefused(t *testing.T) {
	f := newFixture(t, 0)
	for _, language := range enDe {
		f.write("train."+language, "version https://git-lfs.github.com/spec/v1", "oid sha256:"+language, "size 12")
	}
	f.refuses("train.en: it is a Git LFS pointer")
	f.write("train.en", "<html>", "<head>")
	f.refuses("train.en: it is a web page", "format: text")
	f.writeEach("train.en:<html>one</html>,<html>two</html> train.de:<body>eins,zwei")
	equal(t, "sentences with tags", f.pairsRead(), "<html>one</html>=<body>eins <html>two</html>=zwei")
	f.write("a.tsv.gz", "<!doctype html>", "<p>Sign in</p>")
	f.Train[0].Path = "a.tsv.gz"
	f.refuses("a.tsv.gz: it is a web page")
}
