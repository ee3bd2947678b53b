package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tolk-mt/tolk/model/convert"
	"github.com/tolk-mt/tolk/translate"
)

func init() {
	var format, out string
	cmd := &cobra.Command{
		Use:   "export MODEL --format ctranslate2|huggingface --out DIR",
		Short: "Write a transformer for another engine",
		Long: "Write a transformer and its subwords for CTranslate2 or Hugging Face transformers.\n" +
			"MODEL is a model folder or a run folder.",
		Example: "  tolk export runs/quickstart --format ctranslate2 --out quickstart-ct2",
		Args:    needs("MODEL"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if format == "" || out == "" {
				return fmt.Errorf("--format and --out are needed: tolk %s", cmd.Use)
			}
			m, err := translate.Load(args[0])
			if err != nil {
				return err
			}
			notes, err := convert.Write(m, format, out)
			if err != nil {
				return fmt.Errorf("%s was not exported: %w", args[0], err)
			}
			fmt.Fprintf(cmd.ErrOrStderr(), "wrote %s\n", out)
			for _, note := range notes {
				fmt.Fprintln(cmd.ErrOrStderr(), "note:", note)
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&format, "format", "", "ctranslate2 or huggingface")
	cmd.Flags().StringVar(&out, "out", "", "the `folder` to write, which must be absent or empty")
	root.AddCommand(cmd)
}
