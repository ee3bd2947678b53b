package experiment_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/csv"
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tolk-mt/tolk/configs"
	"github.com/tolk-mt/tolk/data/synthetic"
	"github.com/tolk-mt/tolk/eval"
	"github.com/tolk-mt/tolk/experiment"
	"github.com/tolk-mt/tolk/internal/lock"
	"github.com/tolk-mt/tolk/run"
	"github.com/tolk-mt/tolk/run/folder"
	"github.com/tolk-mt/tolk/train"
)

// base takes lines 1 to 8.
const base = `base:
  data:
    train: [{languages: [en, it], path: "train.{lang}"}]
    dev: []
    test: [{languages: [en, it], path: "test.{lang}"}]
  model: {layers: 1, width: 16, feed_forward: 16, heads: 2}
  train: {max_steps: 4, batch_tokens: 64, warmup_steps: 1}
  translate: {beam: 1, max_length_ratio: 0.3}
`

var sentences = sync.OnceValue(func() []synthetic.Sentence { return synthetic.Generate().Dev })

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// workIn moves to a new folder with a small corpus, a cache and e.yaml.
func workIn(t *testing.T, text string) {
	t.Helper()
	t.Chdir(t.TempDir())
	t.Setenv("TOLK_CACHE", t.TempDir())
	files := synthetic.Corpus{Train: sentences()[:30], Test: sentences()[30:42]}.Files()
	files["e.yaml"] = []byte(text)
	for name, content := range files {
		must(t, os.WriteFile(name, content, 0o666))
	}
}

func load(t *testing.T, source, folder string, sets ...string) experiment.Options {
	t.Helper()
	o, err := experiment.Load(source, sets, folder)
	must(t, err)
	o.Machine = train.Machine{Device: "cpu", Threads: 1}
	return o
}

func mustRun(t *testing.T, o experiment.Options) *experiment.Comparison {
	t.Helper()
	c, err := experiment.Run(t.Context(), o)
	must(t, err)
	return c
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	return string(content)
}

func TestEveryWayOfRunningGivesOneComparison(t *testing.T) {
	workIn(t, base+"seeds: [1, 2]\nvariants: [{name: a}, {name: b, set: {model.dropout: 0.5}}]")
	mustRun(t, load(t, "e.yaml", "straight"))

	stopped, calls := load(t, "e.yaml", "stopped"), 1
	for stopped.StopAfter = time.Nanosecond; ; calls++ {
		if _, err := experiment.Run(t.Context(), stopped); err == nil {
			break
		} else if !errors.As(err, new(run.Stopped)) || calls > 16 {
			t.Fatal(err)
		}
	}
	if calls != 16 {
		t.Errorf("16 steps took %d calls", calls)
	}

	var group sync.WaitGroup
	for i := range 4 {
		array, shared := load(t, "e.yaml", "array"), load(t, "e.yaml", "shared")
		array.Only = i + 1
		for _, o := range []experiment.Options{array, shared} {
			group.Go(func() {
				if _, err := experiment.Run(t.Context(), o); err != nil {
					t.Error(err)
				}
			})
		}
	}
	group.Wait()
	for _, folder := range []string{"stopped", "array", "shared"} {
		for _, name := range []string{"/comparison.md", "/comparison.csv", "/comparison.json"} {
			if read(t, folder+name) != read(t, "straight"+name) {
				t.Errorf("%s differs", folder+name)
			}
		}
	}
}

func TestLockedAndOutgrownRunsHoldBackTheComparison(t *testing.T) {
	workIn(t, base+"variants: [{name: a}, {name: b}]")
	must(t, os.MkdirAll("out/a/seed-1", 0o777))
	held, err := lock.Try(t.Context(), "out/a/seed-1/.lock")
	must(t, err)
	o := load(t, "e.yaml", "out")
	if mustRun(t, o) != nil || folder.Status("out/b/seed-1") != "finished" {
		t.Error("the locked run was not skipped for the next")
	}
	o.Only = 1
	if _, err := experiment.Run(t.Context(), o); !errors.Is(err, folder.ErrInUse) {
		t.Errorf("got %v", err)
	}
	must(t, held.Close())
	if mustRun(t, o) == nil {
		t.Error("the last run wrote no comparison")
	}
	longer := load(t, "e.yaml", "out", "train.max_steps=5")
	longer.Only = 1
	if mustRun(t, longer) != nil {
		t.Error("runs of two budgets were compared")
	}
}

