package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/tolk-mt/tolk/translate"
)

func init() {
	var (
		device         deviceFlags
		options        translate.Options
		source, target string
	)
	cmd := &cobra.Command{
		Use:   "likelihood MODEL... --source FILE --target FILE",
		Short: "Score given translations with a model",
		Long: "Print a line for each pair of lines: " +
			"the natural log-probability that the model gives the target, its number\n" +
			"of pieces with the end of the sentence, and the mean per piece. Several models make an ensemble.",
		Example: "  tolk likelihood runs/en-de --source crawl.en --target crawl.de > scores.tsv",
		Args:    needsSome("MODEL"),
		RunE: func(cmd *cobra.Command, args []string) error {
			translator, err := device.machine(cmd).OpenModels(args...)
			if err != nil {
				return err
			}
			err = translator.ScoreFiles(cmd.Context(), cmd.OutOrStdout(), source, target, options)
			return errors.Join(err, translator.Close())
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&source, "source", "", "`file` of sentences")
	flags.StringVar(&target, "target", "", "`file` of their translations")
	flags.StringVar(&options.From, "from", "", "language of the source")
	flags.StringVar(&options.To, "to", "", "language of the target, if the model has several")
	flags.IntVar(&options.BatchSize, "batch-size", 0, "most pairs scored together")
	_ = errors.Join(cmd.MarkFlagRequired("source"), cmd.MarkFlagRequired("target")) // the flags exist
	device.register(cmd)
	root.AddCommand(cmd)
}
