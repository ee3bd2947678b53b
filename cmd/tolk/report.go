package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tolk-mt/tolk/experiment"
	"github.com/tolk-mt/tolk/internal/progress"
)

func init() {
	var out string
	cmd := &cobra.Command{
		Use:   "report RUN...",
		Short: "Write a report again, or overlay several runs",
		Long: "Training writes report.html by itself. This makes it again from the folder of a run or an experiment, " +
			"with a\n" +
			"run's model card and TensorBoard events, and prints its path. Several runs are drawn together in one page.",
		Example: "  tolk report runs/quickstart\n" +
			"  tolk report runs/narrow runs/wide --out widths.html",
		Args: needsSome("RUN"),
		RunE: func(cmd *cobra.Command, args []string) error {
			path, err := experiment.WriteReport(args, out, progress.New(cmd.ErrOrStderr()))
			if err != nil {
				return err
			}
			_, err = fmt.Fprintln(cmd.OutOrStdout(), path)
			return err
		},
	}
	cmd.Flags().StringVar(&out, "out", "", "write only the page, to this `file`")
	root.AddCommand(cmd)
}
