package lock

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"sync"
	"time"
)

// A lease is a file that only one process can create. Its holder keeps rewriting it, so others tell
// a dead holder by the file's staying the same, and no two machines' clocks are compared.
const (
	leaseEnding  = ".lease"
	renewEvery   = 250 * time.Millisecond
	expiresAfter = 30 * time.Second
)

func tryLease(ctx context.Context, path string) (*Lock, error) {
	for {
		file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o666)
		if err == nil {
			return holdLease(file)
		}
		if !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
		err = outlast(ctx, path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
}

// holdLease renews a new lease until it is released.
func holdLease(file *os.File) (*Lock, error) {
	holder, renewals := rand.Text(), 0
	renew := func() error {
		renewals++
		_, err := file.WriteAt(fmt.Appendln(nil, holder, renewals), 0)
		return errors.Join(err, file.Sync())
	}
	err := renew()
	if err != nil {
		return nil, errors.Join(err, file.Close(), os.Remove(file.Name()))
	}
	stop := make(chan struct{})
	go func() {
		for {
			select {
			case <-stop:
				return
			case <-time.After(renewEvery):
				_ = renew() // the next may succeed in time
			}
		}
	}()
	release := func() error {
		stop <- struct{}{}
		err := file.Close()
		content, _ := os.ReadFile(file.Name())
		if !strings.HasPrefix(string(content), holder) { // it expired while this process was suspended
			return err
		}
		return errors.Join(err, os.Remove(file.Name()))
	}
	return &Lock{release: sync.OnceValue(release)}, nil
}

// outlast watches a lease. It returns ErrHeld when that is renewed, and removes it when it expires.
func outlast(ctx context.Context, path string) error {
	first, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	checkUnchanged := func() error {
		now, err := os.ReadFile(path)
		if err == nil && string(now) != string(first) {
			return ErrHeld
		}
		return err
	}
	for start := time.Now(); time.Since(start) < expiresAfter; {
		err := errors.Join(pause(ctx), checkUnchanged())
		if err != nil {
			return err
		}
	}
	// Of several that saw it expire, a second must not remove the new lease of the first.
	turn, err := tryLease(ctx, path+leaseEnding)
	if err != nil {
		return err
	}
	err = checkUnchanged()
	if err == nil {
		err = os.Remove(path)
	}
	return errors.Join(err, turn.Close())
}
