package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tolk-mt/tolk/data"
	"github.com/tolk-mt/tolk/data/read"
	"github.com/tolk-mt/tolk/internal/textio"
	"github.com/tolk-mt/tolk/run"
)

func init() {
	var asJSON, dropped bool
	check := dataCommand("check", "Show what training would keep and drop, and what looks wrong with the text",
		func(ctx context.Context, w io.Writer, corpus *data.Prepared) error {
			inspection, err := corpus.Inspect(ctx)
			if err != nil {
				return err
			}
			if asJSON {
				return textio.NewJSONEncoder(w, "  ").Encode(inspection)
			}
			_, err = fmt.Fprintln(w, inspection)
			return err
		})
	check.Flags().BoolVar(&asJSON, "json", false, "print JSON")

	cat := dataCommand("cat", "Print the kept training pairs as JSON Lines",
		func(_ context.Context, w io.Writer, corpus *data.Prepared) error {
			if dropped {
				return data.WriteJSONLines(w, corpus.Dropped())
			}
			return data.WriteJSONLines(w, corpus.Pairs())
		})
	cat.Flags().BoolVar(&dropped, "dropped", false, "print the dropped pairs instead, each with its reason, file and line")

	group := &cobra.Command{
		Use: "data", Short: "See what training would see",
		Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	group.AddCommand(check, cat)
	root.AddCommand(group)
}

// fileHelp ends the help of each command that reads corpus files.
const fileHelp = "A file may be in any corpus format, compressed, " +
	"inside an archive (corpus.zip/dev.tsv) or a pattern.\n" +
	"FILE#COLUMN chooses a language, a header or a column's number in a file that has several."

func formatFlag(cmd *cobra.Command, input *read.FileOptions) {
	usage := "`format` of the files: " + strings.Join(read.Formats(), ", ") + " (default: by their names)"
	cmd.Flags().StringVar(&input.Format, "format", "", usage)
}

// dataCommand returns a command that prepares a configuration's corpus and shows it.
func dataCommand(name, short string, show func(context.Context, io.Writer, *data.Prepared) error) *cobra.Command {
	var (
		sets   setFlags
		device deviceFlags
	)
	cmd := &cobra.Command{
		Use: name + " CONFIG", Short: short, Args: needs("CONFIG"),
		RunE: func(cmd *cobra.Command, args []string) error {
			r, err := run.Load(args[0], sets...)
			if err != nil {
				return err
			}
			r.Machine = device.machine(cmd)
			// An interrupted download or build then removes what it has written.
			ctx, stop := interruptible(cmd)
			corpus, err := r.Prepare(ctx)
			stop()
			if err != nil {
				return err
			}
			return errors.Join(show(cmd.Context(), cmd.OutOrStdout(), corpus), corpus.Close())
		},
	}
	sets.register(cmd)
	cmd.Flags().IntVar(&device.threads, "threads", 0, "`number` of threads (default: all cores)")
	return cmd
}
