//go:build gpu

package cuda_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/tolk-mt/tolk/bpe"
	"github.com/tolk-mt/tolk/internal/engine/cuda"
	"github.com/tolk-mt/tolk/lang"
	"github.com/tolk-mt/tolk/model"
	"github.com/tolk-mt/tolk/train/learn"
	"github.com/tolk-mt/tolk/translate"
)

// preset returns a model of full size, with a vocabulary of made-up words.
func preset(t *testing.T, name string, pieces int) *model.Model {
	t.Helper()
	random, counter := rand.New(rand.NewPCG(1, 2)), bpe.NewCounter()
	for range pieces {
		word := make([]byte, 6)
		for i := range word {
			word[i] = 'a' + byte(random.IntN(26))
		}
		counter.Add(string(word), 2)
	}
	return cuda.Must(model.New(model.Description{
		Architecture: cuda.Must(model.Preset(name))(t), Directions: []lang.Direction{{From: "en", To: "it"}},
		LongestSource: 64, LongestTarget: 64, Search: model.DefaultSearch(),
	}, cuda.Must(bpe.Learn(t.Context(), counter, bpe.LearnOptions{Size: pieces}))(t)))(t)
}

// sentences returns just short of so many tokens. Like verses, they have 33 on average, and up to 100 or so.
func sentences(seed uint64, tokens int) (batch [][]int32) {
	random := rand.New(rand.NewPCG(seed, 2))
	for length := 40; length <= tokens; length = int(math.Exp(3.42 + 0.42*random.NormFloat64())) {
		sentence := make([]int32, length)
		for i := range sentence {
			sentence[i] = random.Int32N(1000)
		}
		batch, tokens = append(batch, sentence), tokens-length
	}
	return batch
}

// The stand-in's counts that are logged. It has "kernel bytes" only if it was built with STANDIN_TRAFFIC=1.
var counted = []string{
	"launches on the longest path", "kernels", "products", "graph launches", "direct launches",
	"product flops", "product bytes", "kernel bytes", "uploads", "uploaded bytes", "downloads", "downloaded bytes",
	"draining waits", "pacing waits", "captures", "allocations",
}

// countsTraffic runs every kernel, which is so slow that the batches must be small.
var countsTraffic = os.Getenv("STANDIN_TRAFFIC") == "1"

// counter skips products, and kernels too unless their bytes are being counted.
// It returns how the counts grow in a call.
func counter(t *testing.T) func(call func()) map[string]float64 {
	t.Helper()
	count := cuda.NeedStandIn(t).Count
	t.Setenv("STANDIN_MEGABYTES", "80000")
	t.Setenv("STANDIN_SKIP_PRODUCTS", "1")
	if !countsTraffic {
		t.Setenv("STANDIN_COUNT_ONLY", "1")
	}
	return func(call func()) map[string]float64 {
		grown := map[string]float64{}
		for _, name := range counted {
			grown[name] = -count(name)
		}
		call()
		for _, name := range counted {
			grown[name] += count(name)
		}
		return grown
	}
}

// perStep divides and logs counts.
func perStep(t *testing.T, counts map[string]float64, steps float64) {
	t.Helper()
	for _, name := range counted {
		counts[name] /= steps
		t.Logf("%s: %.4g", name, counts[name])
	}
}

func TestTheCostOfATrainingStep(t *testing.T) {
	grown := counter(t)
	for _, w := range []struct {
		preset         string
		pieces, tokens int
		// The most launches on the longest path, and the most graphs, of a step.
		path, graphs float64
	}{
		{"transformer-tiny", 8000, 4096, 230, 1}, {"transformer-base", 16000, 4096, 330, 1},
		{"transformer-base", 16000, 25000, 350, 1}, {"gru", 16000, 4096, 1950, 60},
	} {
		t.Run(fmt.Sprint(w.preset, " ", w.tokens), func(t *testing.T) {
			steps, o := 8, recipe
			o.AverageDecay = 0
			l := cuda.Must(learn.New(gpu(t, ""), preset(t, w.preset, w.pieces), o, w.tokens))(t)
			defer l.Close()
			round := func() {
				for step := range steps {
					batch := sentences(uint64(step), w.tokens)
					cuda.Check(t, l.Step(step+1, batch, batch, 1))
				}
			}
			drained := func() { round(); cuda.Must(l.Tally())(t) }
			if countsTraffic {
				steps, w.tokens = 1, 512
				cuda.Must(l.Tally())(t)
				perStep(t, grown(drained), 1)
				return
			}
			drained()
			work := grown(drained)
			perStep(t, work, float64(steps))
			tooLong := work["launches on the longest path"] > w.path || work["graph launches"] > w.graphs
			if tooLong || work["uploads"] != 1 {
				t.Errorf("a step should have one upload, at most %v graphs and a path of %v launches", w.graphs, w.path)
			}
			if w.preset == "gru" {
				checkLoopRows(t, steps, w.tokens)
			}
			undrained := grown(round)
			for _, name := range []string{"direct launches", "captures", "allocations", "downloads", "draining waits"} {
				if undrained[name] != 0 {
					t.Errorf("%d steps have %v %s", steps, undrained[name], name)
				}
			}
		})
	}
}

