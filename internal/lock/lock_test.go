package lock

import (
	"errors"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gofrs/flock"
)

// fileSystems gives the error of each for locking a file that is open in some way.
var fileSystems = map[string]map[int]error{
	"local":                  {},
	"NFSv4":                  {os.O_RDONLY: syscall.EBADF},
	"Lustre without locks":   {os.O_RDONLY: syscall.ENOSYS, os.O_RDWR: syscall.ENOSYS},
	"NFS without its daemon": {os.O_RDONLY: syscall.ENOLCK, os.O_RDWR: syscall.ENOLCK},
	"another user's file":    {os.O_RDWR: syscall.EACCES},
}

func lockFileOn(t *testing.T, fileSystem string) string {
	t.Helper()
	system := trySystem
	t.Cleanup(func() { trySystem = system })
	trySystem = func(path string, access int) (*flock.Flock, error) {
		err := fileSystems[fileSystem][access]
		if err != nil {
			return nil, err
		}
		return system(path, access)
	}
	return filepath.Join(t.TempDir(), ".lock")
}

// takeTurns has several wait for a lock at once, and fails if two ever hold it.
func takeTurns(t *testing.T, path string) {
	t.Helper()
	var holders atomic.Int32
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			l, err := Wait(t.Context(), path)
			if err != nil {
				t.Error(err)
				return
			}
			if holders.Add(1) > 1 {
				t.Error("two hold the lock")
			}
			time.Sleep(time.Second)
			holders.Add(-1)
			err = l.Close()
			if err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
}

func TestOneHoldsALockOnAnyFileSystem(t *testing.T) {
	for name := range fileSystems {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				path := lockFileOn(t, name)
				first, err := Try(t.Context(), path)
				if err != nil {
					t.Fatal(err)
				}
				_, err = Try(t.Context(), path)
				if !errors.Is(err, ErrHeld) {
					t.Errorf("the second got %v", err)
				}
				entries, _ := os.ReadDir(filepath.Dir(path))
				for _, entry := range entries {
					if !Owns(".lock", entry.Name()) {
						t.Errorf("%s is not known as the lock's", entry.Name())
					}
				}
				err = errors.Join(first.Close(), first.Close())
				if err != nil {
					t.Fatal(err)
				}
				takeTurns(t, path)
			})
		})
	}
}

func TestTheLeaseOfAKilledProcessExpires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := lockFileOn(t, "Lustre without locks")
		err := os.WriteFile(path+leaseEnding, []byte("KILLED 7\n"), 0o666)
		if err != nil {
			t.Fatal(err)
		}
		takeTurns(t, path)
		left, _ := filepath.Glob(path + "*")
		if len(left) > 0 {
			t.Errorf("left behind: %v", left)
		}
	})
}
