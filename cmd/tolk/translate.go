package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/tolk-mt/tolk/internal/textio"
	"github.com/tolk-mt/tolk/train"
	"github.com/tolk-mt/tolk/translate"
)

func init() {
	var (
		device   deviceFlags
		options  = translate.StreamOptions{Name: "standard input"}
		alpha    float64
		decoding decodingFlags
		prefix   translate.Prefix
		prefixes string
	)
	cmd := &cobra.Command{
		Use:   "translate MODEL...",
		Short: "Translate standard input, a line for a line",
		Long: "Translate standard input to standard output, a line for a line.\n" +
			"MODEL is a model folder or a run folder. Search settings default to those kept with the model.\n" +
			"A direction that was not trained takes the route that did better on dev data, or else a pivot.\n" +
			"Several models make an ensemble. " +
			"With two models and --pivot, the first translates into the pivot and the second out of it.",
		Example: `  echo "The cat sees a dog." | tolk translate runs/quickstart --from en --to it
  tolk translate runs/quickstart --from it --to ro --pivot en < input.it
  tolk translate runs/en-de --precision int8 --shortlist < input.en
  tolk translate runs/seed-1 runs/seed-2 --rerank runs/de-en < input.en
  tolk translate runs/de-en runs/en-fr --pivot en < input.de`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) > 2 && options.Pivot != "" {
				return errors.New("--pivot takes one model, or two: into the pivot and out of it")
			}
			return needsSome("MODEL")(cmd, args)
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("alpha") {
				options.Alpha = &alpha
			}
			options.Prefix = &prefix
			if prefixes != "" {
				lines, err := textio.ReadLines(prefixes)
				if err != nil {
					return err
				}
				prefix.Each = append([]string{}, lines...) // not nil, even for an empty file
			}
			machine := device.machine(cmd)
			options.Notice = func(text string) { machine.Progress.Printf("%s", text) }
			stream := func() error { return translateStream(cmd, machine, args, options) }
			return decoding.with(cmd, machine, &options.Options, stream)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&options.From, "from", "", "language of the input, which decides the route")
	flags.StringVar(&options.To, "to", "", "language to translate into, if the model has several")
	flags.StringVar(&options.Pivot, "pivot", "", "translate through this `language`")
	flags.BoolVar(&options.ZeroShot, "zero-shot", false,
		"translate an untrained direction in one step, whatever its default route")
	flags.IntVar(&options.Beam, "beam", 0, "hypotheses kept for each sentence; 1 is greedy")
	flags.StringVar(&options.LengthPenalty, "length-penalty", "", "power (length^alpha) or gnmt")
	flags.Float64Var(&alpha, "alpha", 0, "strength of the length penalty; higher favours longer output")
	flags.Float64Var(&options.MaxLengthRatio, "max-length-ratio", 0, "most output pieces per input piece")
	flags.StringVar(&prefix.All, "prefix", "", "begin every translation with this `text`")
	flags.StringVar(&prefixes, "prefixes", "", "begin each translation with its line of this `file`")
	flags.IntVar(&options.NBest, "n-best", 0, "write this many hypotheses a line, as: line number, score, text")
	flags.BoolVar(&options.Alignments, "alignments", false,
		"add \" ||| \" and word links such as 0-0 1-2, from the model's attention")
	flags.IntVar(&options.BatchSize, "batch-size", 0, "most sentences decoded together")
	cmd.MarkFlagsMutuallyExclusive("prefix", "prefixes")
	decoding.register(cmd)
	device.register(cmd)
	root.AddCommand(cmd)
}

func translateStream(
	cmd *cobra.Command, machine train.Machine, models []string, o translate.StreamOptions,
) (err error) {
	chained := len(models) == 2 && o.Pivot != ""
	together := models
	if chained {
		together = models[:1]
	}
	first, err := machine.OpenModels(together...)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, first.Close()) }()
	if !chained {
		return first.Stream(cmd.Context(), cmd.OutOrStdout(), cmd.InOrStdin(), o)
	}
	second, err := machine.OpenModels(models[1])
	if err != nil {
		return err
	}
	chain := translate.Chain{First: first, Second: second}
	return errors.Join(chain.Stream(cmd.Context(), cmd.OutOrStdout(), cmd.InOrStdin(), o), second.Close())
}