func TestFiguresAreThoseOfTheScorer(t *testing.T) {
	workIn(t, base+"variants: [{name: a}, {name: b, set: {train.max_steps: 30}}, {name: c, set: {score.lowercase: true}}]")
	score := func(seed int) (chrf []eval.Estimate) {
		file := func(variant string) string {
			return fmt.Sprintf("out/%s/seed-%d/translations/test.en-it.direct.txt", variant, seed)
		}
		report, err := eval.CompareFiles([]string{file("a"), file("b")}, []string{"test.it"}, nil, eval.Options{Seed: 1})
		must(t, err)
		for _, system := range report.Systems {
			chrf = append(chrf, system.Scores.Of(eval.KeyChrF))
		}
		return chrf
	}
	systems, first := mustRun(t, load(t, "e.yaml", "out")).Tests[0].Systems, score(1)
	got := systems[1].Cells[0].Scores.Of(eval.KeyChrF)
	if got.Mean != first[1].Score || *got.PValue != *first[1].PValue || got.Spread != nil {
		t.Errorf("got %+v, want %+v", got, first[1])
	}
	if systems[2].Cells[0].Scores.Of(eval.KeyChrF).PValue != nil {
		t.Error("scores of unlike signatures were tested")
	}
	b, second := mustRun(t, load(t, "e.yaml", "out", "seeds=[1, 7]")).Tests[0].Systems[1], score(7)
	x, y := first[1].Score, second[1].Score
	for name, pair := range map[string][2]float64{
		"mean":   {b.Mean.Of(eval.KeyChrF).Mean, (x + y) / 2},
		"spread": {*b.Mean.Of(eval.KeyChrF).Spread, math.Abs(x-y) / math.Sqrt2},
		"gain":   {b.Gain.Of(eval.KeyChrF).Mean, (x + y - first[0].Score - second[0].Score) / 2},
	} {
		if math.Abs(pair[0]-pair[1]) > 1e-9 || pair[1] == 0 {
			t.Errorf("%s: got %g, want %g", name, pair[0], pair[1])
		}
	}
}

