//go:build unix

package main

import (
	"os/signal"
	"strings"
	"syscall"
	"testing"
)

func TestAHangupSavesUnlessItIsIgnored(t *testing.T) {
	if signal.Ignored(syscall.SIGHUP) {
		t.Skip("the tests run under nohup, which their processes inherit")
	}
	t.Parallel()
	tr := newTrainer(t)
	hangUp := func(before string, rows int) *process {
		p := tr.start("run", 1, before)
		tr.awaitRows(p, "run", rows)
		tr.must(p.Process.Signal(syscall.SIGHUP))
		return p
	}
	tr.wantExit(hangUp("", 1), 75, `stopped and saved at step \d+ of 100`)
	rows := strings.Count(tr.read("run", "metrics.jsonl"), "\n")
	tr.wantExit(hangUp("trap '' HUP;", rows+1), 0, "Trained 100 steps")
}
