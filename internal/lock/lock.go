// Package lock lets one process at a time use a folder or an item of the cache, on any file system.
//
// It takes the system's lock on a file. Where the file system has none, as Lustre mounted without
// them or NFS without its lock service, it holds a lease instead.
package lock

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"strings"
	"syscall"
	"time"

	"github.com/gofrs/flock"
)

// ErrHeld says that someone else holds a lock.
var ErrHeld = errors.New("another process holds the lock")

// pollEvery is the pause between two looks at a lock that is held.
const pollEvery = 20 * time.Millisecond

// Lock is a lock that is held.
type Lock struct{ release func() error }

// Close releases the lock. Further calls do nothing.
func (l *Lock) Close() error {
	return l.release()
}

// Try takes the lock of a file, which it makes if need be, or returns [ErrHeld]. On a file system
// without locks it may take half a minute to tell that the last holder was killed.
func Try(ctx context.Context, path string) (*Lock, error) {
	// NFSv4 locks only a file that is open for writing.
	file, err := trySystem(path, os.O_RDWR)
	if errors.Is(err, fs.ErrPermission) { // the file of another user
		file, err = trySystem(path, os.O_RDONLY)
	}
	if errors.Is(err, errors.ErrUnsupported) || errors.Is(err, syscall.ENOLCK) {
		return tryLease(ctx, path+leaseEnding)
	}
	if err != nil {
		return nil, err
	}
	return &Lock{release: file.Close}, nil
}

// Wait takes the lock of a file as soon as it is free.
func Wait(ctx context.Context, path string) (*Lock, error) {
	for {
		l, err := Try(ctx, path)
		if !errors.Is(err, ErrHeld) {
			return l, err
		}
		err = pause(ctx)
		if err != nil {
			return nil, err
		}
	}
}

// Owns reports whether name is the lock file of that name, or a file that locking it may put beside it.
func Owns(lockName, name string) bool {
	return name == lockName || strings.HasPrefix(name, lockName+leaseEnding)
}

// trySystem takes the system's lock. Tests replace it to stand for other file systems.
var trySystem = func(path string, access int) (*flock.Flock, error) {
	file := flock.New(path, flock.SetFlag(os.O_CREATE|access), flock.SetPermissions(0o666))
	taken, err := file.TryLock()
	if err == nil && !taken {
		return nil, ErrHeld
	}
	return file, err
}

func pause(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(pollEvery):
		return nil
	}
}
