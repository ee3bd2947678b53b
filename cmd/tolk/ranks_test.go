//go:build linux && !static

package main

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tolk-mt/tolk/internal/engine/conformance"
	"github.com/tolk-mt/tolk/model"
)

// gpusVariable names two GPUs, as cuda:0,1, that these tests are to use in place of the CPU.
const gpusVariable = "TOLK_TEST_GPUS"

// cluster runs the trainer's configuration under mpirun, on this machine.
type cluster struct {
	trainer
	gpus  string
	steps int
}

func newCluster(t *testing.T) cluster {
	t.Helper()
	if _, err := exec.LookPath("mpirun"); err != nil && os.Getenv("TOLK_REQUIRE_PEERS")+os.Getenv(gpusVariable) == "" {
		t.Skip("this needs Open MPI's mpirun")
	}
	c := cluster{newTrainer(t), os.Getenv(gpusVariable), 100}
	if steps, err := strconv.Atoi(os.Getenv("TOLK_TEST_STEPS")); err == nil { // the stand-in is slow
		c.steps = steps
	}
	return c
}

// start runs tolk by itself if ranks is 0. Each rank leaves its process id in a file.
func (c cluster) start(ranks int, folder string, args ...string) *process {
	c.Helper()
	device, _, _ := strings.Cut(cmp.Or(c.gpus, "cpu"), ",")
	if ranks > 1 {
		device = cmp.Or(c.gpus, "cpu")
	}
	command := append([]string{
		"tolk", "train", "toy.yaml", "--out", folder, "--device", device, "--threads", "1", "--precision", "float32",
		"--set", fmt.Sprint("train.max_steps=", c.steps), "--set", "model.dropout=0.3",
	}, args...)
	if ranks > 0 {
		command = append([]string{
			"mpirun", "-np", strconv.Itoa(ranks), "--oversubscribe", "--bind-to", "none",
			"sh", "-c", `echo $$ >"$0.$OMPI_COMM_WORLD_RANK.pid"; exec "$@"`, folder,
		}, command...)
	}
	p := &process{Cmd: exec.CommandContext(c.Context(), command[0], command[1:]...), exited: make(chan struct{})}
	p.Cancel = func() error { return p.Process.Signal(syscall.SIGTERM) } // at which mpirun ends its ranks
	p.Dir, p.Stdout, p.Stderr = c.dir, &p.output, &p.output
	p.Env = append(os.Environ(), "TOLK_CACHE="+filepath.Join(c.dir, "cache"),
		"OMPI_MCA_pml=ob1", "OMPI_MCA_btl=self,vader", "OMPI_MCA_oob_tcp_if_include=lo", "NCCL_SOCKET_IFNAME=lo")
	if os.Geteuid() == 0 {
		p.Env = append(p.Env, "OMPI_ALLOW_RUN_AS_ROOT=1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1")
	}
	c.must(p.Start())
	go func() {
		_ = p.Wait() // wantExit reads the status
		close(p.exited)
	}()
	return p
}

// disturb signals one rank of a new job, once that has logged a row more.
func (c cluster) disturb(folder string, rank int, signal syscall.Signal) *process {
	c.Helper()
	rows := strings.Count(c.read(folder, "metrics.jsonl"), "\n")
	p := c.start(2, folder)
	c.awaitRows(p, folder, rows+1)
	pid, err := strconv.Atoi(strings.TrimSpace(c.read("", fmt.Sprintf("%s.%d.pid", folder, rank))))
	c.must(err)
	c.must(syscall.Kill(pid, signal))
	return p
}

func (c cluster) wantRanks(folder string, ranks int) {
	c.Helper()
	if !strings.Contains(c.read(folder, "manifest.json"), fmt.Sprintf("\n  \"ranks\": %d,", ranks)) {
		c.Errorf("the manifest of %s lacks %d ranks", folder, ranks)
	}
}

func (c cluster) finished() string { return fmt.Sprintf("Trained %d steps", c.steps) }

