package bench

import (
	"fmt"
	"io"

	"github.com/tolk-mt/tolk/internal/engine"
)

func profile(_ io.Writer, device engine.Device, _ func() error) error {
	return fmt.Errorf("%s keeps no time by kernel; choose --device cuda", device.Name())
}
