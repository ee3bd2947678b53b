//go:build unix

package main

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"
)

// trainer runs real processes of a very small training run.
type trainer struct {
	*testing.T
	dir string
}

const trainerConfig = `
directions: [en>it, it>en]
data:
  root: builtin:quickstart
  train: [{languages: [en, it], path: "dev.{lang}"}]
  dev: [{holdout: 6}]
  test: [{holdout: 6}]
bpe: {size: 500, dropout: 0.1}
model: {layers: 1, width: 32, feed_forward: 32, heads: 2}
train: {max_steps: 100, batch_tokens: 128, warmup_steps: 10, average_decay: 0.9,
  checkpoint_every: 5, validate_every: 12, log_every: 1}
translate: {beam: 2, max_length_ratio: 0.5}
`

func newTrainer(t *testing.T) trainer {
	t.Helper()
	tr := trainer{t, t.TempDir()}
	tr.must(os.WriteFile(filepath.Join(tr.dir, "toy.yaml"), []byte(trainerConfig), 0o666))
	return tr
}

func (t trainer) must(err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// process is a started trainer. Its output may be read once exited is closed.
type process struct {
	*exec.Cmd
	output bytes.Buffer
	exited chan struct{}
}

// start trains into a folder, after some shell commands.
func (t trainer) start(folder string, threads int, before string) *process {
	t.Helper()
	command := fmt.Sprintf("%s exec tolk train toy.yaml --device cpu --out %s --threads %d", before, folder, threads)
	p := &process{Cmd: exec.CommandContext(t.Context(), "sh", "-c", command), exited: make(chan struct{})}
	p.Dir, p.Stdout, p.Stderr = t.dir, &p.output, &p.output
	p.Env = append(os.Environ(), "TOLK_CACHE="+filepath.Join(t.dir, "cache"))
	t.must(p.Start())
	go func() {
		_ = p.Wait() // wantExit reads the status
		close(p.exited)
	}()
	return p
}

func (t trainer) wantExit(p *process, status int, output string) {
	t.Helper()
	if <-p.exited; p.ProcessState.ExitCode() != status || !regexp.MustCompile(output).Match(p.output.Bytes()) {
		t.Fatalf("want status %d and %q, got %v and:\n%s", status, output, p.ProcessState, &p.output)
	}
}

// read returns nothing for a file that is not there yet.
func (t trainer) read(folder, name string) string {
	content, _ := os.ReadFile(filepath.Join(t.dir, folder, name))
	return string(content)
}

// awaitRows returns once that many rows are logged, or the process has ended.
func (t trainer) awaitRows(p *process, folder string, rows int) {
	for strings.Count(t.read(folder, "metrics.jsonl"), "\n") < rows {
		select {
		case <-p.exited:
			return
		case <-time.After(200 * time.Microsecond):
		}
	}
}

func (t trainer) wantSameRun(got, want string) {
	t.Helper()
	timings := regexp.MustCompile(`"(seconds|target_tokens_per_second)": ?[^,}]*`)
	for _, name := range []string{"model/model.safetensors", "metrics.jsonl", "results.json", "config.yaml"} {
		a, b := t.read(got, name), t.read(want, name)
		if strings.Contains(name, ".json") {
			a, b = timings.ReplaceAllString(a, ""), timings.ReplaceAllString(b, "")
		}
		if a != b || a == "" {
			t.Errorf("%s differs from that of an unbroken run", name)
		}
	}
}

func TestTrainingSurvives(t *testing.T) {
	t.Parallel()
	reference := newTrainer(t)
	reference.wantExit(reference.start("unbroken", 1, ""), 0, "Trained 100 steps")
	scenario := func(name string, disturb func(t trainer, folder string)) {
		t.Run(name, func(t *testing.T) {
			tr := trainer{t, reference.dir}
			disturb(tr, name)
			tr.wantExit(tr.start(name, 2, ""), 0, "Trained 100 steps")
			tr.wantSameRun(name, "unbroken")
		})
	}

	scenario("signals", func(t trainer, folder string) {
		random := rand.New(rand.NewPCG(1, 2))
		signals := []syscall.Signal{syscall.SIGKILL, syscall.SIGINT, syscall.SIGKILL, syscall.SIGTERM}
		for round := range 12 {
			rows := strings.Count(t.read(folder, "metrics.jsonl"), "\n")
			p := t.start(folder, 1+random.IntN(4), "")
			t.awaitRows(p, folder, rows+1+random.IntN(10))
			time.Sleep(time.Duration(random.IntN(3000)) * time.Microsecond)
			signal := signals[round%len(signals)]
			_ = p.Process.Signal(signal) // on a busy machine the run may have ended meanwhile
			if <-p.exited; t.read(folder, "results.json") != "" {
				t.Logf("the run ended in round %d", round)
				return
			}
			if signal == syscall.SIGKILL {
				t.wantExit(p, -1, "")
				continue
			}
			t.wantExit(p, 75, `stopped and saved at step \d+ of 100`)
			step := regexp.MustCompile(`at step (\d+)`).FindStringSubmatch(p.output.String())[1]
			if t.read(folder, fmt.Sprintf("checkpoints/step-%09s.safetensors", step)) == "" {
				t.Fatalf("%v saved nothing at step %s", signal, step)
			}
		}
	})

	scenario("kills-while-starting", func(t trainer, folder string) {
		for _, wait := range []int{0, 10, 15, 20, 25, 30, 40, 50} {
			p := t.start(folder, 2, "")
			time.Sleep(time.Duration(wait) * time.Millisecond)
			_ = p.Process.Kill() // as above
			<-p.exited
		}
	})

	scenario("full-disk", func(t trainer, folder string) {
		p := t.start(folder, 1, "")
		t.awaitRows(p, folder, 20)
		t.must(p.Process.Signal(syscall.SIGTERM))
		t.wantExit(p, 75, "stopped")
		// The limit, in blocks of 512 bytes or 1 KiB by the shell, admits a model and no checkpoint.
		limit := fmt.Sprintf("ulimit -f %d;", len(t.read("unbroken", "model/model.safetensors"))/512+1)
		const message = `continuing from step (?s:.*)cannot save .*step-\d+\.safetensors: file too large`
		t.wantExit(t.start(folder, 1, limit), 1, message)
	})

	scenario("second-trainer", func(t trainer, folder string) {
		first := t.start(folder, 1, "")
		t.awaitRows(first, folder, 1)
		t.must(first.Process.Signal(syscall.SIGSTOP))
		t.wantExit(t.start(folder, 1, ""), 1, "in use by another tolk train")
		t.must(first.Process.Signal(syscall.SIGCONT))
		t.wantExit(first, 0, "Trained 100 steps")
	})
}
