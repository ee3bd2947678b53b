//go:build gpu

package cuda

import (
	"fmt"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"
	"gorgonia.org/cu"

	"github.com/tolk-mt/tolk/internal/engine/cuda/nvidia"
)

// prepare does all that launches need but that has no place in a capture.
func (d *Device) prepare(launches []launch) error {
	var missing []functionKey
	for _, l := range launches {
		var err error
		_, loaded := d.functions[l.functionKey]
		switch {
		case l.isOrder():
			err = d.provideEvents(l.records)
		case l.product != nil:
			err = d.chooseAlgorithm(*l.product)
		case !loaded && !slices.Contains(missing, l.functionKey):
			missing = append(missing, l.functionKey)
		}
		if err != nil {
			return err
		}
	}
	return d.load(missing)
}

func (d *Device) provideEvents(count int) error {
	for len(d.events) < count {
		event := new(cu.Event)
		if err := d.ownEvent(event); err != nil {
			return err
		}
		d.events = append(d.events, event)
	}
	return nil
}

// chooseAlgorithm waits out the captures of other devices, during which cuBLASLt 13 may refuse to choose.
func (d *Device) chooseAlgorithm(p nvidia.Product) error {
	undisturbed.Lock()
	defer undisturbed.Unlock()
	return d.multiplier.Prepare(p)
}

// loaded holds the kernels of each card, under the lock undisturbed. They last as long as the process.
var loaded = map[loadedKey]cu.Function{}

type loadedKey struct {
	ordinal int
	functionKey
}

// load has the driver compile kernels, which it then keeps in a cache of its own. Each is a module
// by itself, so that a new machine compiles only those in use, and several at once.
func (d *Device) load(keys []functionKey) error {
	if len(keys) == 0 {
		return nil
	}
	undisturbed.Lock()
	defer undisturbed.Unlock()
	functions := make([]cu.Function, len(keys))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, key := range keys {
		var known bool
		if functions[i], known = loaded[loadedKey{d.Ordinal, key}]; known {
			continue
		}
		group.Go(func() error {
			return d.onThread(func() (err error) {
				functions[i], err = compile(key)
				return err
			})
		})
	}
	if err := group.Wait(); err != nil {
		return fmt.Errorf("%w; tolk doctor checks the GPU", err)
	}
	for i, key := range keys {
		loaded[loadedKey{d.Ordinal, key}], d.functions[key] = functions[i], functions[i]
	}
	return nil
}

func compile(key functionKey) (cu.Function, error) {
	ptx, err := key.module.Kernel(key.name)
	if err != nil {
		return cu.Function{}, err
	}
	module, err := cu.LoadData(ptx)
	if err != nil {
		return cu.Function{}, fmt.Errorf("the driver cannot load kernel %s of %s (%w)", key.name, key.module, err)
	}
	return module.Function(key.name)
}
