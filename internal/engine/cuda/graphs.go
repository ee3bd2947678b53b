//go:build gpu

package cuda

import (
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/tolk-mt/tolk/internal/engine/cuda/nvidia"
	"github.com/tolk-mt/tolk/internal/engine/kernel"
)

type graph struct {
	exec     nvidia.Handle
	programs []*program
	launches int
	lastRun  int
}

// graphCache bounds launches, not graphs, whose sizes differ a hundredfold.
type graphCache struct {
	byKey       map[string]*graph
	launches    int
	limit       int // on launches
	launchBytes int // of the card's memory
	runs        int
}

// newGraphCache takes at most an eighth of the available memory.
func newGraphCache(driverVersion int, available int64) graphCache {
	const mostLaunches, leanDriver = 200_000, 12040
	launchBytes := 4 << 10 // an allowance
	if driverVersion < leanDriver {
		launchBytes = 64 << 10 // what those drivers are known to take
	}
	limit := min(mostLaunches, int(available)/8/launchBytes)
	return graphCache{byKey: map[string]*graph{}, limit: limit, launchBytes: launchBytes}
}

// bytesToCome is the memory that the cache may yet take.
func (c *graphCache) bytesToCome() int64 { return int64(max(0, c.limit-c.launches) * c.launchBytes) }

// runGraphs launches a graph for each group of sections.
func (d *Device) runGraphs(frame *kernel.Frame, programs []*program, groups [][]section) error {
	d.graphs.runs++
	graphs := make([]*graph, len(groups))
	var key []byte
	for i, sections := range groups {
		key = key[:0]
		for _, s := range sections {
			key = s.appendKey(key, frame)
		}
		g := d.graphs.byKey[string(key)]
		if g == nil {
			var err error
			if g, err = d.newGraph(frame, sections); err != nil {
				return err
			}
			g.programs = programs
			d.graphs.byKey[string(key)] = g
			d.graphs.launches += g.launches
		}
		g.lastRun = d.graphs.runs
		graphs[i] = g
	}
	return d.send(func() error {
		for _, g := range graphs {
			if err := d.driver.Check(d.driver.LaunchGraph(g.exec, handleOf(d.stream))); err != nil {
				return err
			}
		}
		return nil
	})
}

func appendNumbers(key []byte, numbers ...int) []byte {
	for _, n := range numbers {
		key = binary.AppendUvarint(key, uint64(n))
	}
	return key
}

func (d *Device) newGraph(frame *kernel.Frame, sections []section) (*graph, error) {
	launches, err := d.launchesFor(frame, sections)
	if err != nil {
		return nil, err
	}
	g := &graph{}
	for _, l := range launches {
		g.launches += number(!l.isOrder())
	}
	if err := d.makeRoom(g.launches); err != nil {
		return nil, err
	}
	if g.exec, err = d.capture(launches); err != nil {
		return nil, fmt.Errorf("cannot capture a graph: %w", err)
	}
	return g, nil
}

func (d *Device) capture(launches []launch) (exec nvidia.Handle, err error) {
	undisturbed.Lock()
	defer undisturbed.Unlock()
	driver, stream := d.driver, handleOf(d.stream)
	if err := driver.Check(driver.BeginCapture(stream, nvidia.CaptureRelaxed)); err != nil {
		return 0, err
	}
	var captured nvidia.Handle
	err = errors.Join(d.launchOnBranches(launches), driver.Check(driver.EndCapture(stream, &captured)))
	if captured != 0 {
		defer driver.DestroyGraph(captured)
	}
	if err != nil {
		return 0, err
	}
	err = driver.Check(driver.Instantiate(&exec, captured, 0))
	return exec, err
}

// makeRoom drops the graphs that have gone unused longest, but none of the run that is being put together.
func (d *Device) makeRoom(launches int) error {
	cache := &d.graphs
	if cache.launches+launches <= cache.limit {
		return nil
	}
	byAge := func(a, b string) int { return cache.byKey[a].lastRun - cache.byKey[b].lastRun }
	for _, key := range slices.SortedFunc(maps.Keys(cache.byKey), byAge) {
		age := cache.runs - cache.byKey[key].lastRun
		if age == 0 || cache.launches+launches <= cache.limit {
			break
		}
		// Only the last few runs can be unfinished, and they should keep the card busy during the capture.
		if age <= parcels {
			if err := d.stream.Synchronize(); err != nil {
				return err
			}
		}
		if err := d.dropGraph(key); err != nil {
			return err
		}
	}
	return nil
}

// dropGraphs drops those of a program, or with nil all.
func (d *Device) dropGraphs(of *program) (err error) {
	for key, g := range d.graphs.byKey {
		if of == nil || slices.Contains(g.programs, of) {
			err = errors.Join(err, d.dropGraph(key))
		}
	}
	return err
}

func (d *Device) dropGraph(key string) error {
	g := d.graphs.byKey[key]
	delete(d.graphs.byKey, key)
	d.graphs.launches -= g.launches
	return d.driver.Check(d.driver.DestroyGraphExec(g.exec))
}
