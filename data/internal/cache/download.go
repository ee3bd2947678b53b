package cache

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path"
	"strings"
	"time"

	"github.com/hashicorp/go-retryablehttp"

	"github.com/tolk-mt/tolk/data/internal/unpack"
)

const (
	downloadAttempts = 4
	// longestPause is the most that a server may ask to be left alone for.
	longestPause = 15 * time.Minute
	// rateLimitFactor lengthens the pauses after too many requests, if the server names none.
	rateLimitFactor = 20
)

// transient is a failure that another attempt may not meet.
type transient struct{ error }

// Download returns the path and SHA-256 of a local copy of address. Messages call it by name, which
// should hold no credentials. If want is not empty, it is the SHA-256 that the file must have.
func (c *Cache) Download(ctx context.Context, address *url.URL, name, want string) (file, sum string, err error) {
	key := want
	if key == "" {
		anonymous := *address
		anonymous.User = nil
		key = Key([]byte(anonymous.String())) // the query may select the file
	}
	err = c.With(ctx, "downloads", key, func(path string) error {
		file = path
		sum, err = c.Hash(ctx, file)
		whole := err == nil && sum == readSum(file+".sha256")
		if whole && checkContent(file, "", sum, want) == nil {
			return nil
		}
		if whole { // but no corpus; should it stay, it is refused again
			_ = os.Remove(file)
			_ = os.Remove(file + ".sha256")
		}
		sum, err = c.download(ctx, address, name, want, file)
		return err
	})
	if err != nil {
		return "", "", fmt.Errorf("downloading %s: %w", name, err)
	}
	return file, sum, nil
}

// download gives the file its name only once it is complete and checked.
func (c *Cache) download(ctx context.Context, address *url.URL, name, want, file string) (sum string, err error) {
	partial := file + ".part"
	defer func() {
		if removal := os.Remove(partial); !errors.Is(removal, fs.ErrNotExist) {
			err = errors.Join(err, removal)
		}
	}()
	c.progress.Printf("downloading %s", name)
	out, err := os.Create(partial)
	if err != nil {
		return "", Unwritable(err)
	}
	t := &transfer{hub: hubFromEnvironment(), out: out}
	t.address = t.hub.mirrored(address)
	if err := errors.Join(c.getWithRetries(ctx, t, name), out.Close()); err != nil {
		return "", err
	}
	sum, err = hashFile(partial)
	if err != nil {
		return "", err
	}
	if err := checkContent(partial, t.answer.Header.Get("Content-Type"), sum, want); err != nil {
		return "", err
	}
	if err := writeSum(file+".sha256", sum); err != nil {
		return "", err
	}
	return sum, os.Rename(partial, file)
}

// checkContent refuses a file with the wrong checksum, and a web page, an error message or a pointer
// that no checksum vouches for.
func checkContent(file, contentType, sum, want string) error {
	if sum == want {
		return nil
	}
	err := unpack.CheckAnswer(file, contentType)
	if errors.Is(err, unpack.ErrWebPage) && want == "" {
		return fmt.Errorf("%w. If it is the corpus, list it in data.checksums with the sha256 %s", err, sum)
	}
	if err != nil || want == "" {
		return err
	}
	return fmt.Errorf("its sha256 checksum is %s, not %s; if the file has changed on purpose, update data.checksums",
		sum, want)
}

// transfer is a download in progress, which outlasts its attempts.
type transfer struct {
	address *url.URL
	hub     hub
	// answer is the last one, without its body, or nil.
	answer *http.Response
	out    *os.File
	done   int64
	// size and version are what the server said of the whole file: -1 and "" if nothing.
	size    int64
	version string
}

