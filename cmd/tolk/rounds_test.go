//go:build unix

package main

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

const roundsConfig = `
directions: [en>it]
data:
  root: builtin:quickstart
  train: [{languages: [en, it], path: "train.{lang}", max_lines: 200}]
  monolingual:
    - {name: it, language: it, path: train.it, skip_lines: 200, max_lines: 4500}
    - {name: en, language: en, path: train.en, skip_lines: 200, max_lines: 100}
  dev: [{holdout: 6}]
  test: [{holdout: 6}]
bpe: {size: 500}
model: {layers: 1, width: 32, feed_forward: 32, heads: 2}
train: {max_steps: 40, batch_tokens: 128, warmup_steps: 5, learning_rate: 0.02, checkpoint_every: 5, log_every: 1}
backtranslation: {rounds: 2, steps: 20, method: sample}
translate: {beam: 2, max_length_ratio: 0.5}
`

func TestRoundsSurviveKills(t *testing.T) {
	t.Parallel()
	tr := trainer{t, t.TempDir()}
	tr.must(os.WriteFile(filepath.Join(tr.dir, "toy.yaml"), []byte(roundsConfig), 0o666))
	tr.wantExit(tr.start("unbroken", 1, ""), 0, "of round")

	// Each process is stopped once the file of some stage appears.
	for i, file := range []string{
		"metrics.jsonl", "rounds/0/model/bpe.model", "rounds/1-reverse/metrics.jsonl", "rounds/1-synthetic/it.en-it.json",
		"rounds/1/metrics.jsonl", "rounds/1/results.json", "rounds/2-reverse/metrics.jsonl",
		"rounds/2-synthetic/it.en-it.en.txt",
		"rounds/2-synthetic/it.en-it.json", "rounds/2/checkpoints/step-000000005.safetensors", "rounds/2/results.json",
	} {
		p := tr.start("broken", 1+i%2, "")
		for tr.read("broken", file) == "" {
			select {
			case <-p.exited:
				if tr.read("broken", file) == "" {
					t.Fatalf("%s never appeared:\n%s", file, &p.output)
				}
			case <-time.After(200 * time.Microsecond):
			}
		}
		signals := []syscall.Signal{syscall.SIGKILL, syscall.SIGKILL, syscall.SIGTERM, syscall.SIGKILL}
		_ = p.Process.Signal(signals[i%len(signals)]) // it may have ended
		<-p.exited
	}
	tr.wantExit(tr.start("broken", 2, ""), 0, "of round")
	tr.wantSameRun("broken", "unbroken")
	for _, file := range []string{"rounds/2/model/model.safetensors", "rounds/2-synthetic/it.en-it.en.txt"} {
		if got, want := tr.read("broken", file), tr.read("unbroken", file); want == "" || got != want {
			t.Errorf("%s differs from that of an unbroken run", file)
		}
	}
}
