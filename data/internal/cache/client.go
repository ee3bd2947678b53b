package cache

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strings"
)

const (
	defaultHub   = "https://huggingface.co"
	maxRedirects = 10
)

// hub is the Hugging Face hub that $HF_ENDPOINT names. As a transport it gives $HF_TOKEN to each
// request for that scheme, host and port, and so to none that a redirect leads elsewhere.
type hub struct {
	endpoint *url.URL
	token    string
}

func hubFromEnvironment() hub {
	endpoint, err := url.Parse(cmp.Or(strings.TrimSpace(os.Getenv("HF_ENDPOINT")), defaultHub))
	if err != nil {
		endpoint = &url.URL{} // which serves no address
	}
	return hub{endpoint, strings.TrimSpace(os.Getenv("HF_TOKEN"))}
}

func origin(address *url.URL) string {
	usualPort := map[string]string{"http": ":80", "https": ":443"}[address.Scheme]
	return address.Scheme + "://" + strings.TrimSuffix(strings.ToLower(address.Host), usualPort)
}

func (h hub) serves(address *url.URL) bool { return origin(address) == origin(h.endpoint) }

// mirrored moves an address of the default hub to this one, unless it may hold credentials for the default.
func (h hub) mirrored(address *url.URL) *url.URL {
	anonymous := address.User == nil && (address.RawQuery == "" || address.RawQuery == "download=true")
	if origin(address) != defaultHub || h.endpoint.Host == "" || !anonymous {
		return address
	}
	moved := h.endpoint.JoinPath(address.EscapedPath())
	moved.RawQuery = address.RawQuery
	return moved
}

// RoundTrip implements [http.RoundTripper].
func (h hub) RoundTrip(request *http.Request) (*http.Response, error) {
	if h.token != "" && h.serves(request.URL) && request.Header.Get("Authorization") == "" {
		request = request.Clone(request.Context())
		request.Header.Set("Authorization", "Bearer "+h.token)
	}
	return http.DefaultTransport.RoundTrip(request)
}

// remedy advises on an answer that is no file.
func (h hub) remedy(response *http.Response) string {
	denied := response.StatusCode == http.StatusUnauthorized || response.StatusCode == http.StatusForbidden
	switch {
	case !denied || !h.serves(response.Request.URL):
		return "check the address and any credentials"
	case h.token == "":
		return "for a gated or private data set, accept its terms and set HF_TOKEN"
	}
	return "check the address, and that the account of HF_TOKEN has accepted the data set's terms"
}

func (h hub) client() *http.Client { return &http.Client{Transport: h, CheckRedirect: followRedirect} }

// followRedirect keeps the last address, with its query, from the next server.
func followRedirect(request *http.Request, earlier []*http.Request) error {
	if len(earlier) >= maxRedirects {
		return fmt.Errorf("stopped after %d redirects", maxRedirects)
	}
	request.Header.Del("Referer")
	return nil
}

// quotedText is how the HTTP client repeats what a server sent, which may repeat the credentials.
var quotedText = regexp.MustCompile(`"(?:[^"\\]|\\.)*[?@=](?:[^"\\]|\\.)*"`)

// withoutURL removes addresses, and so their credentials, from an error of the HTTP client.
func withoutURL(err error) error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	return errors.New(quotedText.ReplaceAllString(err.Error(), `"..."`))
}