// After one step, Adam's first moment is a tenth of the gradient.
func TestRanksGetTheGradientsOfOneProcess(t *testing.T) {
	c := newCluster(t)
	c.steps = 1
	gradients := func(ranks int, folder string, args ...string) (all []float32) {
		args = append(args, "--set", "train.optimizer=adamw", "--set", "train.clip_norm=0")
		args = append(args, "--set", "data.dev=[]", "--set", "data.test=[]")
		c.wantExit(c.start(ranks, folder, args...), 0, "Trained 1 step")
		tensors, _, err := model.ReadSafetensors([]byte(c.read(folder, "checkpoints/step-000000001.safetensors")))
		c.must(err)
		for group := 0; tensors[fmt.Sprint("learner/first_moment.", group)].Data != nil; group++ {
			all = append(all, tensors[fmt.Sprint("learner/first_moment.", group)].Data...)
		}
		return all
	}
	alone := gradients(0, "alone")
	shared := distance(gradients(2, "shared"), alone)
	undropped := distance(gradients(0, "undropped", "--set", "model.dropout=0"), alone)
	t.Logf("two ranks differ from one process by %.1e of the gradient's norm, and no dropout by %.1e", shared, undropped)
	if !(shared < 1e-5 && undropped > 0.01) {
		t.Fail()
	}
}

// distance returns the norm of a difference, as a share of the norm of want.
func distance(got, want []float32) float64 {
	var difference, size float64
	for i := range want {
		difference, size = math.Hypot(difference, float64(got[i]-want[i])), math.Hypot(size, float64(want[i]))
	}
	return difference / size
}

// Each rank makes some of Muon's directions, which a GPU keeps in half precision, and fetches the others.
func TestRanksShareMuon(t *testing.T) {
	c := newCluster(t)
	c.steps = 1
	weights := func(ranks int, folder, rate string) []float32 {
		c.wantExit(c.start(ranks, folder, "--precision", "auto", "--set", "train.muon_learning_rate="+rate,
			"--set", "train.learning_rate=1e-9", "--set", "data.dev=[]", "--set", "data.test=[]"), 0, "Trained 1 step")
		tensors, _, err := model.ReadSafetensors([]byte(c.read(folder, "checkpoints/step-000000001.safetensors")))
		c.must(err)
		return tensors["learner/weights"].Data
	}
	alone := weights(0, "alone", "0.1")
	shared, unmoved := distance(weights(2, "shared", "0.1"), alone), distance(weights(0, "unmoved", "1e-9"), alone)
	t.Logf("two ranks differ from one process by %.1e of Muon's step", shared/unmoved)
	if !(shared < 0.2*unmoved) {
		t.Fail()
	}
}

