package main

import (
	"github.com/spf13/cobra"

	"github.com/tolk-mt/tolk/run"
	"github.com/tolk-mt/tolk/run/config"
)

// setFlags holds each --set.
type setFlags []string

func (s *setFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar((*[]string)(s), "set", nil,
		"override the configuration with `key=value`; repeat the flag for several")
}

func (s *setFlags) trainOptions(source, folder string) (run.Options, error) {
	c, err := config.Load(source, *s)
	if err != nil {
		return run.Options{}, err
	}
	return c.TrainOptions(folder)
}
