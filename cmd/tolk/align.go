package main

import (
	"github.com/spf13/cobra"

	"github.com/tolk-mt/tolk/align"
	"github.com/tolk-mt/tolk/data/read"
	"github.com/tolk-mt/tolk/internal/progress"
)

func init() {
	var (
		options align.FileOptions
		input   read.FileOptions
	)
	cmd := &cobra.Command{
		Use:   "align {SOURCE TARGET | FILE}",
		Short: "Find which words of parallel sentences translate each other",
		Long: "Train a statistical aligner on two line-aligned files, or on one with both languages, and print\n" +
			"each pair's links as 0-0 1-2 ...: a source word and a target word, counted from 0. Words are\n" +
			"what white space separates.\n" + fileHelp,
		Example: "  tolk align train.en train.de --scores --table lexicon.tsv > links\n" +
			"  tolk align memory.tmx.gz --languages en,fr",
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 1 {
				return nil
			}
			return needs("SOURCE", "TARGET")(cmd, args)
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			options.Progress = progress.New(cmd.ErrOrStderr())
			input.Progress = options.Progress
			input.KeepSpaces = options.Subwords != "" // so that links count the pieces that bpe encode prints
			files, err := read.FindParallel(cmd.Context(), args, input)
			if err != nil {
				return err
			}
			options.Inputs = files.OnDisk()
			return align.Write(cmd.Context(), cmd.OutOrStdout(), files.Pairs(), options)
		},
	}
	flags := cmd.Flags()
	flags.StringVar((*string)(&options.Model), "model", string(align.HMM), "1, 2 or hmm")
	flags.IntVar(&options.Iterations, "iterations", 5, "passes of each model, from Model 1 up to the chosen one")
	flags.StringVar((*string)(&options.Symmetry), "symmetrize", string(align.GrowDiagFinalAnd),
		"grow-diag-final-and, intersection, union, forward or reverse")
	flags.BoolVar(&options.Scores, "scores", false, "add a tab and each pair's score; unrelated sentences score lowest")
	flags.StringVar(&options.Table, "table", "", "write the lexical table to this `file`")
	flags.BoolVar(&options.Exact, "exact", false, "tell words apart by case and by the punctuation around them")
	flags.StringVar(&options.Subwords, "bpe", "", "align the pieces of this subword `model` in place of words")
	flags.IntVar(&options.Threads, "threads", 0, "number of threads (default: all cores)")
	flags.StringSliceVar(&input.Languages, "languages", nil,
		"source and target language, such as en,fr, in a file that has several")
	formatFlag(cmd, &input)
	cmd.MarkFlagsMutuallyExclusive("exact", "bpe")
	root.AddCommand(cmd)
}
