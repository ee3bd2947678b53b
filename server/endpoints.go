package server

import (
	"context"
	"embed"
	"errors"
	"net/http"
)

//go:embed page
var page embed.FS

func (s *Server) endpoints() http.Handler {
	mux := http.NewServeMux()
	handle := func(method, path string, h http.Handler) {
		mux.Handle(method+" "+path, h)
		mux.HandleFunc(path, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Allow", method)
			fail(w, refusal(http.StatusMethodNotAllowed, "%s takes %s, not %s", r.URL.Path, method, r.Method))
		})
	}
	for path, answer := range map[string]endpoint{"/translate": s.translate, "/detect": s.detect} {
		handle(http.MethodPost, path, s.metrics.observe(path, s.accept(answer)))
	}
	languages := constant(s.languages())
	handle(http.MethodGet, "/languages", languages)
	mux.Handle("POST /languages", languages) // as some clients ask
	handle(http.MethodGet, "/frontend/settings", constant(s.settings()))
	handle(http.MethodGet, "/health", constant(map[string]string{"status": "ok"}))
	handle(http.MethodGet, "/metrics", http.HandlerFunc(s.serveMetrics))
	handle(http.MethodGet, "/{$}", pageFile("index.html"))
	for _, name := range []string{"page.js", "api.js", "page.css"} {
		handle(http.MethodGet, "/"+name, pageFile(name))
	}
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		fail(w, refusal(http.StatusNotFound, "no such endpoint; try /translate, /detect or /languages"))
	})
	return mux
}

// constant always answers with the same JSON.
func constant(value any) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { reply(w, http.StatusOK, value) }
}

func pageFile(name string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) { http.ServeFileFS(w, r, page, "page/"+name) }
}

func (s *Server) serveMetrics(w http.ResponseWriter, r *http.Request) {
	if err := checkKey(s.options.APIKey, r, ""); err != nil {
		fail(w, err)
		return
	}
	s.metrics.ServeHTTP(w, r)
}

// endpoint returns the JSON answer to a request.
type endpoint func(ctx context.Context, p parameters) (any, error)

// statusClientLeft is nginx's code for an answer that nobody waits for. It shows in the metrics.
const statusClientLeft = 499

// accept applies the limits and the key to an endpoint.
func (s *Server) accept(answer endpoint) http.HandlerFunc {
	respond := func(w http.ResponseWriter, r *http.Request) (any, error) {
		p, err := readParameters(w, r, s.options.MaxBody)
		if err != nil {
			return nil, err
		}
		if err := checkKey(s.options.APIKey, r, p.APIKey); err != nil {
			return nil, err
		}
		return answer(r.Context(), p)
	}
	return func(w http.ResponseWriter, r *http.Request) {
		admitted := s.requests.TryAcquire(1)
		if !admitted {
			const busy = "the server has %d requests open; try again shortly"
			fail(w, refusal(http.StatusServiceUnavailable, busy, maxRequests))
			return
		}
		defer s.requests.Release(1)
		value, err := respond(w, r)
		switch {
		case err == nil:
			reply(w, http.StatusOK, value)
		case r.Context().Err() != nil && errors.Is(err, context.Canceled):
			fail(w, refusal(statusClientLeft, "the request was cancelled"))
		default:
			fail(w, err)
		}
	}
}