// checkLoopRows compares the rows that the products of a loop cover with the real ones.
func checkLoopRows(t *testing.T, batches, tokens int) {
	t.Helper()
	var covered, alive int
	for seed := range batches {
		var steps []int
		for _, sentence := range sentences(uint64(seed), tokens) {
			steps = append(steps, make([]int, max(0, len(sentence)-len(steps)))...)
			for position := range sentence {
				steps[position]++
			}
			alive += len(sentence)
		}
		covered += cuda.LoopRows(steps)
	}
	ratio := float64(covered) / float64(alive)
	t.Logf("rows of a loop for each real one: %.3g", ratio)
	if ratio > 1.45 {
		t.Error("loops waste too many rows")
	}
}

// The stand-in offers piece 0 to every hypothesis here, so each search runs to its limit.
func TestTheCostOfASearchStep(t *testing.T) {
	cuda.NeedStandIn(t)
	t.Setenv("STANDIN_MEGABYTES", "80000")
	m := preset(t, "transformer-base", 16000).Initialized(1)
	translator := cuda.Must(translate.New(m, translate.WithDevice("cuda")))(t)
	defer func() { cuda.Check(t, translator.Close()) }()
	grown := counter(t) // after the self-check, which needs results
	sources := slices.Repeat([]string{"abc def ghi jkl mno pqr stu vwx yz"}, 64)
	for i := range sources {
		sources[i] += fmt.Sprint(" ", i)
	}
	o := translate.Options{Beam: 5, BatchSize: len(sources), MaxLengthRatio: 1}
	search := func() { cuda.Must(translator.NBest(t.Context(), sources, 1, o))(t) }
	if countsTraffic {
		sources = sources[:2]
	} else {
		search()
	}
	work := grown(search)
	perStep(t, work, work["graph launches"])
	if countsTraffic { // its one search has also made the graphs
		return
	}
	if work["downloads"] > 1 || work["draining waits"]+work["pacing waits"] > 1 || work["uploads"] > 1 {
		t.Error("a step should have one copy each way, and one wait for its results")
	}
	if work["uploaded bytes"] > 16<<10 {
		t.Error("a step should upload a few numbers for each hypothesis, whatever its length")
	}
}

// A new machine compiles the kernels of the self-check, of training and of search.
func TestTheCostOfStartingUp(t *testing.T) {
	count := cuda.NeedStandIn(t).Count
	before := count("compiled bytes")
	m := preset(t, "transformer-tiny", 8000)
	translator := cuda.Must(translate.New(m.Initialized(1), translate.WithDevice("cuda")))(t)
	defer func() { cuda.Check(t, translator.Close()) }()
	t.Setenv("STANDIN_COUNT_ONLY", "1")
	l, batch := cuda.Must(learn.New(gpu(t, ""), m, recipe, 512))(t), sentences(1, 512)
	defer l.Close()
	cuda.Check(t, l.Step(1, batch, batch, 1))
	cuda.Must(translator.Translate(t.Context(), []string{"abc"}, translate.Options{}))(t)

	compiled := count("compiled bytes") - before
	t.Logf("compiled bytes: %.4g", compiled)
	if compiled > 800<<10 {
		t.Error("the driver compiles kernels that are not in use")
	}
}

func TestAPassFitsItselfToFreeMemory(t *testing.T) {
	const tokens = 20000
	count := cuda.NeedStandIn(t).Count
	t.Setenv("STANDIN_COUNT_ONLY", "1")
	t.Setenv("STANDIN_MEGABYTES", "1400")
	l := cuda.Must(learn.New(gpu(t, ""), preset(t, "transformer-tiny", 8000), recipe, tokens))(t)
	defer l.Close()
	before, batch := count("graph launches"), sentences(1, tokens)
	cuda.Check(t, l.Step(1, batch, batch, 1))
	if passes := count("graph launches") - before; l.PassTokens() >= tokens || passes < 2 {
		t.Errorf("%v passes of %d tokens", passes, l.PassTokens())
	}
	if _, err := learn.New(gpu(t, ""), preset(t, "transformer-big", 8000), recipe, tokens); err == nil ||
		!strings.Contains(err.Error(), "would fit") {
		t.Errorf("got %v", err)
	}
}
