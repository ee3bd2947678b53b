//go:build gpu

package cuda

import (
	"errors"
	"slices"

	"github.com/tolk-mt/tolk/internal/engine/kernel"
)

// A loop runs as a graph for each window of steps, over the rows that the window's first step has. So
// its rows shrink as sentences end, and batches of any lengths share a few hundred small graphs.
const (
	windowSteps = 8
	windowGrain = 16 // rows
)

// loop is a compiled [kernel.Loop].
//
// Where a step's rows start changes from batch to batch. Row-wise kernels look that up, but a captured
// product cannot. So all other kernels work on a stage, which holds one step of each of their tensors.
type loop struct {
	signature
	device   *Device
	extent   kernel.Extent
	reverse  bool
	capacity int // rows of the extent

	stage  stageLayout
	stages map[int]pointer // by their rows
	// turn ends one step and begins the next. Waves are the rest of a step.
	turn  []rowLaunch
	waves []wave
	// padding zeroes the rows between the last step and the end of their bucket.
	padding []rowLaunch
	tables  []pointer
}

// wave is kernels that do not depend on each other, and the row-wise ones that can follow them.
type wave struct {
	kernels []kernel.Kernel
	then    []rowLaunch
}

func (d *Device) newLoop(k *kernel.Loop) (*loop, error) {
	lp := &loop{device: d, extent: k.Extent, reverse: k.Reverse, stages: map[int]pointer{}}
	for _, o := range kernel.Operands(k) {
		if o.Tensor().Extent == k.Extent {
			lp.capacity = o.Tensor().Rows
		}
	}
	b := d.newBody(k)
	lp.stage = b.stage

	var failures []error
	place := func(operations []rowOperation) []rowLaunch {
		launches, err := lp.newRowLaunches(operations)
		failures = append(failures, err)
		return launches
	}
	lp.turn, lp.padding = place(b.turn()), place(b.padding())
	for _, level := range b.levels {
		lp.waves = append(lp.waves, wave{level.kernels, place(b.operations(level.rowWise))})
	}
	err := errors.Join(failures...)
	if err == nil {
		lp.signature, err = d.sign(window{loop: lp, steps: 1, rows: windowGrain, stageRows: rowGrain})
	}
	return lp, err
}

func (lp *loop) free() (err error) {
	undisturbed.Lock()
	defer undisturbed.Unlock()
	for _, table := range lp.tables {
		err = errors.Join(err, free(table))
	}
	for _, stage := range lp.stages {
		err = errors.Join(err, free(stage))
	}
	lp.tables, lp.stages = nil, nil
	return err
}

// window is consecutive steps of a loop.
type window struct {
	*loop
	first, steps int
	rows         int // that its products cover
	stageRows    int
	final        bool // no window runs after it
}

// windows returns those of a frame, in the order in which they run.
func (lp *loop) windows(frame *kernel.Frame) ([]window, error) {
	steps := frame.Steps[lp.extent]
	if len(steps) == 0 {
		return nil, errors.New("a loop has no steps")
	}
	windows := windowsOf(steps)
	for i := range windows {
		windows[i].loop = lp
	}
	if lp.reverse {
		slices.Reverse(windows)
	}
	windows[len(windows)-1].final = true
	return windows, lp.provideStage(windows[0].stageRows)
}

func windowsOf(steps []int) (windows []window) {
	stageRows := kernel.Bucket(steps[0], rowGrain, 1)
	for first := 0; first < len(steps); first += windowSteps {
		count, rows := min(windowSteps, len(steps)-first), kernel.Bucket(steps[first], windowGrain, 8)
		windows = append(windows, window{first: first, steps: count, rows: rows, stageRows: stageRows})
	}
	return windows
}

func (lp *loop) provideStage(rows int) (err error) {
	if lp.stages[rows] == 0 {
		undisturbed.Lock()
		defer undisturbed.Unlock()
		lp.stages[rows], err = lp.device.allocate(rows * lp.stage.rowBytes)
	}
	return err
}

func (w window) appendKey(key []byte, frame *kernel.Frame) []byte {
	return appendNumbers(w.signature.appendKey(key, frame), w.first, w.steps, w.rows, w.stageRows, number(w.final))
}

func (w window) lower(l *lowering) {
	t, direction := w.first, 1
	if w.reverse {
		t, direction = w.first+w.steps-1, -1
	}
	for range w.steps {
		w.lowerRows(l, w.turn, t-direction, t)
		for _, each := range w.waves {
			l.step = &step{w, rows{l.stepAt(w.extent, t).plus(4), w.rows}}
			l.lowerWave(each.kernels)
			l.step = nil
			w.lowerRows(l, each.then, t, t)
		}
		t += direction
	}
	if w.final {
		w.lowerRows(l, w.turn, t-direction, t) // into an empty step
		w.lowerRows(l, w.padding, paddingStep, paddingStep)
	}
}

// lowerRows adds row-wise launches that work on the step that is left and the one that is entered.
func (w window) lowerRows(l *lowering, launches []rowLaunch, left, entered int) {
	steps, stage := l.stepAt(w.extent, 0), w.stages[w.stageRows]
	for _, r := range launches {
		over := blocks(ceilDiv(w.rows*r.across, r.module.Threads()), r.chains)
		l.callIn(r.module, "run_chains", over, r.table, steps, left, entered, stage, w.stageRows)
	}
}

// step is the one that the kernels being lowered work on.
type step struct {
	window
	live rows
}

func (s *step) at(t *kernel.Tensor) pointer {
	return s.stages[s.stageRows].plus(s.stage.offsets[addressOf(t)] * s.stageRows)
}

// lowerWave makes one launch of two products of a kind, as the directions of an encoder have.
func (l *lowering) lowerWave(list []kernel.Kernel) {
	for len(list) > 0 {
		if len(list) > 1 && l.multiplyBoth(list[0], list[1]) {
			list = list[2:]
			continue
		}
		l.lowerOne(list[0])
		list = list[1:]
	}
}
