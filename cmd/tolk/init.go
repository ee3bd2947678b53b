package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/tolk-mt/tolk/configs"
	"github.com/tolk-mt/tolk/run/config"
)

func init() {
	root.AddCommand(&cobra.Command{
		Use:   "init [RECIPE]",
		Short: "Print a commented configuration to start from",
		Long: "Print a configuration to start from, with every key explained, or one of the recipes: " +
			strings.Join(configs.Names(), ", ") + ".",
		Example:   "  tolk init > my.yaml",
		Args:      cobra.MaximumNArgs(1),
		ValidArgs: configs.Names(),
		RunE: func(cmd *cobra.Command, args []string) error {
			text, err := startingPoint(args)
			if err != nil {
				return err
			}
			_, err = cmd.OutOrStdout().Write(text)
			return err
		},
	})
}

func startingPoint(recipe []string) ([]byte, error) {
	if len(recipe) > 0 {
		return configs.Recipe(recipe[0])
	}
	return config.Template()
}
