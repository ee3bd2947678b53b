package bpe

import (
	"bytes"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tolk-mt/tolk/internal/testenv"
)

func runPeer(t *testing.T, input, program string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), testenv.Peer(t, program), args...)
	var messages bytes.Buffer
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &messages
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", program, err, &messages)
	}
	return string(out)
}

func saved(t *testing.T, m *Model) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), FileName)
	if err := m.Save(path); err != nil {
		t.Fatal(err)
	}
	return path
}

// checkAgainstPeer has SentencePiece encode the lines with the model at path, and decode our ids.
func checkAgainstPeer(t *testing.T, path string, lines []string) {
	t.Helper()
	m, err := Load(path)
	if err != nil {
		t.Fatal(err)
	}
	lines = slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return strings.Contains(line, spaceMark) })
	text := strings.Join(lines, "\n") + "\n"
	var ids strings.Builder
	if err := m.EncodeLines(&ids, strings.NewReader(text), StreamOptions{IDs: true}); err != nil {
		t.Fatal(err)
	}
	compare := func(ours, theirs string) {
		a, b := strings.Split(ours, "\n"), strings.Split(theirs, "\n")
		if len(a) != len(b) {
			t.Fatalf("we have %d lines, SentencePiece %d", len(a), len(b))
		}
		for i := range a {
			if a[i] != b[i] {
				t.Fatalf("%q: we have %q, SentencePiece %q", lines[i], a[i], b[i])
			}
		}
	}
	compare(ids.String(), runPeer(t, text, "spm_encode", "--model", path, "--output_format=id"))
	// spm_decode reads an empty line as id 0, which is <unk>.
	decoded := runPeer(t, ids.String(), "spm_decode", "--model", path, "--input_format=id")
	compare(text, regexp.MustCompile(`(?m)^ ⁇ $`).ReplaceAllString(decoded, ""))
}

// repetitive returns lines of few characters, in which many merges overlap.
func repetitive(seed uint64) []string {
	random, characters := rand.New(rand.NewPCG(seed, 0)), []rune("aaaaabbbé.. 字")
	lines := make([]string, 1000)
	for i := range lines {
		for range random.IntN(60) {
			lines[i] += string(characters[random.IntN(len(characters))])
		}
	}
	return lines
}

func TestPeerAgreesOnAwkwardText(t *testing.T) {
	t.Parallel()
	lines := slices.Concat(awkward, sample, repetitive(1))
	checkAgainstPeer(t, saved(t, awkwardModel(t)), lines)
	checkAgainstPeer(t, saved(t, learn(t, LearnOptions{Size: 1000}, repetitive(2)...)), lines)
}

// Other programs write scores that tie, and that rank a piece above its own parts.
func TestPeerAgreesOnAnyScores(t *testing.T) {
	t.Parallel()
	m, random := learn(t, LearnOptions{Size: 1000}, repetitive(2)...), rand.New(rand.NewPCG(1, 0))
	for id := range m.pieces {
		m.pieces[id].score = float32(random.IntN(5)-2) / 2
	}
	checkAgainstPeer(t, saved(t, m), repetitive(1))
}

// The test takes a sample of each corpus; TOLK_FULL_CORPORA=1 takes every line.
func TestPeerAgreesOnCorpora(t *testing.T) {
	t.Parallel()
	lines := corpus(t, "bible/*.gz", "multi30k/*/*.gz", "wmt22/*.gz", "iwslt17/*", "formats/*")
	if os.Getenv("TOLK_FULL_CORPORA") == "" {
		var some []string
		for chunk := range slices.Chunk(lines, 30) {
			some = append(some, chunk[0])
		}
		lines = some
	}
	checkAgainstPeer(t, saved(t, learn(t, LearnOptions{Size: 8000}, lines...)), slices.Concat(lines, awkward))
}

func TestModelsFromSentencePiece(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	text := filepath.Join(folder, "text")
	if err := os.WriteFile(text, []byte(strings.Join(slices.Concat(sample, repetitive(2)), "\n")), 0o600); err != nil {
		t.Fatal(err)
	}
	train := func(extra string) string {
		runPeer(t, "", "spm_train", "--input", text, "--model_prefix", text,
			"--vocab_size=400", "--hard_vocab_limit=false", "--num_threads=1", "--model_type=bpe", "--byte_fallback",
			"--normalization_rule_name=identity", "--remove_extra_whitespaces=false", extra)
		return text + ".model"
	}
	checkAgainstPeer(t, train("--split_by_unicode_script=false"), slices.Concat(awkward, sample, repetitive(1)))
	for flag, part := range map[string]string{
		"--model_type=unigram":               "is a unigram model",
		"--model_type=char":                  "not a BPE model",
		"--byte_fallback=false":              "no byte fallback",
		"--normalization_rule_name=nmt_nfkc": "normalises text (nmt_nfkc)",
		"--remove_extra_whitespaces=true":    "removes extra spaces",
		"--add_dummy_prefix=false":           "does not start every word",
		"--treat_whitespace_as_suffix":       "does not start every word",
		"--split_by_whitespace=false":        "span a space",
		"--user_defined_symbols=<sep>":       "user-defined",
		"--control_symbols=Z":                "as a control symbol",
		"--bos_id=-1":                        "start or the end",
	} {
		_, err := Load(train(flag))
		wantError(t, err, part)
	}
}
