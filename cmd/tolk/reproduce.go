package main

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/tolk-mt/tolk/run"
	"github.com/tolk-mt/tolk/run/config"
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
				options, err := c.TrainOptions(out)
				if err != nil {
					return err
				}
				options.Folder, options.StopAfter, options.Machine = out, stopAfter, machine
				verdict, err := run.Reproduce(ctx, args[0], options)
				if err != nil {
					return err
				}
				if _, err := fmt.Fprint(cmd.OutOrStdout(), verdict); err != nil || verdict.Identical() {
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
