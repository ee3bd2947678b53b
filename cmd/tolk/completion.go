package main

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tolk-mt/tolk/configs"
	"github.com/tolk-mt/tolk/run/config"
)

// addCompletions teaches the shell the flags and arguments that commands share, by their names.
func addCompletions(cmd *cobra.Command) {
	for name, complete := range map[string]cobra.CompletionFunc{
		"set":       completeSet,
		"device":    completeWords("auto", "cpu", "cuda"),
		"precision": completeWords("auto", "float32", "bf16", "fp16", "int8"),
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

func completeWords(words ...string) cobra.CompletionFunc {
	return cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)
}

func completeSet(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	if strings.Contains(typed, "=") {
		return config.Completions(typed), cobra.ShellCompDirectiveDefault // a file, if the key has no choices
	}
	return config.Completions(typed), cobra.ShellCompDirectiveNoSpace | cobra.ShellCompDirectiveNoFileComp
}

// completeConfig offers the recipes that begin as typed. Where none does, the shell offers files.
func completeConfig(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	expected := strings.Fields(cmd.Use)[1:]
	atConfig := len(args) < len(expected) && expected[len(args)] == "CONFIG"
	recipes := slices.DeleteFunc(configs.Names(), func(name string) bool { return !strings.HasPrefix(name, typed) })
	if !atConfig || typed == "" || len(recipes) == 0 {
		return nil, cobra.ShellCompDirectiveDefault
	}
	files, _ := filepath.Glob(typed + "*") // what is no pattern matches no file
	return append(recipes, files...), cobra.ShellCompDirectiveDefault
}
