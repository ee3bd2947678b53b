package data

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"encoding/hex"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"

	"github.com/tolk-mt/tolk/data/clean"
	"github.com/tolk-mt/tolk/data/read"
	"github.com/tolk-mt/tolk/internal/testenv"
)

func TestIWSLTDevSetsHaveTheirPublishedSizes(t *testing.T) {
	o := Options{Root: testenv.Data(t, "iwslt17"), CacheDir: t.TempDir(), Test: []Corpus{
		{Name: "dev2010", Languages: []string{"en", "it"}, Path: "IWSLT17.TED.dev2010.en-it.{lang}.xml"},
		{Name: "dev2010", Languages: []string{"it", "ro"}, Path: "IWSLT17.TED.dev2010.it-ro.{lang}.xml"},
	}}
	sets, err := TestSets(t.Context(), o.TestFiles(directions(t, "en>it it>ro")))
	must(t, err)
	equal(t, "sizes", []int{len(sets), len(sets[0].References), len(sets[1].References)}, []int{2, 929, 914})
	for _, line := range slices.Concat(sets[0].Sources, sets[1].References) {
		if line == "" || line != strings.TrimSpace(line) || strings.Contains(line, "<") {
			t.Fatalf("read %q", line)
		}
	}
}

func TestRealFilesHaveTheirSizes(t *testing.T) {
	for path, want := range map[string]struct {
		languages string
		pairs     int
	}{
		"tatoeba/ron-eng.zip": {"en ro", 14237}, "tatoeba/fra-eng.zip": {"en fr", 167130},
		"formats/tico19.en-fr.tmx.gz": {"fr en", 3071}, "formats/firefox-ios.it.xliff": {"en it", 606},
		"formats/wmt-sample-src-ref.xml": {"en ha", 1000}, "formats/wmt16-en-ro.sample.jsonl": {"en ro", 10},
		"formats/newstest2019-ende-*.{lang}.sgm": {"en de", 75}, "bible/[dt]e*.{lang}.gz": {"en it ro", 2006},
	} {
		o := Options{Root: testenv.Data(t, "."), CacheDir: t.TempDir()}
		o.Test = []Corpus{{Languages: strings.Fields(want.languages), Path: path}}
		sets, err := TestSets(t.Context(), o.TestFiles(nil))
		must(t, err)
		equal(t, path, len(sets[0].References), want.pairs)
	}
}

func TestOneFileServesEveryDirection(t *testing.T) {
	f := newFixture(t, 0)
	f.write("a.csv", "Title", "fr;de;en", "un;eins;one", "deux;;two", "trois;dr;ei;three", "quatre;vier;four")
	f.Train, f.Directions = []Corpus{{Languages: []string{"en", "de", "fr"}, Path: "a.csv"}}, directions(t, "fr>en de>en")
	p := f.prepare()
	equal(t, "pairs", slices.Collect(p.Pairs()), []Pair{
		{"fr", "en", "un", "one"}, {"fr", "en", "deux", "two"}, {"fr", "en", "quatre", "four"}, {"de", "en", "eins", "one"},
		{"de", "en", "vier", "four"},
	})
	contains(t, f.messages.String(), "a.csv:5: the row has 4 cells, not 3")
	file := filepath.Join(f.Root, "a.csv")
	equal(t, "dropped", slices.Collect(p.Dropped())[1:], []Dropped{
		{clean.Empty, "a", read.Place{File: file, Line: 4}, Pair{"de", "en", "", "two"}},
		{clean.Malformed, "a", read.Place{File: file, Line: 5}, Pair{"de", "en", "trois;dr;ei;three", ""}},
	})

	f.Dev = f.Train
	f.refuses("a.csv:5: the row has 4 cells", "mend or remove it")
	f.Dev = nil
	f.write("a.csv", slices.Concat(slices.Repeat([]string{"one;eins;un"}, 30), slices.Repeat([]string{"a;b;c;d"}, 11))...)
	f.refuses("a.csv:31", "11 of the 41 rows are malformed")
}

