package main

import (
	"github.com/spf13/cobra"

	"github.com/tolk-mt/tolk/internal/progress"
	"github.com/tolk-mt/tolk/train"
)

// deviceFlags are shared by the commands that run a model.
type deviceFlags struct {
	device, precision string
	threads           int
}

func (f *deviceFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.device, "device", "auto",
		"where to compute: auto, cpu, cuda[:N] or, to train on several GPUs, cuda:0,1,...")
	cmd.Flags().StringVar(&f.precision, "precision", "auto",
		"float32, bf16, fp16 (GPU) or int8 (to translate on a CPU); "+
			"auto is the fastest but int8, and float32 to translate on a CPU")
	cmd.Flags().IntVar(&f.threads, "threads", 0, "CPU threads (default: one for each core)")
}

func (f *deviceFlags) machine(cmd *cobra.Command) train.Machine {
	return train.Machine{
		Device:    f.device,
		Precision: f.precision,
		Threads:   f.threads,
		Progress:  progress.New(cmd.ErrOrStderr()),
	}
}
