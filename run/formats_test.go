package run_test

import (
	"encoding/binary"
	"errors"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"runtime/metrics"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tolk-mt/tolk/bpe"
	"github.com/tolk-mt/tolk/data"
	"github.com/tolk-mt/tolk/internal/tensorboard"
	"github.com/tolk-mt/tolk/langid"
	"github.com/tolk-mt/tolk/model"
	"github.com/tolk-mt/tolk/run"
	"github.com/tolk-mt/tolk/run/folder"
	"github.com/tolk-mt/tolk/run/internal/toy"
	"github.com/tolk-mt/tolk/run/report"
	"github.com/tolk-mt/tolk/run/report/layout"
	"github.com/tolk-mt/tolk/train"
	"github.com/tolk-mt/tolk/translate"
)

// The runs under testdata/formats stand for the files that users have. They are never made again:
// a new version of a format gets new ones beside them, from
//
//	go test ./run -run TestStoreRuns -store
var store = flag.Bool("store", false, "add the stored runs of the current format versions to testdata/formats")

const storedSteps = 400

// storedOptions train in both directions, so that tags are covered. The stored runs need them to stay as they are.
func storedOptions(t *testing.T, kind string) run.Options {
	t.Helper()
	o := toy.Options(t)
	o.Data.AllDirections, o.Data.BPE, o.Search.Beam = true, data.BPEOptions{Merges: 45}, 2
	o.Training.Dropout, o.Training.LogEvery, o.Training.Schedule.Kind = 0, storedSteps/2, train.Constant
	toy.SetSteps(&o, storedSteps, storedSteps/2)
	o.Architecture.Width, o.Architecture.FeedForward = 8, 8
	if kind == model.KindRecurrent {
		o.Architecture = model.Architecture{
			Kind: kind, EncoderLayers: 1, DecoderLayers: 1, Width: 8, TiedEmbeddings: true, Cell: model.GRU, State: 8,
		}
		o.Training.Optimizer.Name = "adamw"
	}
	return o
}

var storedKinds = []string{model.KindTransformer, model.KindRecurrent}

func currentFixture(kind string) string {
	const name = "%s-model%d-checkpoint%d-run%d"
	versioned := fmt.Sprintf(name, kind, model.FormatVersion, train.CheckpointVersion, folder.Version)
	return filepath.Join("testdata", "formats", versioned)
}

func TestStoreRuns(t *testing.T) {
	for _, kind := range storedKinds {
		if folder.Status(currentFixture(kind)) == folder.Finished {
			continue
		}
		if !*store {
			t.Fatalf("%s is missing; run this test with -store, and keep the older ones", currentFixture(kind))
		}
		o := storedOptions(t, kind)
		mustRun(t, o)
		for _, neverRead := range []string{
			folder.LockFile, data.DroppedFile, layout.FileName, tensorboard.FileName, "model/" + report.CardFile,
		} {
			must(t, os.RemoveAll(filepath.Join(o.Folder, neverRead)))
		}
		must(t, os.CopyFS(currentFixture(kind), os.DirFS(o.Folder)))
	}
}

func eachStoredRun(t *testing.T, test func(t *testing.T, dir string, o run.Options)) {
	for _, kind := range storedKinds {
		dirs, _ := filepath.Glob(filepath.Join("testdata", "formats", kind+"-*"))
		for _, dir := range dirs {
			t.Run(filepath.Base(dir), func(t *testing.T) { test(t, dir, storedOptions(t, kind)) })
		}
	}
}

