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

func init() {
	var (
		sets     setFlags
		device   deviceFlags
		decoding decodingFlags
		beam     int
		asJSON   bool
	)
	cmd := &cobra.Command{
		Use:   "evaluate MODEL... CONFIG",
		Short: "Translate and score a configuration's test sets",
		Long: "Translate and score the sets under data.test, as the end of a run does. MODEL is a model folder\n" +
			"or a run folder; several make an ensemble. A held-out test set is read from the run folder.",
		Example: "  tolk evaluate runs/quickstart quickstart --beam 1",
		Args: func(cmd *cobra.Command, args []string) error {
			return needs("MODEL", "CONFIG")(cmd, args[:min(len(args), 2)])
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("beam") {
				sets = append(sets, fmt.Sprint("translate.beam=", beam))
			}
			c, err := config.LoadToEvaluate(args[len(args)-1], sets, args[0])
			if err != nil {
				return err
			}
			evaluation, err := c.Evaluation()
			if err != nil {
				return err
			}
			options := run.EvaluateOptions{Evaluation: evaluation, Dirs: args[:len(args)-1], Machine: device.machine(cmd)}
			var scores train.Scores
			if err := decoding.with(cmd, options.Machine, &options.Search, func() (err error) {
				scores, err = run.EvaluateDirs(cmd.Context(), options)
				return err
			}); err != nil {
				return err
			}
			if asJSON {
				return textio.NewJSONEncoder(cmd.OutOrStdout(), "  ").Encode(map[string]train.Scores{"tests": scores})
			}
			_, err = fmt.Fprint(cmd.OutOrStdout(), report.ScoreTable(scores))
			return err
		},
	}
	cmd.Flags().IntVar(&beam, "beam", 0, "beam `width` (default: the configuration's, else the model's)")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON, with unrounded scores")
	sets.register(cmd)
	decoding.register(cmd)
	device.register(cmd)
	root.AddCommand(cmd)
}
