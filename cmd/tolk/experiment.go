package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/tolk-mt/tolk/experiment"
	"github.com/tolk-mt/tolk/train"
)

func init() {
	var (
		sets      setFlags
		device    deviceFlags
		out       string
		list      bool
		only      int
		stopAfter time.Duration
	)
	cmd := &cobra.Command{
		Use:   "experiment CONFIG",
		Short: "Train variants of a configuration over several seeds, and compare them",
		Long: "Train each variant with each seed into DIR/VARIANT/seed-N, and write the comparison as Markdown, CSV, " +
			"JSON and report.html.\n" +
			"CONFIG is a YAML file with base, seeds and variants, or a recipe such as multi30k-paper or iwslt17-paper.\n" +
			"The same command continues it. Several processes may share DIR, and the last to finish writes the comparison.",
		Example: "  tolk experiment multi30k-paper\n" +
			"  tolk experiment my.yaml --list\n" +
			"  tolk experiment my.yaml --only $SLURM_ARRAY_TASK_ID --stop-after 3h",
		Args: needs("CONFIG"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("only") && only < 1 {
				return errors.New("--only: runs are numbered from 1, as --list shows")
			}
			if list {
				options, err := experiment.Load(args[0], sets, out)
				if err != nil {
					return err
				}
				return options.List(cmd.OutOrStdout())
			}
			return device.together(cmd, func(ctx context.Context, machine train.Machine) error {
				options, err := experiment.Load(args[0], sets, out)
				if err != nil {
					return err
				}
				options.Only, options.StopAfter, options.Machine = only, stopAfter, machine
				comparison, err := experiment.Run(ctx, options)
				if comparison == nil {
					return err
				}
				_, err = fmt.Fprint(cmd.OutOrStdout(), comparison.Markdown())
				return err
			})
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&out, "out", "", "the experiment's `folder` (default runs/NAME, after CONFIG)")
	flags.BoolVar(&list, "list", false, "print each run's number, variant, seed, status and folder, and train nothing")
	flags.IntVar(&only, "only", 0, "train only the run of this `number`, from 1")
	stopAfterFlag(cmd, &stopAfter)
	sets.register(cmd)
	device.register(cmd)
	root.AddCommand(cmd)
}
