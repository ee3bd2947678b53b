package data

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/tolk-mt/tolk/data/clean"
	"github.com/tolk-mt/tolk/lang"
)

func gzipped(t testing.TB, text string) []byte {
	t.Helper()
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err := w.Write([]byte(text))
	must(t, err)
	must(t, w.Close())
	return packed.Bytes()
}

func TestSavedFormsReadLikeTheCleanFile(t *testing.T) {
	utf16 := func(order unicode.Endianness) func(string) string {
		return func(text string) string {
			encoded, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
			must(t, err)
			return encoded
		}
	}
	prepare := func(suffix string, save func(string) string) outcome {
		f := newFixture(t, 0)
		for _, name := range []string{"train", "dev"} {
			for _, language := range enDe {
				f.writeBytes(name+"."+language+suffix, []byte(save(strings.Join(numbered("ü"+name, language, 30), "\n")+"\n")))
			}
		}
		f.Train[0].Path += suffix
		f.Dev = []Corpus{{Languages: enDe, Path: "dev.{lang}" + suffix}}
		f.Test = []Corpus{{Holdout: 3}}
		return outcomeOf(f.prepare())
	}
	clean := prepare("", func(text string) string { return text })
	equal(t, "gzip", prepare(".gz", func(text string) string { return string(gzipped(t, text)) }), clean)
	for name, save := range map[string]func(string) string{
		"CRLF":             func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") },
		"byte-order mark":  func(text string) string { return "\ufeff" + text },
		"no final newline": func(text string) string { return strings.TrimSuffix(text, "\n") },
		"UTF-16LE":         utf16(unicode.LittleEndian),
		"UTF-16BE":         utf16(unicode.BigEndian),
	} {
		equal(t, name, prepare("", save), clean)
	}
}

func TestOnlyLineFeedEndsALine(t *testing.T) {
	f := newFixture(t, 0)
	var extra [][2]string
	for i, odd := range []string{"\r", "\u2028", "\u0085", "\x00", "\t", "\v", "  ", "</s>", "\u2581"} {
		extra = append(extra, [2]string{"a" + odd + "b", fmt.Sprint("Zeile ", i)})
	}
	f.writeTraining(20, extra...)
	var got [][2]string
	for _, pair := range slices.Collect(f.prepare().Pairs())[20:] {
		got = append(got, [2]string{pair.Source, pair.Target})
	}
	equal(t, "pairs", got, extra)
}

func TestInvalidUTF8(t *testing.T) {
	f := newFixture(t, 0)
	latin1 := [2]string{"green", "gr\xfcn"}
	f.writeTraining(99, latin1)
	for range 2 { // the second time from the cache
		f.messages.Reset()
		equal(t, "dropped", f.prepare().Report.Corpora[0].Dropped, map[clean.Reason]int{clean.InvalidUTF8: 1})
		contains(t, f.messages.String(), "train.de:100: the line is not UTF-8")
	}

	f.write("dev.en", "red", latin1[0])
	f.write("dev.de", "rot", latin1[1])
	f.Dev = []Corpus{pathCorpus("dev")}
	f.refuses("dev.de:2", "not UTF-8")

	f.Dev = nil
	f.writeTraining(99, latin1, latin1)
	f.refuses("train.de:100", "the file is not UTF-8")
}

func TestUnequalLineCountsAreRefused(t *testing.T) {
	for _, role := range []string{"train", "dev", "test"} {
		f := newFixture(t, 10)
		f.writeCorpus("dev", 10, enDe...)
		f.writeCorpus("test", 10, enDe...)
		f.Dev, f.Test = []Corpus{pathCorpus("dev")}, []Corpus{pathCorpus("test")}
		f.writeCorpus(role, 9, "de")
		f.refuses(role+".en has 10 lines", role+".de has 9")
		equal(t, "files left in the cache", f.cached("corpora/*/*"), nil)
	}
}

func TestUnreadableFilesAreRefused(t *testing.T) {
	f := newFixture(t, 10)
	f.Train[0].Path = "train.{lang}.gz"
	f.refuses("train.en.gz does not exist")
	packed := gzipped(t, strings.Join(numbered("train", "en", 500), "\n"))
	f.writeBytes("train.en.gz", packed)
	f.writeBytes("train.de.gz", packed[:len(packed)/2])
	f.refuses("train.de.gz:", "unexpected EOF")
	f.writeBytes("train.de.gz", []byte("plain text, not packed\n"))
	f.refuses("train.de.gz: it is not a gzip file")
	f.writeBytes("train.en.gz", gzipped(t, ""))
	f.writeBytes("train.de.gz", gzipped(t, ""))
	f.refuses("train.en.gz is empty")
}

func TestUnusablePairsAreCountedAndDevIsNotFiltered(t *testing.T) {
	words := func(n int) string { return strings.Repeat("word ", n) + "end" }
	bad := [][2]string{
		{"", "leer"}, {"blank", " \t\u00a0"},
		{words(300), words(290)}, {strings.Repeat("x", 1<<20), "lang"},
		{"word", words(60)}, {words(60), "word"},
	}
	f := newFixture(t, 0)
	twice := [2]string{"twice", "zweimal"}
	f.writeTraining(40, append(bad, [2]string{"word", words(8)}, twice, twice)...)
	dev := Set{"dev", lang.Direction{From: "en", To: "de"}, []string{"", words(400), "x"}, []string{"y", "", words(70)}}
	f.write("dev.en", dev.Sources...)
	f.write("dev.de", dev.References...)
	f.Dev = []Corpus{pathCorpus("dev")}
	p := f.prepare()
	equal(t, "report", p.Report.Corpora, []Stream{{
		Name: "train", Kind: RealPairs, Direction: dev.Direction, Read: 49, Kept: 42, Share: 1, Passes: 1,
		Dropped: map[clean.Reason]int{clean.Empty: 2, clean.TooLong: 2, clean.Duplicate: 1, clean.LengthRatio: 2},
	}})
	equal(t, "dev", p.Dev, []Set{dev})
	contains(t, p.Report.String(), "en>de", "2 empty, 2 too_long, 1 duplicate, 2 length_ratio")

	f.writeTraining(0, bad[:2]...)
	f.refuses("train has no en>de pair left", "2 empty")
	f.writeTraining(0, bad[2])
	f.refuses("train has no en>de pair left", "1 too_long")
}

