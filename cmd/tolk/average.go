package main

import (
	"github.com/spf13/cobra"

	"github.com/tolk-mt/tolk/internal/progress"
	"github.com/tolk-mt/tolk/run"
)

func init() {
	var out string
	cmd := &cobra.Command{
		Use:   "average INPUT... --out MODEL",
		Short: "Make a model from the mean of several stages of one run",
		Long: "Write a model folder whose weights are the mean of those of the inputs. An INPUT is a model folder, a run\n" +
			"folder, a checkpoint or a folder of checkpoints. A run folder stands for its model or, alone, for its checkpoints.",
		Example: `  tolk average runs/en-de --out averaged
  tolk average runs/en-de runs/en-de-tuned --out blend`,
		Args: needsSome("INPUT"),
		RunE: func(cmd *cobra.Command, args []string) error {
			return run.Average(args, out, progress.New(cmd.ErrOrStderr()))
		},
	}
	cmd.Flags().StringVar(&out, "out", "", "new `folder` for the model")
	_ = cmd.MarkFlagRequired("out") // the flag exists
	root.AddCommand(cmd)
}
