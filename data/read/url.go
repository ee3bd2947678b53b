package read

import (
	"context"
	"fmt"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"
)

var urlScheme = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9+.-]+://`)

// IsURL reports whether a root or path is a URL.
func IsURL(location string) bool { return urlScheme.MatchString(location) }

// RedactURL returns a URL without the user, password and query, which may hold credentials. Any
// other path is returned as it is.
func RedactURL(location string) string {
	scheme := urlScheme.FindString(location)
	if scheme == "" {
		return location
	}
	// The text is cut rather than printed anew, which would escape {lang}.
	rest := location[len(scheme):]
	authority := rest
	if _, err := url.Parse(location); err == nil { // else an unescaped password may hold anything
		authority = rest[:strings.IndexAny(rest+"/", "/?#")]
	}
	rest = rest[strings.LastIndex(authority, "@")+1:]
	return scheme + rest[:strings.IndexAny(rest+"?", "?#")]
}

// download fetches a URL, or a path under a root that is one, and checks it against its checksum.
func (l *Locator) download(ctx context.Context, path string) (LocalFile, error) {
	address, err := l.address(path)
	if err != nil {
		return LocalFile{}, err
	}
	name := RedactURL(address.String())
	want, listed := l.checksums[RedactURL(path)]
	if !listed && len(l.checksums) > 0 {
		l.progress.Printf("data.checksums does not list %s, so it is not checked", RedactURL(path))
	}
	local, sum, err := l.cache.Download(ctx, address, name, want)
	return LocalFile{Name: name, SHA256: sum, local: local}, err
}

func (l *Locator) address(path string) (*url.URL, error) {
	base := l.root
	if IsURL(path) {
		base = path
	}
	address, err := url.Parse(base)
	if err != nil { // the parser's message would quote the credentials
		return nil, fmt.Errorf("%s is not a valid URL; percent-encode any special characters in it", RedactURL(base))
	}
	if address.Scheme != "http" && address.Scheme != "https" {
		return nil, fmt.Errorf("%s: only http and https are supported; "+
			"copy the files to a folder and set data.root to it", RedactURL(base))
	}
	if IsURL(path) || path == "" {
		return address, nil
	}
	relative := url.URL{Path: filepath.ToSlash(path)}
	return address.JoinPath(relative.EscapedPath()), nil
}
