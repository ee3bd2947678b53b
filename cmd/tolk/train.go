package main

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/tolk-mt/tolk/run"
	"github.com/tolk-mt/tolk/run/report"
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
		Use:   "train CONFIG",
		Short: "Take raw parallel text to a scored model",
		Long: "Take raw parallel text to a scored model. CONFIG is a YAML file or a recipe; tolk init --help lists them.\n" +
			"Interrupted, it saves and exits with status 75. The same command then continues exactly.",
		Example: "  tolk train quickstart\n" +
			"  tolk train my.yaml --out runs/longer --set train.max_epochs=40 --stop-after 3h\n" +
			"  tolk train my.yaml --device cuda:0,1,2,3\n" +
			"  mpirun -np 16 tolk train my.yaml",
		Args: needs("CONFIG"),
		RunE: func(cmd *cobra.Command, args []string) error {
			return device.together(cmd, func(ctx context.Context, machine train.Machine) error {
				r, err := run.Load(args[0], sets...)
				if err != nil {
					return err
				}
				r.Call = run.Call{Folder: cmp.Or(out, r.Folder), StopAfter: stopAfter, Machine: machine}
				results, err := r.Train(ctx)
				if err != nil {
					return err
				}
				_, err = fmt.Fprint(cmd.OutOrStdout(), report.Summary(results))
				return err
			})
		},
	}
	cmd.Flags().StringVar(&out, "out", "", "the run's `folder` (default runs/NAME, after CONFIG)")
	stopAfterFlag(cmd, &stopAfter)
	sets.register(cmd)
	device.register(cmd)
	root.AddCommand(cmd)
}
