// Package server offers models over HTTP, with LibreTranslate's API and a page to type into.
//
// It serves any [translate.Translator], and each direction by the path that a [translate.Group] finds for it.
// The sentences of concurrent requests are translated together. Every queue and body has a limit, and every
// refusal is a JSON object with the member "error".
package server

import (
	"context"
	"errors"
	"net"
	"net/http"
	"slices"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/tolk-mt/tolk/langid"
	"github.com/tolk-mt/tolk/translate"
)

// Model is one of the models that are served.
type Model struct {
	Name       string
	Translator *translate.Translator
	// Identifier may be nil.
	Identifier *langid.Identifier
}

// Options are a server's settings. Start from [DefaultOptions].
type Options struct {
	// Search holds settings for every model. The server fills in the languages.
	Search translate.Options
	// APIKey, unless empty, must come with each request for work or metrics.
	APIKey string
	// Origins are the web sites, such as "https://example.org", whose pages may call a server that
	// has no key. "*" is all.
	Origins []string
	// MaxBody is in bytes.
	MaxBody int64
	// MaxQueue is the most sentences that are accepted and not yet answered. BatchSize is the most
	// that are handed to a model at once. In both, a long line counts as several.
	MaxQueue, BatchSize int
	// Grace is how long accepted requests may take to finish at shutdown.
	Grace time.Duration
	// Logf is told of failures that are not the client's.
	Logf func(format string, args ...any)
}

// DefaultOptions returns the settings of a server for one machine's users.
func DefaultOptions() Options {
	return Options{
		MaxBody: 256 << 10, MaxQueue: 4096, BatchSize: 128,
		Grace: 30 * time.Second, Logf: func(string, ...any) {},
	}
}

const (
	// maxRequests bounds the bodies that are in memory at once.
	maxRequests    = 1024
	maxHeaderBytes = 64 << 10
	headerTimeout  = 10 * time.Second
	// transferTimeout is for reading a request, and again for writing its answer.
	transferTimeout = 30 * time.Second
	idleTimeout     = 2 * time.Minute
)

// Server is an [http.Handler].
type Server struct {
	http.Handler
	options  Options
	catalog  *catalog
	batcher  *batcher
	metrics  *metrics
	requests *semaphore.Weighted
}

// New returns a server of the given models. Of several that know a direction, the first takes it.
func New(models []Model, o Options) (*Server, error) {
	if o.MaxBody < 1 || o.MaxQueue < 1 || o.BatchSize < 1 {
		return nil, errors.New("the limits on the body, the queue and the batch must each be 1 or more")
	}
	c, err := newCatalog(models, o.Search)
	if err != nil {
		return nil, err
	}
	s := &Server{options: o, catalog: c, requests: semaphore.NewWeighted(maxRequests)}
	s.metrics = newMetrics(func() int { return s.batcher.load() })
	s.batcher = newBatcher(o.MaxQueue, o.BatchSize, s.runBatch)
	s.Handler, err = guardBrowsers(s.endpoints(), o)
	return s, err
}

// Routes describes each direction that is served, such as "de>fr: runs/de-en and runs/en-fr, through en".
func (s *Server) Routes() []string { return slices.Clone(s.catalog.routes) }

// Serve answers until ctx ends. Then it accepts no more, and gives what it has accepted time to finish.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	server := &http.Server{
		Handler:           s,
		ReadHeaderTimeout: headerTimeout,
		ReadTimeout:       transferTimeout,
		IdleTimeout:       idleTimeout,
		MaxHeaderBytes:    maxHeaderBytes,
		BaseContext: func(l net.Listener) context.Context {
			return context.WithValue(context.WithoutCancel(ctx), listenerKey{}, l.Addr())
		},
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), s.options.Grace)
	defer cancel()
	err := server.Shutdown(grace)
	if errors.Is(err, context.DeadlineExceeded) {
		s.options.Logf("dropping the requests that are unfinished after %s", s.options.Grace)
		return server.Close()
	}
	return err
}
