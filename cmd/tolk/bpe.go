package main

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/tolk-mt/tolk/bpe"
	"github.com/tolk-mt/tolk/data/read"
	"github.com/tolk-mt/tolk/internal/progress"
)

func init() {
	cmd := &cobra.Command{
		Use:   "bpe",
		Short: "Learn subwords, and split or join text with them",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(
		bpeLearnCommand(),
		bpeStreamCommand("encode", "Split each line of standard input into pieces", (*bpe.Model).EncodeLines),
		bpeStreamCommand("decode", "Join each line of pieces on standard input into text", (*bpe.Model).DecodeLines),
	)
	root.AddCommand(cmd)
}

func bpeLearnCommand() *cobra.Command {
	var (
		options bpe.LearnOptions
		input   read.FileOptions
		out     string
		threads int
	)
	cmd := &cobra.Command{
		Use:     "learn FILE... --size N --out MODEL",
		Short:   "Learn one vocabulary from text files",
		Long:    "Learn one vocabulary from text files. Of a file with several languages, all are read.\n" + fileHelp,
		Example: "  tolk bpe learn train.en train.de --size 8000 --out bpe.model",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, names []string) error {
			options.Notice = func(message string) { cmd.PrintErrln(message) }
			input.Progress = progress.New(cmd.ErrOrStderr())
			files, err := read.FindFiles(cmd.Context(), names, input)
			if err != nil {
				return err
			}
			m, err := bpe.LearnLines(cmd.Context(), files.Sentences(), files.OnDisk(), out, threads, options)
			if err == nil {
				cmd.PrintErrf("wrote %d pieces to %s\n", m.Size(), out)
			}
			return err
		},
	}
	flags := cmd.Flags()
	flags.IntVar(&options.Size, "size", 0, "number of pieces, bytes and control symbols included")
	flags.IntVar(&options.Merges, "merges", 0, "number of merges, instead of --size")
	flags.StringSliceVar(&options.Languages, "languages", nil, "languages that get a tag, such as en,de")
	flags.StringVar(&out, "out", bpe.FileName, "model file to write")
	flags.IntVar(&threads, "threads", 0, "number of threads (default: all cores)")
	formatFlag(cmd, &input)
	cmd.MarkFlagsOneRequired("size", "merges")
	return cmd
}

// bpeConverter is EncodeLines or DecodeLines.
type bpeConverter func(*bpe.Model, io.Writer, io.Reader, bpe.StreamOptions) error

func bpeStreamCommand(name, short string, convert bpeConverter) *cobra.Command {
	options := bpe.StreamOptions{Name: "standard input"}
	cmd := &cobra.Command{
		Use:   name + " MODEL",
		Short: short,
		Long:  short + ".\nMODEL is a subword model, a model folder or a run folder.",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			m, err := bpe.Load(args[0])
			if err != nil {
				return err
			}
			return convert(m, cmd.OutOrStdout(), cmd.InOrStdin(), options)
		},
	}
	cmd.Flags().BoolVar(&options.IDs, "ids", false, "pieces as numbers, not by name")
	cmd.Flags().IntVar(&options.Threads, "threads", 0, "number of threads (default: all cores)")
	return cmd
}
