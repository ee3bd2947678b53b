package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tolk-mt/tolk/internal/textio"
	"github.com/tolk-mt/tolk/run"
	"github.com/tolk-mt/tolk/run/config"
	"github.com/tolk-mt/tolk/run/report"
	"github.com/tolk-mt/tolk/train"
)

// evaluateFlags are those of tolk evaluate.
type evaluateFlags struct {
	sets     setFlags
	device   deviceFlags
	decoding decodingFlags
	beam     int
	asJSON   bool
}

func init() {
	var f evaluateFlags
	cmd := &cobra.Command{
		Use:   "evaluate MODEL... CONFIG",
		Short: "Translate and score a configuration's test sets",
		Long: "Translate and score the sets under data.test, as the end of a run does. MODEL is a model folder\n" +
			"or a run folder; several make an ensemble. A held-out test set is read from the run folder.",
		Example: "  tolk evaluate runs/quickstart quickstart --beam 1",
		Args: func(cmd *cobra.Command, args []string) error {
			return needs("MODEL", "CONFIG")(cmd, args[:min(len(args), 2)])
		},
		RunE: f.run,
	}
	cmd.Flags().IntVar(&f.beam, "beam", 0, "beam `width` (default: the configuration's, else the model's)")
	cmd.Flags().BoolVar(&f.asJSON, "json", false, "print JSON, with unrounded scores")
	f.sets.register(cmd)
	f.decoding.register(cmd)
	f.device.register(cmd)
	root.AddCommand(cmd)
}

func (f *evaluateFlags) run(cmd *cobra.Command, args []string) error {
	models, source := args[:len(args)-1], args[len(args)-1]
	if cmd.Flags().Changed("beam") {
		f.sets = append(f.sets, fmt.Sprint("translate.beam=", f.beam))
	}
	c, err := config.LoadToEvaluate(source, f.sets, models[0])
	if err != nil {
		return err
	}
	evaluation, err := c.Evaluation()
	if err != nil {
		return err
	}
	options := run.EvaluateOptions{Evaluation: evaluation, Dirs: models, Machine: f.device.machine(cmd)}

	var scores train.Scores
	err = f.decoding.with(cmd, options.Machine, &options.Search, func() (err error) {
		scores, err = run.EvaluateDirs(cmd.Context(), options)
		return err
	})
	if err != nil {
		return err
	}
	if f.asJSON {
		return textio.NewJSONEncoder(cmd.OutOrStdout(), "  ").Encode(map[string]train.Scores{"tests": scores})
	}
	_, err = fmt.Fprint(cmd.OutOrStdout(), report.ScoreTable(scores))
	return err
}
