package bench

import (
	"context"
	"errors"

	"github.com/tolk-mt/tolk/internal/engine"
)

// TrainOn is [Train] on a device that it opens and closes.
func TrainOn(ctx context.Context, chosen engine.Options, o Options) (Result, error) {
	device, err := engine.Open(chosen)
	if err != nil {
		return Result{}, err
	}
	result, err := Train(ctx, device, o)
	return result, errors.Join(err, device.Close())
}

// VerifyOn is [Verify] on a device that it opens and closes, against the CPU in float32.
func VerifyOn(ctx context.Context, chosen engine.Options, o Options) (Agreement, error) {
	device, err := engine.Open(chosen)
	if err != nil {
		return Agreement{}, err
	}
	reference, err := engine.Open(engine.Options{Device: "cpu", Precision: "float32", Threads: chosen.Threads})
	if err != nil {
		return Agreement{}, errors.Join(err, device.Close())
	}
	agreement, err := Verify(ctx, device, reference, o)
	return agreement, errors.Join(err, reference.Close(), device.Close())
}