func TestStoredModelsTranslateAsTheyDid(t *testing.T) {
	eachStoredRun(t, func(t *testing.T, dir string, o run.Options) {
		info, err := report.Describe(dir)
		must(t, err)
		scores, err := evaluate(t, dir, o.Data)
		must(t, err)
		if len(scores) != 2 {
			t.Fatalf("scored %v", scores)
		}
		for i, want := range info.Run.Results.Tests {
			now, was := scores[i].Value("chrf"), want.Value("chrf")
			if math.Abs(now-was) > 1e-9 || was < 15 {
				t.Errorf("%s: chrF is %v, and was %v", want.Direction, now, was)
			}
		}
		record, err := report.Read(dir)
		must(t, err)
		page, err := record.Page().HTML()
		must(t, err)
		wantWords(t, string(page), `class="line"`, `class="map"`, "95% interval")
	})
}

// withStoredCheckpoints returns options that continue a stored run. Its folder has a manifest of today,
// since the same files may now be prepared differently, which rightly ends a user's run.
func withStoredCheckpoints(t *testing.T, dir string, o run.Options) run.Options {
	t.Helper()
	o.Data.BPE = data.BPEOptions{From: filepath.Join(dir, folder.ModelDir, bpe.FileName)}
	o.Training.Budget.Steps, o.StopAfter = storedSteps+2, time.Nanosecond
	wantError(t, runError(t, o), "stopped")
	checkpoints := filepath.Join(o.Folder, folder.CheckpointsDir)
	must(t, os.RemoveAll(checkpoints))
	must(t, os.CopyFS(checkpoints, os.DirFS(filepath.Join(dir, folder.CheckpointsDir))))
	o.StopAfter = 0
	return o
}

func TestStoredCheckpointsContinue(t *testing.T) {
	eachStoredRun(t, func(t *testing.T, dir string, o run.Options) {
		stored, err := report.Read(dir)
		must(t, err)
		o = withStoredCheckpoints(t, dir, o)
		mustRun(t, o)
		continued, err := report.Read(o.Folder)
		must(t, err)
		was := stored.Rows[len(stored.Rows)-1].(train.ValidationRow)
		now := continued.Rows[len(continued.Rows)-1].(train.ValidationRow)
		if len(continued.Rows) != 2 || now.Step != storedSteps+2 || math.Abs(now.Loss-was.Loss) > 0.2 {
			t.Errorf("in %d rows the dev loss went from %v to %v at step %d",
				len(continued.Rows), was.Loss, now.Loss, now.Step)
		}
	})
}

// readers use a run folder in each way that needs no corpus.
var readers = map[string]func(t *testing.T, dir string) error{
	"info": func(_ *testing.T, dir string) error {
		info, err := report.Describe(dir)
		if err == nil {
			_ = info.String()
		}
		return err
	},
	"report": func(_ *testing.T, dir string) error {
		record, err := report.Read(dir)
		if err == nil {
			_, err = record.Page().HTML()
		}
		return err
	},
	"translate": func(t *testing.T, dir string) error {
		translator, err := translate.Open(dir, translate.WithDevice("cpu"), translate.WithThreads(1))
		if err != nil {
			return err
		}
		_, err = translator.Translate(t.Context(), []string{"one two"}, translate.Options{To: "it"})
		return errors.Join(err, translator.Close())
	},
	"identify": func(_ *testing.T, dir string) error {
		_, err := langid.Load(translate.ModelDir(dir))
		return err
	},
	"continue": func(_ *testing.T, dir string) error {
		_, err := folder.At(dir).Checkpoints().Load()
		return err
	},
}

// damage runs a reader while a file has other content, and returns its error.
func damage(t *testing.T, dir, name, reader string, content []byte) error {
	t.Helper()
	path := filepath.Join(dir, name)
	original := textOf(t, path)
	must(t, os.WriteFile(path, content, 0o666))
	defer func() { must(t, os.WriteFile(path, []byte(original), 0o666)) }()
	allocated := func() uint64 {
		sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
		metrics.Read(sample)
		return sample[0].Value.Uint64()
	}
	before := allocated()
	err := readers[reader](t, dir)
	if used := allocated() - before; used > 256<<20 {
		t.Errorf("%s took %d MiB with this %s: %.2000q", reader, used>>20, name, content)
	}
	return err
}

