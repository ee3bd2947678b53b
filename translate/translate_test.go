package translate

import (
	"bufio"
	"context"
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tolk-mt/tolk/internal/engine/cpu"
	_ "github.com/tolk-mt/tolk/internal/seeded"
	"github.com/tolk-mt/tolk/model"
	"github.com/tolk-mt/tolk/model/modeltest"
	"github.com/tolk-mt/tolk/train/learn"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// halfTrained has begun to learn modeltest.Text, so that its hypotheses end at various lengths.
func halfTrained(t testing.TB, architecture string, targets ...string) (*model.Model, *learn.Learner) {
	t.Helper()
	return trainedFor(t, 25, architecture, targets...)
}

func trainedFor(t testing.TB, steps int, architecture string, targets ...string) (*model.Model, *learn.Learner) {
	t.Helper()
	m := modeltest.New(t, modeltest.Architectures[architecture], targets...)
	adam := learn.Optimizer{Name: learn.AdamW, LearningRate: 0.02, Betas: [2]float64{0.9, 0.98}}
	l, err := learn.New(cpu.New(1), m, learn.Options{Optimizer: adam}, 200)
	check(t, err)
	var source, target [][]int32
	for i, line := range modeltest.Text {
		source = append(source, modeltest.Source(m, line, m.Directions[0].To))
		target = append(target, modeltest.Target(m, modeltest.Text[(i+3)%6]))
	}
	for step := 1; step <= steps; step++ {
		check(t, l.Step(step, source, target, 1))
	}
	m, err = l.Model()
	check(t, err)
	return m, l
}

func open(t testing.TB, m *model.Model, settings ...Setting) *Translator {
	t.Helper()
	translator, err := New(m, append(settings, WithDevice("cpu"))...)
	check(t, err)
	t.Cleanup(func() { check(t, translator.Close()) })
	return translator
}

func nBest(t testing.TB, translator *Translator, sentences []string, n int, o Options) [][]Hypothesis {
	t.Helper()
	lists, err := translator.NBest(t.Context(), sentences, n, o)
	check(t, err)
	return lists
}

var sentences = append([]string{"dog", "", "A", "The old cat reads near the garden."}, modeltest.Text...)

func TestScoresEqualTheTrainingGraphs(t *testing.T) {
	for name := range modeltest.Architectures {
		m, learner := halfTrained(t, name)
		ids := func(pieces []string) [][]int32 {
			sentence := make([]int32, len(pieces))
			for i, piece := range pieces {
				sentence[i], _ = modeltest.BPE(t, m).ID(piece)
			}
			return [][]int32{sentence}
		}
		compared := 0
		for _, h := range slices.Concat(nBest(t, open(t, m), modeltest.Text, 4, Options{Alignments: true})...) {
			pieces := h.Attention[0]
			if ended := slices.Contains(pieces.Target, "</s>"); !ended || len(h.Attention) > 1 {
				continue
			}
			loss, err := learner.Loss(ids(pieces.Source), ids(pieces.Target))
			check(t, err)
			compared++
			if !(math.Abs(loss+h.Score) < 1e-4) || !near(h.Likelihood.Mean(), h.Score) {
				t.Errorf("%s: search scores %g and %+v where the loss is %g", name, h.Score, h.Likelihood, loss)
			}
		}
		if compared < 10 {
			t.Errorf("%s: only %d hypotheses ended", name, compared)
		}
	}
}

func TestNeighboursBatchSizeAndThreadsChangeNothing(t *testing.T) {
	for name := range modeltest.Architectures {
		m, _ := halfTrained(t, name)
		alone := open(t, m, WithThreads(1))
		var want [][]Hypothesis
		for _, sentence := range sentences {
			want = append(want, nBest(t, alone, []string{sentence}, 3, Options{})...)
		}
		for threads, batch := range []int{0, 1000, 3, 1} {
			got := nBest(t, open(t, m, WithThreads(threads)), sentences, 3, Options{BatchSize: batch})
			if !reflect.DeepEqual(got, want) {
				t.Errorf("%s on %d threads in batches of %d:\n%v\nwant\n%v", name, threads, batch, got, want)
			}
		}
	}
}

func TestEveryOptionChangesTheResult(t *testing.T) {
	m, _ := halfTrained(t, "pre-norm", "it", "ro")
	untrained := modeltest.New(t, modeltest.Architectures["pre-norm"], "it", "ro")
	for name, c := range map[string]struct {
		*model.Model
		Options
	}{
		"to":      {m, Options{To: "ro"}},
		"beam":    {m, Options{To: "it", Beam: 1}},
		"alpha":   {m, Options{To: "it", Alpha: new(0.0)}},
		"penalty": {m, Options{To: "it", LengthPenalty: model.GNMTPenalty}},
		"length":  {untrained, Options{To: "it", MaxLengthRatio: 0.1}},
	} {
		translator := open(t, c.Model)
		usual := nBest(t, translator, sentences, 1, Options{To: "it"})
		if reflect.DeepEqual(nBest(t, translator, sentences, 1, c.Options), usual) {
			t.Errorf("%s changed nothing", name)
		}
	}
}

func TestBadOptionsNameTheChoices(t *testing.T) {
	translator := open(t, modeltest.New(t, modeltest.Architectures["gru"], "it", "pt-BR"))
	for want, o := range map[string]Options{
		"choose the target from it, pt-BR": {},
		`"de"; choose from it, pt-BR`:      {To: "de"},
		`"fr"; choose from en`:             {From: "fr", To: "it"},
		"from 1 to 1000":                   {To: "it", Beam: -1},
		"power or gnmt":                    {To: "it", LengthPenalty: "avg"},
		"1 or more":                        {To: "it", BatchSize: -1},
	} {
		if _, err := translator.Translate(t.Context(), nil, o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: %v", o, err)
		}
	}
}

func TestAParagraphIsTranslatedSentenceBySentence(t *testing.T) {
	m, _ := halfTrained(t, "pre-norm")
	translator := open(t, m)
	parts, err := translator.Translate(t.Context(), modeltest.Text, Options{})
	check(t, err)
	const copies = 700 // over 100 KB
	line := strings.Repeat(strings.Join(modeltest.Text, "  ")+" ", copies)
	want := strings.Join(slices.Repeat(parts, copies), " ")
	twoLines := modeltest.Text[0] + "\n\n" + modeltest.Text[1]
	got, err := translator.Translate(t.Context(), []string{line, " \t", twoLines}, Options{})
	check(t, err)
	if !slices.Equal(got, []string{want, "", parts[0] + "\n\n" + parts[1]}) {
		t.Errorf("got %.200q", got)
	}
}

func TestConcurrentCallsCancellationAndClose(t *testing.T) {
	m, _ := halfTrained(t, "post-norm")
	translator := open(t, m, WithThreads(3))
	var group sync.WaitGroup
	for beam := 1; beam <= 6; beam++ {
		want := nBest(t, open(t, m), sentences, 1, Options{Beam: beam})
		group.Go(func() {
			for range 5 {
				got, err := translator.NBest(t.Context(), sentences, 1, Options{Beam: beam})
				if err != nil || !reflect.DeepEqual(got, want) {
					t.Errorf("beam %d: %v, %v", beam, got, err)
				}
			}
		})
	}
	group.Wait()
	ctx, cancel := context.WithCancel(t.Context())
	go cancel()
	_, err := translator.Translate(ctx, slices.Repeat(sentences, 10_000), Options{})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled call returned %v", err)
	}
	check(t, translator.Close())
	if _, err := translator.Translate(t.Context(), sentences, Options{}); !errors.Is(err, ErrClosed) {
		t.Errorf("a closed translator returned %v", err)
	}
}

