package main

import "github.com/spf13/cobra"

// setFlags holds each --set.
type setFlags []string

func (s *setFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar((*[]string)(s), "set", nil,
		"override the configuration with `key=value`; repeat the flag for several")
}
