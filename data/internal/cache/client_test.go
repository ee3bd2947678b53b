package cache

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tolk-mt/tolk/internal/progress"
)

func send(text string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, text) }
}

func redirect(to string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Location", to)
		w.WriteHeader(http.StatusFound)
	}
}

func failure(t *testing.T, c *Cache, address *url.URL, want, part string) {
	t.Helper()
	_, _, err := c.Download(t.Context(), address, "train.en", want)
	if err == nil || !strings.Contains(err.Error(), part) || strings.Contains(err.Error(), "secret") {
		t.Errorf("want an error with %q and no secret, got %v", part, err)
	}
}

func TestWebPagesAndPointersAreRefusedAndNotKept(t *testing.T) {
	for text, what := range map[string]string{
		"<!DOCTYPE html>\n<html><body>Sign in</body></html>\n":                 "web page",
		"\ufeff\n<!-- proxy -->\n<HTML lang=en>\n":                             "web page",
		"version https://git-lfs.github.com/spec/v1\noid sha256:4d\nsize 12\n": "Git LFS pointer",

		"<h1>Not Found</h1>\n<p>The file is gone.</p>\n":                      "web page",
		"<script>location='/login'</script>\n<noscript>Sign in</noscript>\n":  "web page",
		"<?xml version=\"1.0\"?>\n<Error><Code>AccessDenied</Code></Error>\n": "error AccessDenied",
		"<Error>\n <Code>NoSuchKey</Code><Key>secret</Key></Error>":           "error NoSuchKey",
		`{"error":"Access denied"}`:                                           "error message in JSON",
		"{\n \"message\": \"secret is no token\",\n \"status\": 401\n}\n":     "error message in JSON",
		"/annex/objects/SHA256E-s123--abc.en\n":                               "git-annex pointer",
		"../../.git/annex/objects/Xk/9f/MD5E-s12--4d.de/MD5E-s12--4d.de":      "git-annex pointer",
	} {
		c, address, _ := serve(t, send(text))
		failure(t, c, address, Key([]byte(content)), what)

		anonymous := *address
		anonymous.User = nil
		stored := filepath.Join(c.dir, "downloads", Key([]byte(anonymous.String())))
		must(t, os.WriteFile(stored, []byte(text), 0o666)) // as an earlier release kept it
		must(t, writeSum(stored+".sha256", Key([]byte(text))))
		failure(t, c, address, "", what)
		left, _ := filepath.Glob(stored + "*")
		if len(left) != 1 || filepath.Ext(left[0]) != ".lock" {
			t.Errorf("%q left %v", text, left)
		}
	}
}

func TestMarkupIsAPageIfItsServerSaysSo(t *testing.T) {
	for _, answer := range []struct {
		kind, text string
		isPage     bool
	}{
		{"text/html", "<h2>Oops</h2>\n<p>The file is gone.</p>\n", true},
		{"text/HTML; charset=utf-8", "\n<div class=login>Sign in</div>\n", true},
		{"text/plain", "<p>Markup is text.</p>\n<html> is a tag.\n", false},
		{"text/html", "A dog runs.\n", false},
		{"text/html", "<?xml version=\"1.0\"?>\n<!DOCTYPE tmx SYSTEM \"tmx14.dtd\">\n<tmx>", false},
		{"text/html", "<refset setid=\"news\">\n", false},
		{"application/json", `{"en": "A dog", "de": "Ein Hund"}`, false},
		{"application/json", strings.Repeat(`{"message": "Open", "de": "Öffnen"}`+"\n", 2), false},
	} {
		c, address, _ := serve(t, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", answer.kind)
			send(answer.text)(w, r)
		})
		want := ""
		if answer.isPage {
			want = Key([]byte(answer.text))
			failure(t, c, address, "", "data.checksums with the sha256 "+want)
		}
		_, _, err := c.Download(t.Context(), address, "train.en", want)
		must(t, err)
	}
}

// elsewhere is a server that fails the test if a secret reaches it.
func elsewhere(t *testing.T) *url.URL {
	t.Helper()
	_, address, _ := serve(t, func(w http.ResponseWriter, r *http.Request) {
		seen := fmt.Sprint(r.URL, r.Header)
		if strings.Contains(seen, "secret") || r.Header.Get("Authorization") != "" {
			t.Errorf("another server got %s", seen)
		}
		whole(w, r)
	})
	address.User, address.RawQuery = nil, ""
	return address
}

func TestARedirectCarriesNoCredentials(t *testing.T) {
	c, address, _ := serve(t, redirect(elsewhere(t).String()))
	download(t, c, address)
	c, address, _ = serve(t, redirect("/signed?signature=secret"), redirect(elsewhere(t).String()))
	download(t, c, address)
	c, address, _ = serve(t, redirect("/%zz?key=secret"))
	failure(t, c, address, "", "Location")
}

func TestTheTokenGoesToTheHubAlone(t *testing.T) {
	storage := elsewhere(t)
	c, address, _ := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Header.Get("Authorization") != "Bearer hf_secret":
			w.WriteHeader(http.StatusUnauthorized)
		case r.URL.Path == "/train.en":
			redirect("/renamed")(w, r)
		default:
			redirect(storage.String())(w, r)
		}
	})
	address.User = nil
	t.Setenv("HF_ENDPOINT", "http://"+address.Host+"/")
	t.Setenv("HF_TOKEN", "")
	failure(t, c, address, "", "set HF_TOKEN")
	t.Setenv("HF_TOKEN", "hf_secret\r\n")
	download(t, c, address)
	download(t, c, storage)
}

func TestAnEndpointStandsInForTheDefaultHub(t *testing.T) {
	t.Setenv("HF_ENDPOINT", "https://mirror.example/hub")
	for given, want := range map[string]string{
		defaultHub + "/datasets/a/b%20c?download=true": "https://mirror.example/hub/datasets/a/b%20c?download=true",
		defaultHub + "/a?token=secret":                 defaultHub + "/a?token=secret",
		defaultHub + ".example/a":                      defaultHub + ".example/a",
	} {
		address, err := url.Parse(given)
		must(t, err)
		got := hubFromEnvironment().mirrored(address)
		if got.String() != want {
			t.Errorf("%s became %s", given, got)
		}
	}
}

func TestRetryAfterIsHeeded(t *testing.T) {
	later := func(code int, when string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", when)
			w.WriteHeader(code)
		}
	}
	var messages strings.Builder
	c, address, _ := serve(t, later(http.StatusTooManyRequests, "1"), whole)
	c.progress = progress.New(&messages)
	download(t, c, address)
	if !strings.Contains(messages.String(), "trying again in 1s") {
		t.Errorf("got %q", &messages)
	}
	tomorrow := time.Now().Add(24 * time.Hour).UTC().Format(http.TimeFormat)
	c, address, _ = serve(t, later(http.StatusServiceUnavailable, tomorrow), whole)
	failure(t, c, address, "", "asks for a pause of 2")
}
