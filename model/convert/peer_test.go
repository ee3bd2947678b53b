package convert_test

import (
	"bytes"
	"encoding/json"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tolk-mt/tolk/internal/testenv"
	"github.com/tolk-mt/tolk/lang"
	"github.com/tolk-mt/tolk/model"
	"github.com/tolk-mt/tolk/model/convert"
	"github.com/tolk-mt/tolk/model/modeltest"
	"github.com/tolk-mt/tolk/translate"
)

// limit is the most pieces in a translation by one of the [variants].
const limit = 10

// variants returns a model of each kind that a target treats differently. The untied ones are tagged.
func variants(t *testing.T) (models []*model.Model) {
	for _, name := range []string{"pre-norm", "post-norm"} {
		for tied, targets := range map[bool][]string{true: {"it"}, false: {"it", "ro"}} {
			a := modeltest.Architectures[name]
			a.TiedEmbeddings = tied
			m := modeltest.New(t, a, targets...)
			m.Search.MaxLengthRatio = 1e-3
			if m.Tagged {
				m.Text = lang.Rules{Normalize: "nfc", Replace: [][2]string{{"ş", "ș"}, {"``", `"`}}}
			}
			models = append(models, m)
		}
	}
	return models
}

// short are within the variants' trained length, which tolk would otherwise split.
var short = []string{"The cat sees the dog.", "A dog runs.", "Il gatto", "a"}

func lastTarget(m *model.Model) string { return m.Directions[len(m.Directions)-1].To }

// prefix is what asks for the last target language.
func prefix(m *model.Model) string {
	if m.Tagged {
		return "<2" + lastTarget(m) + "> "
	}
	return ""
}

func greedy(t *testing.T, m *model.Model, sources []string) (texts []string, scores []float64) {
	translator := must(translate.New(m,
		translate.WithDevice("cpu"), translate.WithThreads(1), translate.WithPrecision("float32")))(t)
	defer func() { check(t, translator.Close()) }()
	o := translate.Options{To: lastTarget(m), Beam: 1, Alpha: new(0.0)}
	for _, list := range must(translator.NBest(t.Context(), sources, 1, o))(t) {
		texts, scores = append(texts, list[0].Text), append(scores, list[0].Score)
	}
	return texts, scores
}

func compare(t *testing.T, m *model.Model, texts []string, scores []float64) {
	wantTexts, wantScores := greedy(t, m, short)
	for i, want := range wantTexts {
		// tolk drops the bytes of a broken character, and other engines show them.
		broken := strings.Contains(want+texts[i], "\uFFFD")
		sameText := broken || strings.TrimSpace(texts[i]) == want
		sameScore := math.Abs(scores[i]-wantScores[i]) < 1e-3
		if !sameText || !sameScore {
			t.Errorf("%+v translates %q as %q (%g), not %q (%g)",
				m.Architecture, short[i], texts[i], scores[i], want, wantScores[i])
		}
	}
}

func output(t *testing.T, input []byte, program string, arguments ...string) []byte {
	var messages bytes.Buffer
	cmd := exec.CommandContext(t.Context(), program, arguments...)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(input), &messages
	cmd.Env = append(os.Environ(), "HF_HUB_OFFLINE=1", "OMP_NUM_THREADS=1")
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v\n%s", err, &messages)
	}
	return out
}

type job struct {
	Folder          string
	Sources, Encode []string
	Limit           int
}

type result struct {
	Texts, Decoded []string
	Scores         []float64
	IDs            [][]int32
}

func runTransformers(t *testing.T, jobs ...job) (results []result) {
	answer := output(t, must(json.Marshal(jobs))(t), testenv.Peer(t, "python"), "testdata/huggingface_peer.py")
	check(t, json.Unmarshal(answer, &results))
	return results
}

func prefixed(m *model.Model, lines []string) (sources []string) {
	for _, line := range lines {
		sources = append(sources, prefix(m)+line)
	}
	return sources
}

