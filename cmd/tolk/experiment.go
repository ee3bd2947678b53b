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

// experimentFlags are those of tolk experiment.
type experimentFlags struct {
	sets      setFlags
	device    deviceFlags
	out       string
	list      bool
	only      int
	stopAfter time.Duration
}

func init() {
	var f experimentFlags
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
		RunE: f.run,
	}
	flags := cmd.Flags()
	flags.StringVar(&f.out, "out", "", "the experiment's `folder` (default runs/NAME, after CONFIG)")
	flags.BoolVar(&f.list, "list", false, "print each run's number, variant, seed, status and folder, and train nothing")
	flags.IntVar(&f.only, "only", 0, "train only the run of this `number`, from 1")
	stopAfterFlag(cmd, &f.stopAfter)
	f.sets.register(cmd)
	f.device.register(cmd)
	root.AddCommand(cmd)
}

func (f *experimentFlags) run(cmd *cobra.Command, args []string) error {
	if cmd.Flags().Changed("only") && f.only < 1 {
		return errors.New("--only: runs are numbered from 1, as --list shows")
	}
	if f.list {
		options, err := experiment.Load(args[0], f.sets, f.out)
		if err != nil {
			return err
		}
		return options.List(cmd.OutOrStdout())
	}
	return f.device.together(cmd, func(ctx context.Context, machine train.Machine) error {
		options, err := experiment.Load(args[0], f.sets, f.out)
		if err != nil {
			return err
		}
		options.Only, options.StopAfter, options.Machine = f.only, f.stopAfter, machine
		comparison, err := experiment.Run(ctx, options)
		if comparison == nil {
			return err
		}
		_, err = fmt.Fprint(cmd.OutOrStdout(), comparison.Markdown())
		return err
	})
}