func TestNamesStayText(t *testing.T) {
	workIn(t, base+`variants: [{name: "-a|b"}]
rows: [{variants: ["-a|b"]}, {name: "=1+1", variants: ["-a|b"]}, {name: " @x,\n<b>*y*\\", variants: ["-a|b"]}]`)
	c := mustRun(t, load(t, "e.yaml", "out"))
	records, err := csv.NewReader(strings.NewReader(c.CSV())).ReadAll()
	must(t, err)
	for i, want := range []string{"'-a|b", "'=1+1", `' @x, <b>*y*\`} {
		if got := records[1+2*i][1]; got != want {
			t.Errorf("CSV has %q, want %q", got, want)
		}
	}
	for _, want := range []string{`| -a\|b | `, `|  @x, \<b>\*y\*\\ | `} {
		if !strings.Contains(c.Markdown(), "\n"+want) {
			t.Errorf("no %q in\n%s", want, c.Markdown())
		}
	}
}

func TestMistakes(t *testing.T) {
	workIn(t, "")
	const two = base + "variants: [{name: a}, {name: b, set: {directions: [it>en]}}]\n"
	for _, test := range []struct{ text, want string }{
		{base + "varaints: []", `e.yaml:9: unknown key "varaints" .*did you mean variants\?`},
		{two + "model: {}", `e.yaml:10: .*belong under base`},
		{base + "  dropuot: 1\nvariants: [{name: a}]", `e.yaml:9: unknown key "dropuot"`},
		{base + "variants:\n- {name: a, sett: {}}", `e.yaml:10: .*did you mean set\?`},
		{base + "variants:\n- {name: a, set: {model.dropuot: 1}}", `e.yaml:10: .*did you mean dropout\?`},
		{base + "variants:\n- {name: a, set: [model.dropout=2]}", `e.yaml:10: .*out of range`},
		{base + "variants:\n- {name: a, set: 3}", `e.yaml:10: set takes keys`},
		{base + "variants:\n- {name: a, set: {seed: 3}}", `e.yaml:10: .*under seeds`},
		{base + "variants:\n- {name: a, set: {directions: en>fr}}", `e.yaml:10: .*no training corpus has en>fr`},
		{base + "variants:\n- {name: a, set: {data.test: []}}", `e.yaml:10: .*lists no set`},
		{base + "variants:\n- {set: {bpe.size: 1, bpe: {size: 2}}}", `e.yaml:10: duplicate key bpe.size`},
		{base + "variants:\n- {set: {}}", `e.yaml:10: .*needs a name`},
		{base + "variants: [{name: ../a}]", `e.yaml:9: .*that of a folder`},
		{base + "variants: [{name: ..}]", `that of a folder`},
		{base + "variants: [{name: /a}]", `that of a folder`},
		{base + "variants: [{name: comparison.md}]", `own files`},
		{base + "variants: [{name: a}, {name: A}]", `two variants`},
		{base, `no variants`},
		{"variants: [{name: a}]", `no base`},
		{"base: nowhere.yaml\nvariants: [{name: a}]", `e.yaml:1: base: .*no such file`},
		{"base: e.yaml\nvariants: [{name: a}]", `e.yaml:1: base: .*not one run`},
		{"seed: 1", `no experiment`},
		{two + "seeds: 3", `e.yaml:10: seeds takes a list`},
		{two + "seeds: [1, 1]", `e.yaml:10: .*different numbers`},
		{two + "rows: [{variants: [c]}]", `e.yaml:10: .*no variant is named "c"; choose from a, b`},
		{two + "rows: [{variants: [a], route: pivot}]", `no direction with the route pivot`},
		{two + "rows: [{variants: [a, b], pivot: it}]", `no direction leads through it`},
		{base + "variants: [{name: a}, {name: b}]\nrows: [{variants: [a, b]}]", `en>it in more than one way`},
	} {
		must(t, os.WriteFile("e.yaml", []byte(test.text), 0o666))
		_, err := experiment.Load("e.yaml", nil, "")
		if err == nil || !regexp.MustCompile(test.want).MatchString(err.Error()) {
			t.Errorf("%q:\n got %v\nwant %s", strings.TrimPrefix(test.text, base), err, test.want)
		}
	}
}

func TestRecipes(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, name := range configs.Names() {
		must(t, os.Mkdir(name, 0o777)) // a folder of that name must not hide the recipe
		text, _ := configs.Recipe(name)
		if strings.Contains(string(text), "\nvariants:") && load(t, name, "").Folder != filepath.Join("runs", name) {
			t.Errorf("%s has another folder", name)
		}
	}
}

// iwsltArchive has the layout of the real one, and other sentences for each pair and set.
func iwsltArchive(t *testing.T) []byte {
	t.Helper()
	var content bytes.Buffer
	zipped := gzip.NewWriter(&content)
	archive, rest := tar.NewWriter(zipped), sentences()
	for _, pair := range []string{"en-it", "en-ro", "it-ro"} {
		for _, set := range []struct {
			name, document, line string
			lines                int
		}{
			{"train.tags.%s.%s", "<doc docid=\"1\">\n<title>A talk</title>\n%s</doc>\n", "%s\n", 20},
			{"IWSLT17.TED.dev2010.%s.%s.xml", "<mteval><srcset><doc>\n%s</doc></srcset></mteval>", "<seg> %s </seg>\n", 2},
			{"IWSLT17.TED.tst2010.%s.%s.xml", "<mteval><refset><doc>\n%s</doc></refset></mteval>", "<seg> %s </seg>\n", 3},
		} {
			for language := range strings.SplitSeq(pair, "-") {
				var lines []byte
				for _, s := range rest[:set.lines] {
					lines = fmt.Appendf(lines, set.line, s.Text(language))
				}
				text := fmt.Appendf(nil, set.document, lines)
				name := "DeEnItNlRo-DeEnItNlRo/" + fmt.Sprintf(set.name, pair, language)
				must(t, archive.WriteHeader(&tar.Header{Name: name, Size: int64(len(text))}))
				_, err := archive.Write(text)
				must(t, err)
			}
			rest = rest[set.lines:]
		}
	}
	must(t, errors.Join(archive.Close(), zipped.Close()))
	return content.Bytes()
}

func TestTheIWSLTRecipeFromDownloadToTable(t *testing.T) {
	workIn(t, "")
	const name = "DeEnItNlRo-DeEnItNlRo.tgz"
	archive := iwsltArchive(t)
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		if r.URL.Path != "/"+name {
			t.Errorf("asked for %s", r.URL)
		}
		_, _ = w.Write(archive)
	}))
	defer server.Close()
	sets := []string{
		"data.root=" + server.URL, "model={width: 8, state: 8}", "train.max_steps=2",
		"translate={beam: 2, max_length_ratio: 0.1}",
	}
	_, err := experiment.Run(t.Context(), load(t, "iwslt17-paper", "out", sets...))
	if err == nil || !strings.Contains(err.Error(), "checksum") {
		t.Fatalf("another archive than the published one gave %v", err)
	}
	checksum := fmt.Sprintf("data.checksums=[{path: %s, sha256: %x}]", name, sha256.Sum256(archive))
	o := load(t, "iwslt17-paper", "out", append(sets, checksum)...)
	c := mustRun(t, o)
	var shape []string
	for _, table := range c.Tests {
		shape = append(shape, table.Name)
		for _, s := range table.Systems {
			shape = append(shape, fmt.Sprint(s.Route, len(s.Cells), s.Cells[0].Scores.Of(eval.KeyBLEU).PValue != nil))
		}
	}
	const rows = "direct6 false,direct6 true,direct4 true,pivot2 true,pivot2 true,zero-shot2 true"
	if got := strings.Join(shape, ","); got != "dev2010,"+rows+",tst2010,"+rows || requests.Load() != 2 {
		t.Errorf("after %d requests the tables are %s", requests.Load(), got)
	}
	if manifest := read(t, "out/four-directions/seed-1/manifest.json"); strings.Contains(manifest, "train.tags.it-ro") {
		t.Errorf("the four-direction model read it-ro training data:\n%s", manifest)
	}
	if again := mustRun(t, o); again.Markdown() != c.Markdown() {
		t.Error("a second call gave another table")
	}
	if chains, _ := filepath.Glob("out/comparison.pivots/seed-1/*"); len(chains) != 4 {
		t.Errorf("the chains' translations are %v", chains)
	}
}