// getWithRetries counts only the attempts that get no further than an earlier one.
func (c *Cache) getWithRetries(ctx context.Context, t *transfer, name string) error {
	for attempt, furthest := 1, int64(0); ; attempt++ {
		resumed, err := c.get(ctx, t)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if _, again := errors.AsType[transient](err); !again {
			return err
		}
		if resumed && t.done > furthest {
			attempt = 1
		}
		furthest = max(furthest, t.done)
		if attempt == downloadAttempts {
			return fmt.Errorf("%w (%d attempts); check the connection, "+
				"or fetch the files yourself and set data.root to their folder", err, attempt)
		}
		pause := c.pauseAfter(attempt, t.answer)
		if pause > longestPause {
			return fmt.Errorf("%w, and asks for a pause of %s; try again then", err, pause.Round(time.Second))
		}
		c.progress.Printf("%s: %v; trying again in %s", name, err, pause.Round(100*time.Millisecond))
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
	}
}

// pauseAfter doubles with each attempt, unless the answer has Retry-After.
func (c *Cache) pauseAfter(attempt int, answer *http.Response) time.Duration {
	first := c.retryAfter
	if answer != nil && answer.StatusCode == http.StatusTooManyRequests {
		first *= rateLimitFactor
	}
	return retryablehttp.DefaultBackoff(first, longestPause, attempt-1, answer)
}

// get makes one attempt, and reports whether the server went on where the last one ended.
func (c *Cache) get(ctx context.Context, t *transfer) (resumed bool, err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stall := time.AfterFunc(c.stallAfter, func() { cancel(fmt.Errorf("no data for %s", c.stallAfter)) })
	defer stall.Stop()

	request, err := http.NewRequestWithContext(ctx, http.MethodGet, t.address.String(), nil)
	if err != nil {
		return false, withoutURL(err)
	}
	// Otherwise the client would unpack a .gz file that its server labels as an encoding.
	request.Header.Set("Accept-Encoding", "identity")
	if t.done > 0 && t.done < t.size {
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-", t.done))
		if t.version != "" {
			request.Header.Set("If-Range", t.version)
		}
	}
	response, err := t.hub.client().Do(request)
	t.answer = response
	if err != nil {
		return false, transient{withoutURL(err)}
	}
	defer func() { _ = response.Body.Close() }()
	resumed, err = t.accept(response)
	if err != nil {
		return false, err
	}

	bar := c.progress.Start(path.Base(t.address.Path), t.size)
	defer bar.Finish()
	for {
		n, err := io.CopyN(io.NewOffsetWriter(t.out, t.done), response.Body, 16<<10)
		t.done += n
		_, local := errors.AsType[*fs.PathError](err)
		switch {
		case errors.Is(err, io.EOF) && t.done < t.size:
			return resumed, transient{io.ErrUnexpectedEOF}
		case errors.Is(err, io.EOF):
			return resumed, nil
		case local:
			return resumed, Unwritable(err)
		case err != nil:
			return resumed, transient{err}
		}
		stall.Reset(c.stallAfter)
		bar.Set(t.done, fmt.Sprintf("%.1f MB", float64(t.done)/1e6))
	}
}

// accept judges an answer, and starts the file anew unless it is the rest of the same one.
func (t *transfer) accept(response *http.Response) (resumed bool, err error) {
	version := response.Header.Get("ETag")
	if version == "" || strings.HasPrefix(version, "W/") { // If-Range takes no weak tag
		version = response.Header.Get("Last-Modified")
	}
	switch code := response.StatusCode; {
	case code >= http.StatusInternalServerError, code == http.StatusTooManyRequests, code == http.StatusRequestTimeout:
		return false, transient{fmt.Errorf("the server answered %s", response.Status)}
	case code == http.StatusPartialContent, code == http.StatusRequestedRangeNotSatisfiable:
		var first, last, size int64
		_, err := fmt.Sscanf(response.Header.Get("Content-Range"), "bytes %d-%d/%d", &first, &last, &size)
		isSameFile := size == t.size && (version == "" || version == t.version)
		if err == nil && first == t.done && isSameFile {
			return true, nil
		}
		t.done = 0
		return false, transient{errors.New("the server did not send the rest of the same file")}
	case code != http.StatusOK:
		return false, fmt.Errorf("the server answered %s; %s", response.Status, t.hub.remedy(response))
	}
	t.done, t.size, t.version = 0, response.ContentLength, version
	return false, t.out.Truncate(0)
}
