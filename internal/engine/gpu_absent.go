//go:build !gpu

package engine

import "errors"

// ErrNoGPU is wrapped by the errors that mean that there is no GPU to use, as opposed to a faulty one.
var ErrNoGPU = errors.New("this build of tolk cannot use a GPU; " +
	"on Linux, run scripts/install-gpu in a clone of tolk to get one that can")

func countGPUs() int { return 0 }

func openGPU(int, Options) (Device, error) { return nil, ErrNoGPU }