// An existing model spells a script that it never saw in bytes, many times longer than the other side.
func TestLengthRatioSparesCostlyScripts(t *testing.T) {
	f := newFixture(t, 50)
	f.writeBytes("bpe.model", f.prepare().BPE.Bytes())
	f.BPE = BPEOptions{From: f.Root + "/bpe.model"}
	var pairs [][2]string
	for n := 1; n <= 20; n++ {
		pairs = append(pairs, [2]string{"word" + strings.Repeat(" word", n), strings.Repeat("မြန်", n+1)})
	}
	f.writeTraining(0, pairs...)
	f.AllDirections = true
	for _, s := range f.prepare().Report.Corpora {
		equal(t, "kept", s.Kept, 20)
	}
}

func TestOverlapWithDevAndTestIsLeftOut(t *testing.T) {
	f := newFixture(t, 0)
	secret := strings.Repeat("qz", 4)
	f.writeTraining(20, [2]string{secret, "eins"}, [2]string{secret + " ", "anders"}, [2]string{"other", "zwei"},
		[2]string{"zwei", "two"}, [2]string{"one more", "noch eins"})
	f.write("dev.en", secret)
	f.write("dev.de", "eins")
	f.write("test.en", "two")
	f.write("test.de", "zwei")
	f.Dev, f.Test = []Corpus{pathCorpus("dev")}, []Corpus{pathCorpus("test")}
	f.AllDirections = true
	p := f.prepare()
	for _, s := range p.Report.Corpora {
		equal(t, "dropped", s.Dropped, map[clean.Reason]int{clean.Overlap: 4})
	}
	if _, learned := p.BPE.ID("qz"); learned {
		t.Error("a dev sentence shaped the subwords")
	}
}

func TestRulesRewriteTrainingTextOnly(t *testing.T) {
	f := newFixture(t, 0)
	f.Text = lang.Rules{Normalize: "nfc", Replace: [][2]string{{"ş", "ș"}, {"@@", ""}}}
	f.writeTraining(5, [2]string{"and", "s\u0327i"}, [2]string{"noise", "@@"}, [2]string{"a town", "oraș"})
	f.write("dev.en", "town")
	f.write("dev.de", "oraş")
	f.Dev = []Corpus{pathCorpus("dev")}
	p := f.prepare()
	equal(t, "pairs", slices.Collect(p.Pairs())[5:], []Pair{{"en", "de", "and", "și"}})
	equal(t, "references", p.Dev[0].References, []string{"oraş"})
}

func TestHoldout(t *testing.T) {
	f := newFixture(t, 0)
	var synonyms [][2]string // every source has a second translation
	for i, source := range numbered("train", "en", 400) {
		synonyms = append(synonyms, [2]string{source, fmt.Sprint("auch ", i)})
	}
	f.writeTraining(400, synonyms...)
	f.Dev = nil
	f.Test = []Corpus{{Corpus: "train", Holdout: 40}}
	p := f.prepare()
	equal(t, "dev and test sizes", []int{len(p.Dev[0].Sources), len(p.Test[0].Sources)}, []int{18, 40})
	equal(t, "dropped", p.Report.Corpora[0].Dropped, map[clean.Reason]int{clean.HeldOut: 58, clean.Overlap: 58})
	sources := slices.Concat(p.Dev[0].Sources, p.Test[0].Sources)
	for pair := range p.Pairs() {
		if slices.Contains(sources, pair.Source) {
			t.Fatalf("%q is both held out and trained on", pair.Source)
		}
	}
	sets, err := TestSets(t.Context(), f.Options)
	must(t, err)
	equal(t, "TestSets", sets, p.Test)

	f.Dev = []Corpus{}
	withoutDev := f.prepare()
	equal(t, "dev", withoutDev.Dev, nil)
	equal(t, "test without dev", withoutDev.Test, p.Test)

	f.Test[0].Holdout = 400
	f.refuses("cannot hold out 400", "only 400 distinct")
}

func TestHoldoutOfTinyCorpora(t *testing.T) {
	for lines, want := range map[int]int{1: 1, 2: 1, 10: 9} {
		f := newFixture(t, lines)
		f.Dev = nil
		equal(t, "kept", f.prepare().Report.Corpora[0].Kept, want)
	}
}

func TestOnlyARelativePathIsBlamedOnTheRoot(t *testing.T) {
	f := newFixture(t, 10)
	corpus := f.Root
	f.Root = t.TempDir()
	f.refuses("which is relative to data.root")
	f.Root = filepath.Dir(corpus)
	f.refuses("the folder " + corpus + " has such a file")
	f.Train[0].Path = filepath.Join(f.Root, f.Train[0].Path)
	_, err := Prepare(t.Context(), f.Options)
	if err == nil || !strings.HasSuffix(err.Error(), "does not exist; check the path") {
		t.Errorf("an absolute path gave %v", err)
	}
}
