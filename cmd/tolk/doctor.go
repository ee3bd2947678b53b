package main

import (
	"github.com/spf13/cobra"

	"github.com/tolk-mt/tolk/internal/doctor"
	"github.com/tolk-mt/tolk/internal/engine"
)

func init() {
	var (
		device  deviceFlags
		options doctor.Options
	)
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Say what hardware there is and whether it computes correctly",
		Long: "Run every operation on the CPU, and on the GPU in each of its precisions, and compare the results\n" +
			"with those of plain Go. A missing or old driver or library is named, with the remedy.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			options.Options = engine.Options{Device: device.device, Precision: device.precision, Threads: device.threads}
			return doctor.Run(cmd.OutOrStdout(), options)
		},
	}
	cmd.Flags().StringVar(&options.Case, "case", "", "run only the case of this name")
	cmd.Flags().BoolVar(&options.Large, "large", false, "run the cases at the sizes of real training")
	device.register(cmd)
	root.AddCommand(cmd)
}
