package neural

import (
	"math"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/tolk-mt/tolk/align"
	"github.com/tolk-mt/tolk/internal/engine/kernel"
	"github.com/tolk-mt/tolk/lang"
	"github.com/tolk-mt/tolk/model"
	"github.com/tolk-mt/tolk/model/modeltest"
	"github.com/tolk-mt/tolk/subword"
	"github.com/tolk-mt/tolk/translate/system"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t testing.TB, m *model.Model) *System {
	t.Helper()
	s, err := New(m, system.Settings{Device: "cpu", Threads: 1})
	check(t, err)
	t.Cleanup(func() { check(t, s.Close()) })
	return s
}

var intoItalian = lang.Direction{To: "it"}

// search returns the n best for some copies of a text.
func search(t testing.TB, s *System, text string, copies, n, beam int) [][]system.Hypothesis {
	t.Helper()
	segments := slices.Repeat([]system.Segment{{Text: text}}, copies)
	lists, err := s.Translate(t.Context(), segments, system.Request{Direction: intoItalian, Hypotheses: n, Beam: beam})
	check(t, err)
	return lists
}

func TestAnUntrainedModelStillWritesOneCleanLine(t *testing.T) {
	m := modeltest.New(t, modeltest.Architectures["gru"])
	for id, class := range m.Template().Classes(m.Tokenizer) {
		if class != subword.ClassVisible {
			m.Weights["output.bias"].Data[id] = 20
		}
	}
	for _, beam := range []int{1, m.Vocabulary + 10} {
		for _, h := range search(t, open(t, m), "A", 1, beam, beam)[0] {
			if h.Text == "" || strings.ContainsAny(h.Text, "\r\n") || !utf8.ValidString(h.Text) {
				t.Fatalf("a beam of %d wrote %q", beam, h.Text)
			}
		}
	}
}

func TestSplittingLosesNothing(t *testing.T) {
	m := modeltest.New(t, modeltest.Architectures["gru"], "it", "ro")
	rapid.Check(t, func(t *rapid.T) {
		words := rapid.SampledFrom([]string{"cat", "The ", ". ", " ", "猫", "。", "😀", strings.Repeat("a", 32), "</s>"})
		line, kept := strings.Join(rapid.SliceOfN(words, 0, 80).Draw(t, "words"), ""), ""
		for _, s := range newSplitter(m, lang.Direction{From: "en", To: "ro"}).split(line) {
			kept += m.Tokenizer.Decode(s.source)
			if len(s.source) > m.LongestSource || len(s.source) < 3 {
				t.Fatalf("a part has %d pieces", len(s.source))
			}
		}
		if strings.ReplaceAll(kept, " ", "") != strings.ReplaceAll(line, " ", "") {
			t.Fatalf("%q became %q", line, kept)
		}
	})
}

func TestLinksCountWordsAcrossPartsAndOddSpaces(t *testing.T) {
	m := modeltest.New(t, modeltest.Architectures["gru"], "it", "ro")
	text := "  The cat\tsees 猫\u00a0the dog. " + strings.Repeat("x", 60) + " A dog runs.  The old school."
	parts := newSplitter(m, lang.Direction{From: "en", To: "ro"}).split(text)
	for _, s := range parts { // a model that copies
		copied := result{pieces: s.source[1 : len(s.source)-1]}
		for j := range copied.pieces {
			copied.attention = append(copied.attention, make([]float32, len(s.source)))
			copied.attention[j][j+1] = 1
		}
		s.results = []result{copied}
	}
	links := link(m.Tokenizer, text, text, parts, 0)
	crossed := slices.ContainsFunc(links, func(l align.Link) bool { return l.Source != l.Target })
	if len(parts) < 4 || len(links) != len(strings.Fields(text)) || crossed {
		t.Errorf("%d parts gave %v", len(parts), links)
	}
}

func TestNoRunOfPiecesRepeats(t *testing.T) {
	m := modeltest.New(t, modeltest.Architectures["gru"])
	for id := range int32(m.Vocabulary) {
		if !utf8.ValidString(m.Tokenizer.Text(id)) { // dropping a stray byte could join two runs
			m.Weights["output.bias"].Data[id] = -20
		}
	}
	s := open(t, m)
	repeated := func(n int, asked system.Request) bool {
		asked.Direction, asked.Hypotheses = intoItalian, 3
		r, err := s.resolve(asked)
		check(t, err)
		parts := newSplitter(m, lang.Direction{From: "en", To: "it"}).split(modeltest.Text[0])
		check(t, s.decode(t.Context(), parts, r))
		return slices.ContainsFunc(parts[0].results, func(found result) bool {
			seen := map[string]bool{}
			for i := n; i <= len(found.pieces); i++ {
				seen[string(found.pieces[i-n:i])] = true
			}
			return len(seen) < len(found.pieces)-n+1
		})
	}
	for n := 1; n <= 3; n++ {
		for _, sampling := range []*system.Sampling{nil, {TopK: 1}} {
			free, banning := system.Request{Sampling: sampling}, system.Request{Sampling: sampling, NoRepeat: n}
			if !repeated(n, free) || repeated(n, banning) {
				t.Errorf("runs of %d with sampling %v", n, sampling)
			}
		}
	}
	if !repeated(2, system.Request{NoRepeat: 3}) {
		t.Error("shorter runs were blocked too")
	}
}

// firstLogProbs returns the log-probabilities of some first pieces.
func firstLogProbs(t *testing.T, m *model.Model) (logProbs []float64) {
	t.Helper()
	s := open(t, m)
	r, err := s.scoring(system.Request{Direction: intoItalian})
	check(t, err)
	d, err := s.decoders.take(s.capacity(nil, r))
	check(t, err)
	defer s.decoders.put(d)
	for piece := range int32(4) {
		check(t, d.start([][]int32{modeltest.Source(m, "The cat", "it")}))
		only := kernel.Only(int32(m.Vocabulary) - 1 - piece)
		offered, err := d.step(model.Step{Last: []int32{m.Template().Start()}, Levels: []int32{only}})
		check(t, err)
		logProbs = append(logProbs, float64(offered.logProbs[0]))
	}
	return logProbs
}

func TestAnEnsembleIsTheGeometricMeanOfItsMembers(t *testing.T) {
	var members []*model.Model
	mean := make([]float64, 4)
	for _, name := range []string{"gru", "post-norm", "pre-norm"} {
		m := modeltest.New(t, modeltest.Architectures[name], "it", "ro")
		if name == "gru" { // a bilingual member, which reads no tag
			m.Tagged, m.Directions = false, m.Directions[:1]
		}
		for i, logProb := range firstLogProbs(t, m) {
			mean[i] += logProb / 3
		}
		members = append(members, m)
	}
	ensemble, err := model.Ensemble(members...)
	check(t, err)
	got := firstLogProbs(t, ensemble)
	for i := range got {
		if !(math.Abs((got[i]-got[0])-(mean[i]-mean[0])) < 1e-4) {
			t.Errorf("got %v, want %v and a constant", got, mean)
		}
	}
}