func TestRunFoldersOpenAndTextRulesApply(t *testing.T) {
	m, _ := halfTrained(t, "gru")
	want, run := nBest(t, open(t, m), []string{"The cat"}, 2, Options{}), t.TempDir()
	m.Text.Replace = [][2]string{{"kitten", "cat"}}
	check(t, m.Save(filepath.Join(run, "model")))
	fromPath, err := Open(run, WithDevice("cpu"))
	check(t, err)
	fromFS, err := OpenFS(os.DirFS(run), WithDevice("cpu"))
	check(t, err)
	for _, translator := range []*Translator{fromPath, fromFS} {
		if got := nBest(t, translator, []string{"The kitten"}, 2, Options{}); !reflect.DeepEqual(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
		check(t, translator.Close())
	}
}

func TestAStreamAnswersEachLineWithoutWaitingForTheNext(t *testing.T) {
	m, _ := halfTrained(t, "pre-norm")
	translator := open(t, m)
	in, typed := io.Pipe()
	shown, out := io.Pipe()
	done, answers := make(chan error), bufio.NewScanner(shown)
	go func() { done <- translator.Stream(t.Context(), out, in, StreamOptions{}) }()
	for _, line := range modeltest.Text {
		_, err := io.WriteString(typed, line+"\r\n")
		check(t, err)
		if want := nBest(t, translator, []string{line}, 1, Options{})[0][0].Text; !answers.Scan() || answers.Text() != want {
			t.Errorf("got %q, want %q", answers.Text(), want)
		}
	}
	check(t, errors.Join(typed.Close(), <-done))
}