func TestAMissingFileStandsForItsCompressedCopy(t *testing.T) {
	f := newFixture(t, 5)
	for _, language := range enDe {
		var packed bytes.Buffer
		writer := gzip.NewWriter(&packed)
		_, err := writer.Write([]byte(strings.Join(numbered("packed", language, 7), "\n")))
		must(t, errors.Join(err, writer.Close()))
		f.writeBytes("train."+language+".gz", packed.Bytes())
	}
	equal(t, "beside the plain files", f.prepare().Report.Corpora[0].Read, 5)
	for _, language := range enDe {
		must(t, os.Remove(filepath.Join(f.Root, "train."+language)))
	}
	equal(t, "without them", f.prepare().Report.Corpora[0].Read, 7)
}

func TestPatterns(t *testing.T) {
	f := newFixture(t, 0)
	must(t, os.MkdirAll(filepath.Join(f.Root, "parts.zip", "deep"), 0o777))
	f.writeCorpus("parts.zip/a", 2, enDe...)
	f.writeCorpus("parts.zip/a.dz", 3, enDe...)
	f.writeCorpus("parts.zip/deep/b", 4, enDe...)
	f.Train[0].Path = "parts.zip/**/*.{lang}"
	p := f.prepare()
	equal(t, "read", p.Report.Corpora[0].Read, 9)
	equal(t, "input", p.Inputs[1].Name, "parts.zip/a.dz.en")

	f.writeCorpus("parts.zip/a", 3, "de")
	f.writeCorpus("parts.zip/a.dz", 2, "de")
	f.refuses("a.en has 2 lines", "a.de has 3")
	f.writeCorpus("parts.zip/c", 1, "de")
	f.refuses("c.de has no partner")
	f.Train[0].Path = "*.{lang}.gz"
	f.refuses("no file matches")
}

func compressed(t *testing.T, content []byte, open func(io.Writer) (io.WriteCloser, error)) []byte {
	t.Helper()
	var packed bytes.Buffer
	w, err := open(&packed)
	must(t, err)
	_, err = w.Write(content)
	must(t, errors.Join(err, w.Close()))
	return packed.Bytes()
}

func asZstd(w io.Writer) (io.WriteCloser, error) { return zstd.NewWriter(w) }
func asXZ(w io.Writer) (io.WriteCloser, error)   { return xz.NewWriter(w) }

// zipOf takes names and contents in turn.
func zipOf(t *testing.T, members ...string) []byte {
	t.Helper()
	var content bytes.Buffer
	archive := zip.NewWriter(&content)
	for member := range slices.Chunk(members, 2) {
		w, err := archive.Create(member[0])
		must(t, err)
		_, err = io.WriteString(w, member[1])
		must(t, err)
	}
	must(t, archive.Close())
	return content.Bytes()
}

func TestContainers(t *testing.T) {
	const row = "a dog\tein Hund\n"
	var tarred bytes.Buffer
	archive := tar.NewWriter(&tarred)
	must(t, errors.Join(archive.AddFS(fstest.MapFS{"in/a.tsv": {Data: []byte(row)}, "README": {}}), archive.Close()))
	bzipped, err := hex.DecodeString("425a6839314159265359a9d8e48c000002d58000304000004026a1820020002200d1a" +
		"040d0342c1b021c69de3de2ee48a70a12153b1c9180")
	must(t, err)
	f := newFixture(t, 0)
	for path, content := range map[string][]byte{
		"a.tsv.gz": gzipped(t, row), "a.tsv.XZ": compressed(t, []byte(row), asXZ),
		"a.tsv.zst": compressed(t, []byte(row), asZstd), "a.tsv.bz2": bzipped,
		"a.tar": tarred.Bytes(), "a.tar.xz/in/a.tsv": compressed(t, tarred.Bytes(), asXZ),
		"a.tar.zst/*/*.tsv":    compressed(t, tarred.Bytes(), asZstd),
		"a.zip":                zipOf(t, "_about.txt", "no", "__MACOSX/._a.txt", "no", "../../a.txt", row),
		"b.zip/in/a.tsv.gz":    zipOf(t, `in\a.tsv.gz`, string(gzipped(t, row))),
		"c.zip/a.en-de.{lang}": zipOf(t, "a.en-de.en", "a dog", "a.en-de.de", "ein Hund"),
	} {
		container, _, _ := strings.Cut(path, "/")
		f.writeBytes(container, content)
		f.Train[0].Path = path
		equal(t, path, slices.Collect(f.prepare().Pairs()), []Pair{{"en", "de", "a dog", "ein Hund"}})
	}
	equal(t, "members outside their folder", f.cached("a.txt"), nil)
	f.Train[0].Path = "c.zip"
	f.refuses("as in c.zip/a.en-de.{lang}")

	bomb := strings.Repeat("\n", 33<<20)
	bombs := map[string][]byte{"bomb.zip": zipOf(t, "a.tsv", bomb), "bomb.tsv.zst": compressed(t, []byte(bomb), asZstd)}
	for path, content := range bombs {
		f.writeBytes(path, content)
		f.Train[0].Path = path
		f.refuses(path, "100 times its size")
	}
}