func TestRanksSurvive(t *testing.T) {
	reference := newCluster(t)
	reference.wantExit(reference.start(2, "unbroken"), 0, "among 2 ranks(?s:.*)"+reference.finished())
	reference.wantRanks("unbroken", 2)
	scenario := func(name string, test func(c cluster, folder string)) {
		t.Run(name, func(t *testing.T) {
			c := reference
			c.T = t
			test(c, name)
		})
	}

	scenario("deaths-and-signals", func(c cluster, folder string) {
		c.wantExit(c.disturb(folder, 1, syscall.SIGTERM), 75, `stopped and saved at step \d+`)

		p := c.disturb(folder, 1, syscall.SIGKILL)
		killed := time.Now()
		c.wantExit(p, 137, "rank 1 .*signal 9")
		if c.Logf("the job ended %.1f s after the kill", time.Since(killed).Seconds()); time.Since(killed) > 30*time.Second {
			c.Fail()
		}
		c.wantExit(c.start(2, folder), 0, "continuing from step(?s:.*)"+c.finished())
		c.wantSameRun(folder, "unbroken")
	})

	scenario("frozen-rank", func(c cluster, folder string) {
		c.Setenv("TOLK_RANK_TIMEOUT", "2s")
		c.wantExit(c.disturb(folder, 1, syscall.SIGSTOP), 1, "rank 0 on .* ends the job: rank 1 on .* has been silent for 2s")
	})

	scenario("other-ranks", func(c cluster, folder string) {
		ranks := []int{2, 0, 3}
		if c.gpus != "" {
			ranks = ranks[:2]
		}
		for i, n := range ranks {
			c.wantExit(c.start(n, folder, "--stop-after", "1ns"), 75, fmt.Sprintf("saved at step %d of", i+1))
			c.wantRanks(folder, max(1, n))
		}
		losses := func(folder string) (all []float32) {
			figure := regexp.MustCompile(`"(?:loss|gradient_norm)":([^,]*)`)
			for _, match := range figure.FindAllStringSubmatch(c.read(folder, "metrics.jsonl"), 2*len(ranks)) {
				loss, err := strconv.ParseFloat(match[1], 32)
				c.must(err)
				all = append(all, float32(loss))
			}
			return all
		}
		c.must(conformance.Compare([][]float32{losses(folder)}, [][]float32{losses("unbroken")}, 1e-4))
	})

	scenario("mistake", func(c cluster, folder string) {
		if c.gpus != "" {
			c.Skip("the device makes no difference")
		}
		p := c.start(2, folder, "--set", "train.max_stepz=1")
		if c.wantExit(p, 1, "max_stepz"); strings.Count(p.output.String(), "tolk:") != 1 {
			c.Errorf("the mistake is not reported once:\n%s", &p.output)
		}
	})

	if reference.gpus != "" {
		scenario("no-launcher", func(c cluster, folder string) {
			p := c.start(0, folder, "--device", c.gpus)
			c.awaitRows(p, folder, 1)
			c.must(p.Process.Signal(syscall.SIGINT))
			c.wantExit(p, 75, `stopped and saved at step \d+.*\n$`)
			c.wantExit(c.start(0, folder, "--device", c.gpus), 0, c.finished())
			c.wantSameRun(folder, "unbroken")
		})
	}
	if os.Getenv("STANDIN_DEVICES") != "" {
		scenario("cut-link", func(c cluster, folder string) {
			c.Setenv("STANDIN_CUT_AT_SUM", "3")
			c.wantExit(c.start(2, folder), 1, "ends the job: .*cuda:.: NCCL")
		})
	}
}

// The same model is validated, tested and made to back-translate by one process and by two ranks.
func TestRanksTranslateAsOneProcessDoes(t *testing.T) {
	c := newCluster(t)
	if c.gpus != "" {
		t.Skip("on a GPU, a sentence's batch can change its translation")
	}
	c.wantExit(c.start(0, "base"), 0, c.finished())
	c.must(os.WriteFile(filepath.Join(c.dir, "toy.yaml"), []byte(`
directions: [en>it, it>en]
data:
  root: builtin:quickstart
  train: [{languages: [en, it], path: "dev.{lang}"}]
  dev: [{holdout: 6}]
  monolingual: [{language: it, path: train.it, max_lines: 41}]
model: {from: base}
backtranslation: {rounds: 1, model: base}
train: {batch_tokens: 128}
`), 0o666))
	c.steps = 2
	c.wantExit(c.start(0, "alone"), 0, "round 1 is finished")
	c.wantExit(c.start(2, "shared"), 0, "round 1 is finished")
	made, _ := filepath.Glob(filepath.Join(c.dir, "alone", "rounds", "1-synthetic", "*.en.txt"))
	if len(made) != 1 {
		t.Fatalf("the synthetic sources are %q", made)
	}
	name := filepath.Join("rounds", "1-synthetic", filepath.Base(made[0]))
	if got, want := c.read("shared", name), c.read("alone", name); got != want || strings.Count(want, "\n") < 10 {
		t.Errorf("two ranks made\n%s\nand one process\n%s", got, want)
	}
	firstScores := regexp.MustCompile(`"step":0,"loss":\d+\.\d{4}|"bleu":[^,]*,"chrf":[^,]*`)
	got := firstScores.FindAllString(c.read("shared", "metrics.jsonl"), 2)
	want := firstScores.FindAllString(c.read("alone", "metrics.jsonl"), 2)
	if fmt.Sprint(got) != fmt.Sprint(want) || !strings.Contains(fmt.Sprint(want), "loss") {
		t.Errorf("two ranks scored %s, and one process %s", got, want)
	}
}
