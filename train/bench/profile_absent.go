//go:build !gpu

package bench

import (
	"io"

	"github.com/tolk-mt/tolk/internal/engine"
)

func profile(io.Writer, engine.Device, func() error) error { return errNoProfile }
