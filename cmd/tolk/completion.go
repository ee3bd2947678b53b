package main

import (
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tolk-mt/tolk/configs"
	"github.com/tolk-mt/tolk/run/config"
)

// addCompletions teaches the shell the flags and arguments that commands share, by their names.
func addCompletions(cmd *cobra.Command) {
	for name, complete := range map[string]cobra.CompletionFunc{
		"set":       completeSet,
		"device":    cobra.FixedCompletions([]string{"auto", "cpu", "cuda"}, cobra.ShellCompDirectiveNoFileComp),
		"precision": cobra.FixedCompletions([]string{"auto", "float32", "bf16", "fp16", "int8"}, cobra.ShellCompDirectiveNoFileComp),
	} {
		if cmd.Flags().Lookup(name) != nil {
			_ = cmd.RegisterFlagCompletionFunc(name, complete) // fails only if the command has its own
		}
	}
	if cmd.ValidArgsFunction == nil && cmd.ValidArgs == nil && strings.Contains(cmd.Use, " CONFIG") {
		cmd.ValidArgsFunction = completeConfig
	}
	for _, inner := range cmd.Commands() {
		addCompletions(inner)
	}
}

func completeSet(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	if strings.Contains(typed, "=") {
		return config.Completions(typed), cobra.ShellCompDirectiveDefault // a file, if the key has no choices
	}
	return config.Completions(typed), cobra.ShellCompDirectiveNoSpace | cobra.ShellCompDirectiveNoFileComp
}

// completeConfig offers the recipes that begin as typed. Where none does, the shell offers files.
func completeConfig(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	var recipes []string
	if words := strings.Fields(cmd.Use)[1:]; typed != "" && len(args) < len(words) && words[len(args)] == "CONFIG" {
		files, _ := filepath.Glob(typed + "*") // what is no pattern matches no file
		for _, name := range configs.Names() {
			if strings.HasPrefix(name, typed) {
				recipes = append(recipes, name)
			}
		}
		if len(recipes) > 0 {
			recipes = append(recipes, files...)
		}
	}
	return recipes, cobra.ShellCompDirectiveDefault
}
