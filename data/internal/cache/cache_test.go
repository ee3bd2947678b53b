package cache

import (
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

const content = "one\ntwo\n"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func whole(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, content) }

func cut(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Length", "1000")
	whole(w, r)
}

func stalled(w http.ResponseWriter, r *http.Request) {
	cut(w, r)
	w.(http.Flusher).Flush()
	<-r.Context().Done()
}

func hangUp(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

func busy(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) }

// serve gives the answers in turn, and then repeats the last.
func serve(t *testing.T, answers ...http.HandlerFunc) (*Cache, *url.URL, *atomic.Int64) {
	t.Helper()
	requests := new(atomic.Int64)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		answers[min(int(requests.Add(1)), len(answers))-1](w, r)
	}))
	t.Cleanup(server.Close)
	address, err := url.Parse(server.URL + "/train.en?key=secret")
	must(t, err)
	address.User = url.User("secret")
	return &Cache{dir: t.TempDir(), retryAfter: time.Millisecond, stallAfter: time.Minute}, address, requests
}

func download(t *testing.T, c *Cache, address *url.URL) string {
	t.Helper()
	file, sum, err := c.Download(t.Context(), address, "train.en", "")
	must(t, err)
	got, err := os.ReadFile(file)
	must(t, err)
	if string(got) != content || sum != Key(got) {
		t.Fatalf("got %q with hash %s", got, sum)
	}
	return file
}

func TestDownloadIsRetriedCachedAndRepaired(t *testing.T) {
	c, address, requests := serve(t, busy, cut, whole)
	download(t, c, address)
	address.User = url.User("another")
	file := download(t, c, address)
	if requests.Load() != 3 {
		t.Fatalf("%d requests, want 3", requests.Load())
	}
	must(t, os.WriteFile(file, []byte("damaged"), 0o666))
	download(t, c, address)
}

func TestDownloadResumes(t *testing.T) {
	var ranges []string
	// Each answer breaks off after one byte, so there are more of them than attempts.
	trickle := func(version, text string) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			ranges = append(ranges, r.Header.Get("Range"))
			answer := httptest.NewRecorder()
			answer.Header().Set("ETag", version)
			http.ServeContent(answer, r, "", time.Time{}, strings.NewReader(text))
			maps.Copy(w.Header(), answer.Header())
			w.WriteHeader(answer.Code)
			_, _ = w.Write(answer.Body.Bytes()[:1])
		}
	}
	c, address, _ := serve(t, trickle(`"old"`, "ONE\nTWO\n"), trickle(`"new"`, content))
	download(t, c, address)
	const want = " bytes=1- bytes=1- bytes=2- bytes=3- bytes=4- bytes=5- bytes=6- bytes=7-"
	if got := strings.Join(ranges, " "); got != want {
		t.Errorf("asked for %q", got)
	}
}

func TestStalledDownloadIsRetried(t *testing.T) {
	c, address, _ := serve(t, stalled, whole)
	c.stallAfter = 500 * time.Millisecond
	download(t, c, address)
}

func TestFailedDownloadLeavesNothing(t *testing.T) {
	for message, answer := range map[string]struct {
		handler  http.HandlerFunc
		requests int64
	}{
		"404":            {http.NotFound, 1},
		"sha256":         {whole, 1},
		"503":            {busy, downloadAttempts},
		"unexpected EOF": {cut, downloadAttempts},
		"EOF":            {hangUp, downloadAttempts},
	} {
		c, address, requests := serve(t, answer.handler)
		_, _, err := c.Download(t.Context(), address, "train.en", Key([]byte("other")))
		isWorded := err != nil && strings.Contains(err.Error(), message) && !strings.Contains(err.Error(), "secret")
		if !isWorded || requests.Load() != answer.requests {
			t.Errorf("want %q, got %v after %d requests", message, err, requests.Load())
		}
		left, err := filepath.Glob(filepath.Join(c.dir, "downloads", "*"))
		must(t, err)
		if len(left) != 1 || filepath.Ext(left[0]) != ".lock" {
			t.Errorf("%s left %v", message, left)
		}
	}
}

func TestRememberedHashFollowsTheFile(t *testing.T) {
	t.Setenv("TOLK_CACHE", t.TempDir())
	c, err := New("", nil)
	must(t, err)
	path := filepath.Join(t.TempDir(), "large")
	hash := func(start string, modified int64) string {
		must(t, os.WriteFile(path, []byte(start), 0o666))
		must(t, os.Truncate(path, rememberBytes))
		must(t, os.Chtimes(path, time.Time{}, time.Unix(modified, 0)))
		sum, err := c.Hash(t.Context(), path)
		must(t, err)
		return sum
	}
	first := hash("a", 1e9)
	if hash("b", 1e9) != first {
		t.Error("the file is read again although its size and time are the same")
	}
	if hash("b", 1e9+1) == first {
		t.Error("a newer file keeps the old hash")
	}
}
