package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/tolk-mt/tolk/langid"
	"github.com/tolk-mt/tolk/server"
	"github.com/tolk-mt/tolk/train"
	"github.com/tolk-mt/tolk/translate"
)

const keyVariable = "TOLK_API_KEY"

func init() {
	var (
		device  deviceFlags
		options = server.DefaultOptions()
		address string
	)
	cmd := &cobra.Command{
		Use:   "serve MODEL...",
		Short: "Offer models over HTTP, with LibreTranslate's API and a page to type into",
		Long: "Offer models over HTTP, with LibreTranslate's API and a page to type into.\n" +
			"Each MODEL is a model folder or a run folder. A direction goes to the first one that was trained on it,\n" +
			"or else through a pivot language, which may join two of them.",
		Example: `  tolk serve runs/quickstart
  curl localhost:5000/translate -d source=en -d target=it -d q="The cat sees a dog."`,
		Args: needsSome("MODEL"),
		RunE: func(cmd *cobra.Command, args []string) error {
			fromEnvironment, set := os.LookupEnv(keyVariable)
			options.APIKey = cmp.Or(options.APIKey, fromEnvironment)
			keyGiven := set || cmd.Flags().Changed("api-key")
			if keyGiven && options.APIKey == "" {
				return fmt.Errorf("the API key is empty; give one, or leave out --api-key and %s to serve without", keyVariable)
			}
			ctx, stop := interruptible(cmd)
			defer stop()
			context.AfterFunc(ctx, stop) // a second signal ends the process at once
			return serve(ctx, device.machine(cmd), args, address, options)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&address, "listen", "127.0.0.1:5000", "the `address` to listen on; :5000 is open to other machines")
	flags.StringVar(&options.APIKey, "api-key", "",
		"the `key` that clients must send; $"+keyVariable+" keeps it out of the process list")
	flags.StringSliceVar(&options.Origins, "allow-origin", nil,
		"a web `site` whose pages may call a server without a key, such as https://example.org; * is all")
	flags.Int64Var(&options.MaxBody, "max-body", options.MaxBody, "most `bytes` in a request")
	flags.IntVar(&options.MaxQueue, "max-queue", options.MaxQueue, "most `sentences` waiting or in progress")
	flags.IntVar(&options.BatchSize, "batch-size", options.BatchSize, "most `sentences` handed to a model at once")
	flags.IntVar(&options.Search.Beam, "beam", 0, "hypotheses kept for each sentence (default: the model's)")
	flags.BoolVar(&options.Search.Shortlist, "shortlist", false,
		"choose among the pieces of each model's shortlist, which is faster; see tolk shortlist")
	device.register(cmd)
	root.AddCommand(cmd)
}

func serve(
	ctx context.Context, machine train.Machine, dirs []string, address string, options server.Options,
) (err error) {
	say := machine.Progress.Printf
	models := make([]server.Model, len(dirs))
	for i, dir := range dirs {
		translator, openErr := machine.OpenModels(dir)
		if openErr != nil {
			return openErr
		}
		defer func() { err = errors.Join(err, translator.Close()) }()
		models[i] = server.Model{Name: dir, Translator: translator}
		models[i].Identifier, err = langid.Load(translate.ModelDir(dir))
		if err != nil {
			return err
		}
	}
	// The models' threads are counted by now. While all of those compute, one more notices new requests.
	runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + 1)
	options.Logf = say
	s, err := server.New(models, options)
	if err != nil {
		return err
	}
	listener, err := listen(address)
	if err != nil {
		return fmt.Errorf("%w; choose another HOST:PORT with --listen", err)
	}
	for _, route := range s.Routes() {
		say("%s", route)
	}
	public := !listener.Addr().(*net.TCPAddr).IP.IsLoopback()
	if public && options.APIKey == "" {
		say("anyone who can reach this address may translate; set %s to require a key", keyVariable)
	}
	say("listening on http://%s", listener.Addr())
	return s.Serve(ctx, listener)
}

// listen refuses an empty address, which to [net.Listen] means every interface.
func listen(address string) (net.Listener, error) {
	if address == "" {
		return nil, errors.New("the address is empty")
	}
	return net.Listen("tcp", address)
}
