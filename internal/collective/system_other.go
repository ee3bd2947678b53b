//go:build !linux || !(amd64 || arm64) || static

package collective

import (
	"errors"
	"os"
	"syscall"
	"time"
)

// StopSignal has no use of its own in a build without ranks.
var StopSignal os.Signal = syscall.SIGTERM

func load() (*library, error) {
	return nil, errors.New("this build of tolk cannot run as several ranks; " +
		"that takes one for Linux on x86-64 or ARM64, without the tag static")
}

func pause(time.Duration) {}

func cores() string { return "" }

func apart() *syscall.SysProcAttr { return nil }
