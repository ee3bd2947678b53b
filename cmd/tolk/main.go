// Command tolk trains, runs and scores neural translation models.
package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tolk-mt/tolk/internal/build"
	"github.com/tolk-mt/tolk/internal/parallel"
)

// root gains its subcommands from the init function of each command's file.
var root = &cobra.Command{
	Use:           "tolk",
	Short:         "Train, run and score neural translation models",
	Long:          "tolk takes raw parallel text to a scored translation model.\nStart with: tolk train quickstart",
	SilenceErrors: true,
	SilenceUsage:  true,

	PersistentPreRunE: checkThreads,
}

// checkThreads serves every command that has the flag.
func checkThreads(cmd *cobra.Command, _ []string) error {
	threads, _ := cmd.Flags().GetInt("threads") // it is 0 without the flag
	if err := parallel.CheckThreads(threads); err != nil {
		return fmt.Errorf("--threads: %w", err)
	}
	return nil
}

// exitCoder is an error that asks for a particular exit status.
type exitCoder interface {
	error
	ExitCode() int
}

func main() {
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})
	root.Version = build.Current().String()
	addCompletions(root)
	err := root.Execute()
	if err == nil {
		return
	}
	fmt.Fprintln(os.Stderr, "tolk:", err)
	if coded, ok := errors.AsType[exitCoder](err); ok {
		os.Exit(coded.ExitCode())
	}
	os.Exit(1)
}

// needs accepts exactly the named arguments.
func needs(names ...string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) == len(names) {
			return nil
		}
		expected := strings.Join(names, " and ")
		return fmt.Errorf("expected %s, but got %d arguments; see %s --help", expected, len(args), cmd.CommandPath())
	}
}
