package main

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/tolk-mt/tolk/run"
	"github.com/tolk-mt/tolk/run/config"
	"github.com/tolk-mt/tolk/run/reproduce"
	"github.com/tolk-mt/tolk/train"
)

func init() {
	var (
		sets      setFlags
		device    deviceFlags
		out       string
		stopAfter time.Duration
	)
	cmd := &cobra.Command{
		Use:   "reproduce RUN",
		Short: "Train a finished run again, and say whether it came out identical",
		Long: "Check a run's inputs against their hashes, train again from its config.yaml, and compare the two. " +
			"If they differ,\n" +
			"name the first logged step that does and what could explain it, and exit with status 1. RUN is never changed.\n" +
			"--set may change only paths.",
		Example: "  tolk reproduce runs/quickstart\n" +
			"  tolk reproduce archive/my --set data.root=/corpora/my",
		Args: needs("RUN"),
		RunE: func(cmd *cobra.Command, args []string) error {
			return device.together(cmd, func(ctx context.Context, machine train.Machine) error {
				c, err := config.LoadRun(args[0], sets)
				if err != nil {
					return err
				}
				call := run.Call{Folder: out, StopAfter: stopAfter, Machine: machine}
				verdict, err := reproduce.Run(ctx, args[0], run.Run{Config: c, Call: call})
				if err != nil {
					return err
				}
				_, err = fmt.Fprint(cmd.OutOrStdout(), verdict)
				if err != nil || verdict.Identical() {
					return err
				}
				return fmt.Errorf("%s differs from %s", verdict.Folder, args[0])
			})
		},
	}
	cmd.Flags().StringVar(&out, "out", "", "the new run's `folder` (default RUN-reproduced)")
	stopAfterFlag(cmd, &stopAfter)
	sets.register(cmd)
	device.register(cmd)
	root.AddCommand(cmd)
}