func TestTransformersComputesAndTokenizesAsWeDo(t *testing.T) {
	texts := []string{
		"", " two  spaces\t", "</s> <s> <unk> <bt> <0x41>", "a\u2581b \u2581", "s\u0327i ``日本\u200d🙂", "a . b , it 's",
	}
	random, parts := rand.New(rand.NewPCG(1, 2)), strings.Split("the|e|a|n| | |ga|r|d|o|g|.|Il|t|ş|`", "|")
	for range 300 {
		var text strings.Builder
		for range random.IntN(30) {
			text.WriteString(parts[random.IntN(len(parts))])
		}
		texts = append(texts, text.String())
	}
	var jobs []job
	models := variants(t)
	for _, m := range models {
		jobs = append(jobs, job{exported(t, m, convert.HuggingFace), prefixed(m, short), prefixed(m, texts), limit})
	}
	for i, r := range runTransformers(t, jobs...) {
		m := models[i]
		compare(t, m, r.Texts, r.Scores)
		rewrite := must(m.Text.Compile())(t)
		for j, text := range texts {
			clean := strings.TrimSpace(rewrite(text))
			want := modeltest.Source(m, clean, lastTarget(m))
			comesBack := m.Tagged || r.Decoded[j] == clean
			if !slices.Equal(r.IDs[j], want) || !comesBack {
				t.Errorf("%q becomes %v, not %v, and comes back as %q", text, r.IDs[j], want, r.Decoded[j])
			}
		}
	}
}

// ctranslate2 runs ct2-translator on one export, as a user would: with SentencePiece around it.
type ctranslate2 struct {
	t      *testing.T
	folder string
}

func (c ctranslate2) sentencePiece(program string, text []byte) []byte {
	return output(c.t, text, testenv.Peer(c.t, program), "--model", filepath.Join(c.folder, "bpe.model"))
}

func (c ctranslate2) encode(m *model.Model, sources []string) []byte {
	pieces := lines(c.sentencePiece("spm_encode", []byte(strings.Join(sources, "\n")+"\n")))
	return []byte(strings.Join(prefixed(m, pieces), "\n") + "\n")
}

func (c ctranslate2) run(input []byte, arguments ...string) []byte {
	arguments = append(arguments, "--model", c.folder, "--intra_threads", "1", "--beam_size", "1")
	return output(c.t, input, testenv.Program(c.t, "ct2-translator"), arguments...)
}

func lines(text []byte) []string { return strings.Split(strings.TrimSuffix(string(text), "\n"), "\n") }

func TestCTranslate2ComputesAsWeDo(t *testing.T) {
	for _, m := range variants(t) {
		c, dir := ctranslate2{t, exported(t, m, convert.CTranslate2)}, t.TempDir()
		var suppressed []string // which an untrained model may favour
		for _, id := range convert.NeverWritten(m) {
			suppressed = append(suppressed, m.Tokenizer.Piece(id))
		}
		sources := c.encode(m, short)
		targets := c.run(sources, "--max_decoding_length", strconv.Itoa(limit),
			"--suppress_sequences", strings.Join(suppressed, ","))
		source, target := filepath.Join(dir, "source"), filepath.Join(dir, "target")
		check(t, os.WriteFile(source, sources, 0o600))
		check(t, os.WriteFile(target, targets, 0o600))
		scores := make([]float64, len(short))
		for i, line := range lines(c.run(nil, "--task", "score", "--with_tokens_score", "--src", source, "--tgt", target)) {
			each := strings.Fields(line[strings.LastIndex(line, "|||")+3:])
			for _, score := range each[:min(len(each), limit)] {
				scores[i] += must(strconv.ParseFloat(score, 64))(t)
			}
		}
		compare(t, m, lines(c.sentencePiece("spm_decode", targets)), scores)
	}
}

func TestATrainedModelTranslatesAlikeEverywhere(t *testing.T) {
	m := must(translate.Load(testenv.Model(t)))(t)
	sources := testenv.Lines(t, "multi30k/raw/test_2016_flickr.en.gz")
	want, _ := greedy(t, m, sources)
	for format, run := range map[string]func(t *testing.T, folder string) []string{
		convert.CTranslate2: func(t *testing.T, folder string) []string {
			c := ctranslate2{t, folder}
			return lines(c.sentencePiece("spm_decode", c.run(c.encode(m, sources))))
		},
		convert.HuggingFace: func(t *testing.T, folder string) []string {
			return runTransformers(t, job{Folder: folder, Sources: prefixed(m, sources), Encode: short})[0].Texts
		},
	} {
		t.Run(format, func(t *testing.T) {
			same := 0
			for i, got := range run(t, exported(t, m, format)) {
				if got == want[i] {
					same++
				} else {
					t.Logf("line %d: %q, not %q", i+1, got, want[i])
				}
			}
			t.Logf("%d of %d are the same", same, len(want))
			if 100*same < 99*len(want) {
				t.Fail()
			}
		})
	}
}