func TestIWSLTTagsAndTheFormatKey(t *testing.T) {
	f := newFixture(t, 1)
	f.write("train.tags.en-de.en", "<doc docid=\"1\">", " <url>x</url>", " one < two ", "three", "</doc>")
	f.write("train.tags.en-de.de", "<doc docid=\"1\">", "eins < zwei", "<title>x</title>", "drei", "</doc>")
	f.Train[0].Path = "train.tags.en-de.{lang}"
	equal(t, "pairs", slices.Collect(f.prepare().Pairs()),
		[]Pair{{"en", "de", "one < two", "eins < zwei"}, {"en", "de", "three", "drei"}})
	f.Train[0].Format = "text"
	equal(t, "lines as text", f.prepare().Report.Corpora[0].Read, 5)
	f.Train[0].Format = "pdf"
	f.refuses("unknown format", "iwslt-tags")
}

// tgz fills each member with its own name. One that states a size ends the archive early.
func tgz(t *testing.T, members ...tar.Header) []byte {
	t.Helper()
	var content bytes.Buffer
	zipped := gzip.NewWriter(&content)
	archive := tar.NewWriter(zipped)
	for _, header := range members {
		if header.Size == 0 && header.Linkname == "" {
			header.Size = int64(len(header.Name))
		}
		must(t, archive.WriteHeader(&header))
		if header.Size == int64(len(header.Name)) {
			_, err := archive.Write([]byte(header.Name))
			must(t, err)
		}
	}
	_ = archive.Close() // fails for a stated size
	must(t, zipped.Close())
	return content.Bytes()
}

func TestArchives(t *testing.T) {
	f := newFixture(t, 1)
	english, german := tar.Header{Name: "./in/a.en"}, tar.Header{Name: "in/a.de"}
	outside := filepath.Join(t.TempDir(), "escaped")
	sound := tgz(t, tar.Header{Name: outside}, tar.Header{Name: "../../../escaped"}, english, german)
	f.writeBytes("c.tgz", sound)
	f.Train[0].Path = "c.tgz/in/a.{lang}"
	want := []Pair{{"en", "de", "./in/a.en", "in/a.de"}}
	equal(t, "pairs", slices.Collect(f.prepare().Pairs()), want)
	copies := f.cached("archives/*/*")
	equal(t, "files written, with their sums", len(copies), 4)
	if _, err := os.Stat(outside); err == nil || len(f.cached("../escaped")) > 0 {
		t.Error("a member was written outside the cache")
	}
	must(t, os.WriteFile(copies[0], []byte("damaged"), 0o666))
	equal(t, "pairs after damage", slices.Collect(f.prepare().Pairs()), want)

	link := tar.Header{Name: "in/a.de", Typeflag: tar.TypeSymlink, Linkname: filepath.Join(f.Root, "train.de")}
	flipped := slices.Clone(sound)
	flipped[len(flipped)-6] ^= 1 // in gzip's checksum
	for message, content := range map[string][]byte{
		"no regular file in/a.de":    tgz(t, english, link),
		`did you mean "top/in/a.de"`: tgz(t, english, tar.Header{Name: "top/in/a.de"}),
		"100 times its size":         tgz(t, english, tar.Header{Name: "in/a.de", Size: 1 << 32}),
		"unexpected EOF":             sound[:len(sound)/2],
		"invalid checksum":           flipped,
		"not a gzip file":            []byte("Not found here"),
		"a web page":                 []byte("<html>Not found</html>"),
	} {
		f.writeBytes("c.tgz", content)
		f.refuses("c.tgz: ", message)
		equal(t, "files left", f.cached("archives/*/*"), copies)
	}
}
