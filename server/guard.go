package server

import (
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// checkKey looks for the key in the api_key parameter, or else as a bearer token.
func checkKey(key string, r *http.Request, given string) error {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if given == "" && strings.EqualFold(scheme, "Bearer") {
		given = token
	}
	want, got := sha256.Sum256([]byte(key)), sha256.Sum256([]byte(given))
	switch {
	case key == "" || subtle.ConstantTimeCompare(want[:], got[:]) == 1:
		return nil
	case given == "":
		return refusal(http.StatusForbidden, "this server needs an API key; send it as api_key or as a bearer token")
	}
	return refusal(http.StatusForbidden, "Invalid API key")
}

const contentPolicy = "default-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

// guardBrowsers keeps the web sites that a user visits from using a server that has no key, whether
// they call it across origins or point a name of their own at the loopback address.
func guardBrowsers(next http.Handler, o Options) (http.Handler, error) {
	open := o.APIKey != ""
	protection := http.NewCrossOriginProtection()
	var origins, hosts []string
	for _, origin := range o.Origins {
		if origin == "*" {
			open = true
			continue
		}
		origin = strings.ToLower(strings.TrimSuffix(origin, "/"))
		site, err := url.Parse(origin)
		if err == nil {
			err = protection.AddTrustedOrigin(origin)
		}
		if err != nil {
			return nil, fmt.Errorf("%q is not an origin; write it like https://example.org, or * for all", origin)
		}
		origins = append(origins, origin)
		hosts = append(hosts, site.Hostname())
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header, origin := w.Header(), r.Header.Get("Origin")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Content-Security-Policy", contentPolicy)
		header.Set("Vary", "Origin")
		trusted := open || slices.Contains(origins, origin)
		if origin != "" && trusted {
			header.Set("Access-Control-Allow-Origin", origin)
			header.Set("Access-Control-Allow-Headers", "Authorization, Content-Type")
		}
		const remedy = "start it with --allow-origin or an API key"
		switch {
		case !open && isRebound(r, hosts):
			fail(w, refusal(http.StatusForbidden, "this server answers as localhost, not %s; %s", r.Host, remedy))
		case !open && protection.Check(r) != nil:
			fail(w, refusal(http.StatusForbidden, "pages of other sites may not call this server; %s", remedy))
		case r.Method == http.MethodOptions:
			w.WriteHeader(http.StatusNoContent)
		default:
			next.ServeHTTP(w, r)
		}
	}), nil
}

// isRebound reports a request to a server on loopback under a name that anyone could have registered.
func isRebound(r *http.Request, allowed []string) bool {
	listening, _ := r.Context().Value(listenerKey{}).(*net.TCPAddr)
	host := strings.ToLower((&url.URL{Host: r.Host}).Hostname())
	local := host == "" || net.ParseIP(host) != nil || strings.HasSuffix("."+host, ".localhost")
	return listening != nil && listening.IP.IsLoopback() && !local && !slices.Contains(allowed, host)
}

// listenerKey finds the listener's address in the context of a request.
type listenerKey struct{}
