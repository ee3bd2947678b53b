package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tolk-mt/tolk/internal/textio"
	"github.com/tolk-mt/tolk/run/report"
)

func init() {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "info MODEL",
		Short: "Describe a model or a run",
		Long: "Check a model's files and say what it is. For a run folder, also say how far it is, " +
			"its scores and its data.",
		Example: "  tolk info runs/quickstart",
		Args:    needs("MODEL"),
		RunE: func(cmd *cobra.Command, args []string) error {
			info, err := report.Describe(args[0])
			if err != nil {
				return err
			}
			if asJSON {
				return textio.NewJSONEncoder(cmd.OutOrStdout(), "  ").Encode(info)
			}
			_, err = fmt.Fprint(cmd.OutOrStdout(), info)
			return err
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	root.AddCommand(cmd)
}
