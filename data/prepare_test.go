package data

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tolk-mt/tolk/data/clean"
	"github.com/tolk-mt/tolk/data/internal/cache"
	"github.com/tolk-mt/tolk/data/internal/sweep"
	"github.com/tolk-mt/tolk/internal/testenv"
)

func TestThreadsAndPathsChangeNothing(t *testing.T) {
	var first outcome
	var fingerprint string
	for _, threads := range []int{1, 2, 7} {
		f := newFixture(t, 17*sweep.BlockLines+5) // more than one round on one thread
		f.writeCorpus("small", 100, "en", "fr")
		paths := []string{"small.en", filepath.Join(f.Root, "small.fr")}
		f.Train = append(f.Train, Corpus{Languages: []string{"en", "fr"}, Paths: paths})
		f.Threads, f.Dev, f.Sampling.Alpha = threads, nil, new(0.3)
		p := f.prepare()
		if threads == 1 {
			first, fingerprint = outcomeOf(p), p.Fingerprint
		}
		equal(t, "outcome", outcomeOf(p), first)
		equal(t, "fingerprint", p.Fingerprint, fingerprint)
	}
}

func TestCacheIsReusedUntilSomethingChanges(t *testing.T) {
	f := newFixture(t, 50)
	f.writeCorpus("dev", 5, enDe...)
	seen := []string{f.prepare().Fingerprint}
	index := f.cached("corpora/*/index.json")[0]
	longAgo := time.Unix(1e9, 0)
	must(t, os.Chtimes(index, longAgo, longAgo))

	f.Train[0].Name, f.Budget.Epochs, f.Seed = "renamed", 3, 9
	p := f.prepare()
	equal(t, "name and passes", []any{p.Report.Corpora[0].Name, p.Report.Corpora[0].Passes}, []any{"renamed", 3.0})
	info, err := os.Stat(index)
	must(t, err)
	equal(t, "reused", p.Fingerprint == seen[0] && info.ModTime().Equal(longAgo), true)

	for i, change := range []func(){
		func() { f.writeCorpus("train", 51, enDe...) },
		func() { f.BPE.Merges++ },
		func() { f.Filter.MaxLength = 100 },
		func() { f.Filter.KeepDuplicates = true },
		func() { f.Filter.MinAlignment = new(-1.0) },
		func() { f.Text.Normalize = "nfc" },
		func() { f.AllDirections = true },
		func() { f.Sampling.Temperature = 2 },
		func() { f.Dev = []Corpus{pathCorpus("dev")} },
		func() { f.writeCorpus("dev", 6, enDe...) },
	} {
		change()
		fingerprint := f.prepare().Fingerprint
		if slices.Contains(seen, fingerprint) {
			t.Errorf("change %d reuses an earlier corpus", i)
		}
		seen = append(seen, fingerprint)
	}
}

func TestDamagedCacheIsRebuilt(t *testing.T) {
	f := newFixture(t, 50)
	f.Dev = nil
	prepare := func() outcome {
		p := f.prepare()
		defer func() { must(t, p.Close()) }()
		return outcomeOf(p)
	}
	want := prepare()
	for _, path := range f.cached("corpora/*/*") {
		content, err := os.ReadFile(path)
		must(t, err)
		if len(content) == 0 {
			continue
		}
		flipped := slices.Clone(content)
		flipped[len(flipped)/2] ^= 0x80
		for _, damaged := range [][]byte{flipped, content[:len(content)/2], nil} {
			must(t, os.WriteFile(path, damaged, 0o666))
			f.messages.Reset()
			equal(t, path, prepare(), want)
			contains(t, f.messages.String(), "rebuilding")
		}
	}
	must(t, os.WriteFile(f.cached("corpora/*/index.json")[0], []byte(`{"version": 99}`), 0o666))
	equal(t, "after a newer version", prepare(), want)
	contains(t, f.messages.String(), "version 99")
}

// The lock is on an open file, so goroutines contend for it as processes do.
func TestRunsShareACache(t *testing.T) {
	f := newFixture(t, 3000)
	outcomes := make([]outcome, 4)
	must(t, sweep.Each(len(outcomes), len(outcomes), func(i int) error {
		p, err := Prepare(t.Context(), f.Options)
		if err == nil {
			outcomes[i] = outcomeOf(p)
		}
		return errors.Join(err, p.Close())
	}))
	for _, other := range outcomes[1:] {
		equal(t, "outcome", other, outcomes[0])
	}
	equal(t, "rebuilt", strings.Contains(f.messages.String(), "rebuilding"), false)
}

func TestCancellingLeavesNothing(t *testing.T) {
	f := newFixture(t, 50)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Prepare(ctx, f.Options); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	equal(t, "files left", f.cached("corpora/*/*"), nil)
}

