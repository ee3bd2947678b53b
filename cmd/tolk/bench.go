package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/tolk-mt/tolk/data"
	"github.com/tolk-mt/tolk/internal/engine"
	"github.com/tolk-mt/tolk/internal/textio"
	"github.com/tolk-mt/tolk/model"
	"github.com/tolk-mt/tolk/train/bench"
)

// benchFlags are those of tolk bench.
type benchFlags struct {
	bench.Options
	device                     deviceFlags
	translate, verify, kernels bool
}

func init() {
	f := benchFlags{Options: bench.Options{Preset: model.Presets()[0]}}
	cmd := &cobra.Command{
		Use:   "bench [PRESET [SOURCE TARGET]]",
		Short: "Measure how fast a model trains or translates here",
		Long: "Measure how fast a model trains or translates here, and print one line of JSON. It fails if the\n" +
			"model does not learn. PRESET is one of\n" + strings.Join(model.Presets(), ", ") +
			".\nWithout files, the sentences and the small vocabulary are the quickstart's.",
		Example: "  tolk bench transformer-base train.en.gz train.it.gz --vocabulary 16000 --optimizer muon",
		RunE:    f.run,
	}
	flags := cmd.Flags()
	flags.IntVar(&f.Tokens, "tokens", 4096, "target tokens in one update")
	flags.IntVar(&f.Vocabulary, "vocabulary", data.DefaultBPESize, "subwords to learn")
	flags.StringVar(&f.Optimizer, "optimizer", "adamw", "muon (the default of tolk train), adamw or adagrad")
	flags.DurationVar(&f.Duration, "time", 5*time.Second, "how long to measure")
	flags.BoolVar(&f.kernels, "kernels", false, "also print a GPU's time by kernel in one update, to standard error")
	flags.BoolVar(&f.verify, "verify", false, "time nothing, and compare one update of Muon with the CPU's in float32")
	flags.BoolVar(&f.translate, "translate", false, "time beam search in place of training")
	flags.IntVar(&f.Sentences, "sentences", 200, "lines to translate, with --translate")
	flags.StringVar(&f.Export, "export", "", "with --translate, a new folder for the model in Hugging Face's format")
	cmd.MarkFlagsMutuallyExclusive("kernels", "verify", "translate")
	cmd.MarkFlagsMutuallyExclusive("optimizer", "verify", "translate")
	f.device.register(cmd)
	root.AddCommand(cmd)
}

func (f *benchFlags) run(cmd *cobra.Command, args []string) error {
	if len(args) == 2 || len(args) > 3 {
		return fmt.Errorf("expected a preset and then two files or none; see %s --help", cmd.CommandPath())
	}
	if f.Export != "" && !f.translate {
		return errors.New("--export writes the model that --translate times; give both")
	}
	if len(args) > 0 {
		f.Preset, f.Files = args[0], args[1:]
	}
	if f.kernels {
		f.Kernels = cmd.ErrOrStderr()
	}
	result, err := f.measure(cmd.Context(), f.device.machine(cmd).Engine())
	if err != nil {
		return err
	}
	return textio.NewJSONEncoder(cmd.OutOrStdout(), "").Encode(result)
}

func (f *benchFlags) measure(ctx context.Context, device engine.Options) (any, error) {
	switch {
	case f.translate:
		return bench.Translate(ctx, device, f.Options)
	case f.verify:
		return bench.VerifyOn(ctx, device, f.Options)
	}
	return bench.TrainOn(ctx, device, f.Options)
}
