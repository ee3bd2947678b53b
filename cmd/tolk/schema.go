package main

import (
	"github.com/spf13/cobra"

	"github.com/tolk-mt/tolk/experiment"
	"github.com/tolk-mt/tolk/internal/textio"
)

func init() {
	root.AddCommand(&cobra.Command{
		Use:   "schema",
		Short: "Print the configuration's JSON Schema, for editors",
		Long: "Print a JSON Schema of the YAML files of runs and experiments. " +
			"An editor that uses yaml-language-server then\n" +
			"completes, explains and checks the keys of a file that has this line:\n\n  # " +
			"yaml-language-server: $schema=tolk.schema.json",
		Example: "  tolk schema > tolk.schema.json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return textio.NewJSONEncoder(cmd.OutOrStdout(), "  ").Encode(experiment.JSONSchema())
		},
	})
}