func TestRootMayBeAURL(t *testing.T) {
	f := newFixture(t, 30)
	for _, language := range enDe {
		packed := gzipped(t, strings.Join(numbered("train", language, 30), "\n"))
		f.writeBytes("100% train."+language+".gz", packed)
		f.Checksums = append(f.Checksums, Checksum{"100% train." + language + ".gz", strings.ToUpper(cache.Key(packed))})
	}
	f.Train[0].Path = "100% train.{lang}.gz"
	folder, local := f.Root, f.prepare()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != "secret" || r.URL.Query().Get("key") != "secret" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		w.Header().Set("Content-Encoding", "gzip") // as some servers label .gz files
		http.StripPrefix("/corpus", http.FileServer(http.Dir(folder))).ServeHTTP(w, r)
	}))
	defer server.Close()

	f.Root = server.URL + "/corpus"
	f.refuses("401", "/corpus/100%25%20train.en.gz")
	f.Root = strings.Replace(server.URL, "//", "//me:secret@", 1) + "/corpus/?key=secret"
	remote := f.prepare()
	equal(t, "inputs", remote.Inputs, local.Inputs)
	equal(t, "fingerprint", remote.Fingerprint, local.Fingerprint)

	f.Checksums[1].SHA256 = strings.Repeat("0", 64)
	_, err := Prepare(t.Context(), f.Options)
	contains(t, err.Error(), "train.de.gz", "sha256")
	written := []string{err.Error(), f.messages.String()}
	for _, path := range f.cached("downloads/*") {
		content, err := os.ReadFile(path)
		must(t, err)
		written = append(written, path, string(content))
	}
	equal(t, "credentials shown or stored", strings.Contains(strings.Join(written, " "), "secret"), false)

	f.Root = folder
	equal(t, "a local root ignores checksums", f.prepare().Fingerprint, local.Fingerprint)
}

func TestSubwordsFollowTheShares(t *testing.T) {
	f := newFixture(t, 2000)
	f.write("rare.en", slices.Repeat([]string{"a"}, 4)...)
	f.write("rare.el", slices.Repeat([]string{"λέξη λέξη λέξη"}, 4)...)
	f.Train = append(f.Train, Corpus{Languages: []string{"en", "el"}, Path: "rare.{lang}"})
	f.BPE.Merges = 20
	if pieces := len(f.prepare().BPE.Encode("λέξη")); pieces < 4 {
		t.Fatalf("a rare word has %d pieces without balancing", pieces)
	}
	f.Sampling.Alpha = new(0.0)
	equal(t, "pieces when balanced", len(f.prepare().BPE.Encode("λέξη")), 1)
}

func TestOnlyLargeColumnsAreThinned(t *testing.T) {
	equal(t, "within the budget", thinning([]int{70, 0, 30}, 100), []int{1, 1, 1})
	equal(t, "past it", thinning([]int{400, 10, 10, 81}, 100), []int{10, 1, 1, 3})
}

func TestExistingSubwordsGainTags(t *testing.T) {
	f := newFixture(t, 50)
	learned := f.prepare().BPE
	f.writeBytes("bpe.model", learned.Bytes())
	f.BPE = BPEOptions{From: filepath.Join(f.Root, "bpe.model")}
	equal(t, "model", f.prepare().BPE.Bytes(), learned.Bytes())

	f.writeCorpus("train", 50, "no")
	f.Train[0].Languages = []string{"en", "de", "no"}
	p := f.prepare()
	_, tagged := p.BPE.LanguageTag("no")
	equal(t, "tagged", tagged && p.Tagged, true)
	equal(t, "ids", p.BPE.Encode("train word"), learned.Encode("train word"))
}

func TestTestSetsNeedNoTrainingFiles(t *testing.T) {
	f := newFixture(t, 5)
	f.Train, f.Dev, f.Test = []Corpus{pathCorpus("absent")}, nil, f.Train
	sets, err := TestSets(t.Context(), f.Options)
	must(t, err)
	equal(t, "references", sets[0].References, numbered("train", "de", 5))
}

func TestQuickstart(t *testing.T) {
	f := newFixture(t, 0)
	f.Root, f.BPE = QuickstartRoot, BPEOptions{Size: 1000}
	part := func(name string) []Corpus {
		return []Corpus{{Languages: []string{"en", "it", "ro"}, Path: name + ".{lang}"}}
	}
	f.Train, f.Dev, f.Test = part("train"), part("dev"), part("test")
	p := f.prepare()
	equal(t, "synthetic", p.Synthetic, true)
	for i := range 6 {
		sizes := []int{p.Report.Corpora[i].Kept, len(p.Dev[i].Sources), len(p.Test[i].Sources)}
		equal(t, "sizes", sizes, []int{12000, 200, 500})
	}
	must(t, os.WriteFile(f.cached("builtin/*/train.it")[0], nil, 0o666))
	equal(t, "after damage", f.prepare().Fingerprint, p.Fingerprint)
}

func multi30k(t testing.TB) *fixture {
	t.Helper()
	f := newFixture(t, 0)
	f.Root, f.BPE = testenv.Data(t, "multi30k/raw"), BPEOptions{}
	f.Train[0].Path = "train.{lang}.gz"
	f.Dev = []Corpus{{Languages: enDe, Path: "val.{lang}.gz"}}
	return f
}

func TestDefaultsKeepMulti30k(t *testing.T) {
	s := multi30k(t).prepare().Report.Corpora[0]
	equal(t, "read", s.Read, 29000)
	equal(t, "dropped", s.Dropped, map[clean.Reason]int{clean.Overlap: 2, clean.Duplicate: 3})
}

func BenchmarkPrepareMulti30k(b *testing.B) {

	b.Run("fresh", func(b *testing.B) {
		f := multi30k(b)
		for b.Loop() {
			f.CacheDir = b.TempDir()
			must(b, f.prepare().Close())
		}
	})
	b.Run("cached", func(b *testing.B) {
		f := multi30k(b)
		must(b, f.prepare().Close())
		for b.Loop() {
			must(b, f.prepare().Close())
		}
	})
}
