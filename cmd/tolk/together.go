package main

import (
	"context"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tolk-mt/tolk/internal/collective"
	"github.com/tolk-mt/tolk/train"
	"github.com/tolk-mt/tolk/train/team"
)

// together runs an interruptible command that trains. Of several ranks, it calls work on the leader only.
func (f *deviceFlags) together(cmd *cobra.Command, work func(context.Context, train.Machine) error) error {
	ctx, stop := interruptible(cmd)
	defer stop()
	machine := f.machine(cmd)
	options := team.Options{Engine: machine.Engine(), Job: sharedArguments(cmd)}
	return team.Run(ctx, options, func(ctx context.Context, t *team.Team) error {
		return work(ctx, machine.Leading(t))
	})
}

// sharedArguments returns the part of the command line that must be the same on every rank.
func sharedArguments(cmd *cobra.Command) string {
	words := append([]string{cmd.Name()}, cmd.Flags().Args()...)
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		if flag.Name != "device" && flag.Name != "threads" {
			words = append(words, "--"+flag.Name, flag.Value.String())
		}
	})
	return strings.Join(words, " ")
}

// interruptible returns a context that ends on the signals at which a run saves and stops.
func interruptible(cmd *cobra.Command) (context.Context, context.CancelFunc) {
	signal.Ignore(syscall.SIGPIPE) // Ctrl-C also ends a tee behind the pipe, and the run must still save
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM, collective.StopSignal}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signals = append(signals, syscall.SIGHUP)
	}
	return signal.NotifyContext(cmd.Context(), signals...)
}

func stopAfterFlag(cmd *cobra.Command, limit *time.Duration) {
	cmd.Flags().DurationVar(limit, "stop-after", 0, "save and exit with status 75 after this long, such as 3h or 45m")
}