const (
	storedCheckpoint = "checkpoints/step-000000400.safetensors"
	storedWeights    = "model/" + model.WeightsFile
	storedConfig     = "model/" + model.ConfigFile
)

func copyOfFixture(t *testing.T, kind string) string {
	t.Helper()
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS(currentFixture(kind))))
	return dir
}

func TestDamagedFilesAreNamed(t *testing.T) {
	dir, random := copyOfFixture(t, model.KindTransformer), rand.New(rand.NewPCG(1, 0))
	for _, file := range []struct {
		name, reader string
		// summed says that a checksum covers the last third of the file.
		summed bool
	}{
		{storedWeights, "translate", true}, {"model/" + bpe.FileName, "translate", true},
		{storedCheckpoint, "continue", true},
		{storedConfig, "translate", false}, {"model/" + langid.FileName, "identify", false},
		{folder.ManifestFile, "info", false}, {folder.ResultsFile, "info", false},
		{folder.AnalysisFile, "report", false},
	} {
		whole := []byte(textOf(t, dir, file.name))
		noise := make([]byte, len(whole))
		for i := range noise {
			noise[i] = byte(random.Uint32())
		}
		damaged := [][]byte{nil, whole[:5], whole[:len(whole)/2], whole[:len(whole)-3], noise,
			make([]byte, len(whole)), append(binary.LittleEndian.AppendUint64(nil, 1<<60), whole[8:]...)}
		for i := 0; file.summed && i < 10; i++ {
			flipped := slices.Clone(whole)
			flipped[len(whole)-1-random.IntN(len(whole)/3)] ^= 1 << random.IntN(8)
			damaged = append(damaged, flipped)
		}
		for i, content := range damaged {
			err := damage(t, dir, file.name, file.reader, content)
			if err == nil || !strings.Contains(err.Error(), filepath.Base(file.name)) {
				t.Errorf("damage %d to %s: %v", i, file.name, err)
			}
		}
	}
	rows := []byte(strings.Replace(textOf(t, dir, folder.LogFile), `"validation"`, "\x00", 1))
	wantError(t, damage(t, dir, folder.LogFile, "report", rows), "metrics.jsonl:2 is damaged")
}

func TestNewerFilesAskForANewerTolk(t *testing.T) {
	dir := copyOfFixture(t, model.KindTransformer)
	version := regexp.MustCompile(`(_version": ?"?)\d`)
	for name, reader := range map[string]string{
		storedConfig: "translate", storedCheckpoint: "continue", folder.ManifestFile: "info",
		"model/" + langid.FileName: "identify",
	} {
		err := damage(t, dir, name, reader, version.ReplaceAll([]byte(textOf(t, dir, name)), []byte("${1}9")))
		wantError(t, err, filepath.Base(name))
		if !regexp.MustCompile(`(update|upgrade) tolk`).MatchString(fmt.Sprint(err)) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

// A number that is wrong may go unnoticed, but it must not cause a panic or a huge allocation.
func TestNoStoredNumberIsTrusted(t *testing.T) {
	field := regexp.MustCompile(`"(\w+)": ?([\d.]+)`)
	for _, kind := range storedKinds {
		dir := copyOfFixture(t, kind)
		files := map[string]string{storedConfig: "translate"}
		if kind == model.KindTransformer {
			files[folder.ManifestFile], files[folder.ResultsFile], files[folder.LogFile] = "report", "info", "report"
		}
		for name, reader := range files {
			whole, seen := textOf(t, dir, name), map[string]bool{}
			for _, at := range field.FindAllStringSubmatchIndex(whole, -1) {
				if key := whole[at[2]:at[3]]; !seen[key] {
					seen[key] = true
					for _, number := range []string{"-1", "0", "16384", "9223372036854775807"} {
						_ = damage(t, dir, name, reader, []byte(whole[:at[4]]+number+whole[at[5]:]))
					}
				}
			}
		}
	}
}
