// Package cache keeps downloads and other derived files in a folder that processes may share.
//
// Whoever writes an item holds its lock. Nothing in the folder is trusted before it is checked, so
// any of it may be damaged or deleted between runs.
package cache

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/tolk-mt/tolk/internal/atomicfile"
	"github.com/tolk-mt/tolk/internal/lock"
	"github.com/tolk-mt/tolk/internal/progress"
)

// Cache is a cache folder.
type Cache struct {
	dir      string
	progress *progress.Reporter
	// retryAfter is the first pause between attempts at a download; it doubles.
	retryAfter time.Duration
	// stallAfter is how long a server may stay silent.
	stallAfter time.Duration
}

// New returns the cache in dir, which defaults to $TOLK_CACHE or else the user's cache folder.
func New(dir string, reporter *progress.Reporter) (*Cache, error) {
	if dir == "" {
		dir = os.Getenv("TOLK_CACHE")
	}
	if dir == "" {
		user, err := os.UserCacheDir()
		if err != nil {
			return nil, Unwritable(err)
		}
		dir = filepath.Join(user, "tolk")
	}
	return &Cache{dir: dir, progress: reporter, retryAfter: 500 * time.Millisecond, stallAfter: time.Minute}, nil
}

// Unwritable adds the remedy to a failure to write in the cache.
func Unwritable(err error) error {
	return fmt.Errorf("cannot write to the cache: %w; set TOLK_CACHE to a writable folder with free space", err)
}

// Key returns the SHA-256 of content in hexadecimal.
func Key(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:])
}

// With calls use with the path of an item, which may not exist yet, while holding its lock.
func (c *Cache) With(ctx context.Context, kind, key string, use func(path string) error) error {
	path := filepath.Join(c.dir, kind, key)
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return Unwritable(err)
	}
	held, err := lock.Try(ctx, path+".lock")
	if errors.Is(err, lock.ErrHeld) {
		c.progress.Printf("waiting for another process that is using %s", path)
		held, err = lock.Wait(ctx, path+".lock")
	}
	if err != nil {
		return cmp.Or(ctx.Err(), Unwritable(err))
	}
	return errors.Join(use(path), held.Close())
}

// Folder returns a folder that holds the given files, writing those that are absent or damaged.
func (c *Cache) Folder(ctx context.Context, name string, files map[string][]byte) (dir string, err error) {
	// Maps print in key order.
	key := name + "-" + Key(fmt.Appendf(nil, "%s", files))[:16]
	err = c.With(ctx, "builtin", key, func(path string) error {
		dir = path
		if err := os.MkdirAll(dir, 0o777); err != nil {
			return Unwritable(err)
		}
		for file, content := range files {
			file = filepath.Join(dir, file)
			if found, err := os.ReadFile(file); err == nil && bytes.Equal(found, content) {
				continue
			}
			if err := atomicfile.WriteBytes(file, content); err != nil {
				return Unwritable(err)
			}
		}
		return nil
	})
	return dir, err
}

const (
	// rememberBytes is the size from which a file's hash is remembered, not computed on every run.
	rememberBytes = 64 << 20
	// settled is how old a file must be for a further write to be sure to change its time.
	settled = 3 * time.Second
)

// Hash returns a file's SHA-256 in hexadecimal. That of a large file is remembered for as long as
// its path, size and modification time stay the same.
func (c *Cache) Hash(ctx context.Context, path string) (sum string, err error) {
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	if !info.Mode().IsRegular() {
		return "", fmt.Errorf("%s is not a regular file", path)
	}
	if info.Size() < rememberBytes || time.Since(info.ModTime()) < settled {
		return hashFile(path)
	}
	absolute, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	key := Key(fmt.Appendln(nil, absolute, info.Size(), info.ModTime().UnixNano()))
	err = c.With(ctx, "hashes", key, func(note string) error {
		sum = readSum(note)
		if sum != "" {
			return nil
		}
		sum, err = hashFile(path)
		if err != nil {
			return err
		}
		return writeSum(note, sum)
	})
	return sum, err
}

func hashFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return hex.EncodeToString(hash.Sum(nil)), errors.Join(err, file.Close())
}

// writeSum stores a hash followed by its own hash, by which readSum tells damage.
func writeSum(path, sum string) error {
	if err := os.WriteFile(path, []byte(sum+" "+Key([]byte(sum))), 0o666); err != nil {
		return Unwritable(err)
	}
	return nil
}

// readSum returns what writeSum stored, or "".
func readSum(path string) string {
	content, _ := os.ReadFile(path)
	if sum, check, _ := bytes.Cut(content, []byte(" ")); Key(sum) == string(check) {
		return string(sum)
	}
	return ""
}
