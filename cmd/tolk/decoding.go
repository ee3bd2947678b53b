package main

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tolk-mt/tolk/train"
	"github.com/tolk-mt/tolk/translate"
)

// needsSome checks for one or more arguments of a kind.
func needsSome(name string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error { return needs(name)(cmd, args[:min(len(args), 1)]) }
}

// decodingFlags are the ways to decode that a model keeps no default for.
type decodingFlags struct {
	shortlist, sample, mbr bool
	noRepeat, candidates   int
	sampling               translate.Sampling
	reverse                []string
	rerank                 translate.Reranking
}

func (f *decodingFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&f.shortlist, "shortlist", false,
		"score only the pieces that the model's shortlist gives each sentence; see tolk shortlist")
	flags.IntVar(&f.noRepeat, "no-repeat", 0, "let no run of this many pieces occur twice")
	flags.BoolVar(&f.sample, "sample", false,
		"draw translations at random instead of searching; --temperature, --top-k and --top-p imply it")
	flags.Float64Var(&f.sampling.Temperature, "temperature", 0,
		"sample with the logits divided by this; lower is more cautious (default 1, or 0.5 for candidates)")
	flags.IntVar(&f.sampling.TopK, "top-k", 0, "sample among this many likeliest pieces")
	flags.Float64Var(&f.sampling.TopP, "top-p", 0, "sample among the likeliest pieces that have this probability together")
	flags.Uint64Var(&f.sampling.Seed, "seed", 1, "of the samples")
	flags.BoolVar(&f.mbr, "mbr", false, "choose the candidate that agrees best, by chrF, with the likely ones")
	flags.StringArrayVar(&f.reverse, "rerank", nil,
		"choose among the candidates with this `model` of the reverse direction; repeat it for an ensemble")
	flags.Float64Var(&f.rerank.Weight, "rerank-weight", translate.DefaultRerankWeight,
		"of the reverse model, beside 1 for the forward one")
	flags.IntVar(&f.candidates, "candidates", 0,
		"how many --mbr and --rerank choose among (default: the whole beam, or 32 samples)")
}

// with calls decode with the flags added to the options, and with any reverse model open.
func (f *decodingFlags) with(
	cmd *cobra.Command, machine train.Machine, o *translate.Options, decode func() error,
) (err error) {
	changed := cmd.Flags().Changed
	zeroTemperature := changed("temperature") && f.sampling.Temperature == 0
	zeroTopP := changed("top-p") && f.sampling.TopP == 0
	weightWithoutModel := changed("rerank-weight") && f.reverse == nil
	switch {
	case zeroTemperature || zeroTopP:
		return errors.New("--temperature and --top-p must be above 0; for the likeliest piece at each step, use --beam 1")
	case f.rerank.Weight == 0 || weightWithoutModel:
		return errors.New("--rerank-weight needs --rerank MODEL and a weight above 0")
	}
	o.Shortlist, o.NoRepeat, o.MBR, o.Candidates = f.shortlist, f.noRepeat, f.mbr, f.candidates
	if f.sample || slices.ContainsFunc([]string{"temperature", "top-k", "top-p"}, changed) {
		o.Sampling = &f.sampling
	}
	if f.reverse == nil {
		return decode()
	}
	f.rerank.Reverse, err = machine.OpenModels(f.reverse...)
	if err != nil {
		return err
	}
	o.Rerank = &f.rerank
	return errors.Join(decode(), f.rerank.Reverse.Close())
}
