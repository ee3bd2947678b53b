package main

import (
	"github.com/spf13/cobra"

	"github.com/tolk-mt/tolk/model/shortlist"
	"github.com/tolk-mt/tolk/run"
)

func init() {
	var (
		sets   setFlags
		device deviceFlags
		sizes  shortlist.Options
	)
	cmd := &cobra.Command{
		Use:   "shortlist MODEL CONFIG",
		Short: "Give a model a lexical shortlist, for faster translation",
		Long: "Align the configuration's training pairs, and keep in the model folder which pieces each source piece\n" +
			"is likely to need. tolk translate --shortlist then scores only those. The file holds piece ids and no text.",
		Example: "  tolk shortlist runs/quickstart quickstart",
		Args:    needs("MODEL", "CONFIG"),
		RunE: func(cmd *cobra.Command, args []string) error {
			r, err := run.Load(args[1], sets...)
			if err != nil {
				return err
			}
			r.Machine = device.machine(cmd)
			return r.WriteShortlist(cmd.Context(), args[0], sizes)
		},
	}
	cmd.Flags().IntVar(&sizes.Frequent, "frequent", shortlist.DefaultFrequent,
		"commonest target pieces, which every sentence gets")
	cmd.Flags().IntVar(&sizes.Best, "best", shortlist.DefaultBest, "further translations of each source piece")
	cmd.Flags().IntVar(&device.threads, "threads", 0, "`number` of threads (default: all cores)")
	sets.register(cmd)
	root.AddCommand(cmd)
}
