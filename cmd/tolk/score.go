package main

import (
	"errors"
	"fmt"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tolk-mt/tolk/data/read"
	"github.com/tolk-mt/tolk/eval"
	"github.com/tolk-mt/tolk/internal/parallel"
	"github.com/tolk-mt/tolk/internal/progress"
	"github.com/tolk-mt/tolk/internal/textio"
)

func init() {
	var (
		options          eval.Options
		input            read.FileOptions
		refs             []string
		threads          int
		plusPlus, asJSON bool
	)
	cmd := &cobra.Command{
		Use:   "score HYP... --ref REF",
		Short: "Score translations with BLEU and chrF",
		Long: "Score translations with BLEU and chrF, as sacreBLEU does. Sentences are detokenised;\n" +
			"- is standard input. Several HYP are compared with the first by a paired bootstrap.\n" + fileHelp,
		Example: "  tolk score output.de --ref test.de\n" +
			"  tolk translate run < test.en | tolk score - --ref test.de\n" +
			"  tolk score old.zh new.zh --ref a.zh --ref b.zh --lang zh --json",
		RunE: func(cmd *cobra.Command, hyps []string) error {
			if len(hyps) == 0 || len(refs) == 0 {
				return errors.New("name a translation (or - for standard input) and its reference: tolk score HYP --ref REF")
			}
			if err := parallel.CheckThreads(threads); err != nil {
				return err
			}
			runtime.GOMAXPROCS(threads)
			if plusPlus {
				options.WordOrder = 2
			}
			input.Progress = progress.New(cmd.ErrOrStderr())
			if options.Language != "" {
				input.Languages = []string{options.Language}
			}
			var reader read.AlignedReader
			options.Name = read.RedactURL
			options.Read = func(path string, system bool) ([]string, error) {
				input.Output = system
				return reader.ReadLines(cmd.Context(), path, input)
			}
			report, err := eval.CompareFiles(hyps, refs, cmd.InOrStdin(), options)
			if err != nil {
				return err
			}
			for _, warning := range report.Warnings {
				cmd.PrintErrln("warning:", warning)
			}
			if asJSON {
				return textio.NewJSONEncoder(cmd.OutOrStdout(), "  ").Encode(report)
			}
			_, err = fmt.Fprint(cmd.OutOrStdout(), report)
			return err
		},
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&refs, "ref", nil, "reference `file`; repeat the flag for several")
	flags.StringVar(&options.Language, "lang", "",
		"`code` of the target language, which chooses the tokenizer, and the text of a file with several")
	flags.StringVar(&options.Tokenizer, "tokenize", "",
		"`name` of BLEU's tokenizer: "+strings.Join(eval.Tokenizers(), ", ")+" (default: by language or script)")
	flags.BoolVar(&options.Lowercase, "lowercase", false, "ignore case in both metrics")
	flags.BoolVar(&plusPlus, "chrf++", false, "report chrF++, which also counts words and word pairs")
	flags.Uint64Var(&options.Seed, "seed", 1, "seed of the bootstrap")
	flags.IntVar(&threads, "threads", 0, "number of threads (default: all cores)")
	flags.BoolVar(&asJSON, "json", false, "print JSON, with unrounded scores")
	formatFlag(cmd, &input)
	root.AddCommand(cmd)
}
