//go:build gpu

package cuda

import (
	"errors"

	"github.com/tolk-mt/tolk/internal/engine/kernel"
)

// program is a list of kernels, cut at its loops. It becomes launches once a frame has given it its buckets.
type program struct {
	device *Device
	// segments has one more than loops: the kernels before each loop, and those after the last.
	segments []*segment
	loops    []*loop
}

// section is a part of a run, whose launches follow from its key.
type section interface {
	appendKey(key []byte, frame *kernel.Frame) []byte
	lower(l *lowering)
}

// Compile implements [kernel.Device].
func (d *Device) Compile(list []kernel.Kernel) (kernel.Program, error) {
	p := &program{device: d}
	if err := d.do(func() error { return p.compile(list) }); err != nil {
		p.Free()
		return nil, err
	}
	return p, nil
}

func (p *program) compile(list []kernel.Kernel) error {
	var straight []kernel.Kernel
	endSegment := func() error {
		s, err := p.device.newSegment(straight)
		p.segments = append(p.segments, s)
		return err
	}
	for _, k := range list {
		described, isLoop := k.(*kernel.Loop)
		if !isLoop {
			straight = append(straight, k)
			continue
		}
		compiled, err := p.device.newLoop(described)
		p.loops = append(p.loops, compiled)
		if err = errors.Join(err, endSegment()); err != nil {
			return err
		}
		straight = deferredGradients(described)
	}
	return endSegment()
}

// Free leaves it to the device's next call to report a fault.
func (p *program) Free() {
	d := p.device
	_ = d.do(func() error {
		err := errors.Join(d.flush(), d.stream.Synchronize(), d.dropGraphs(p))
		for _, each := range p.loops {
			err = errors.Join(err, each.free())
		}
		return err
	})
}

// Run implements [kernel.Device].
func (d *Device) Run(frame *kernel.Frame, programs ...kernel.Program) error {
	return d.do(func() error { return d.run(frame, programs) })
}

func (d *Device) run(frame *kernel.Frame, compiled []kernel.Program) error {
	programs := make([]*program, len(compiled))
	for i, p := range compiled {
		programs[i] = p.(*program)
	}
	if err := d.postFrame(frame, programs); err != nil {
		return err
	}
	groups, err := groupSections(frame, programs)
	if err != nil {
		return err
	}
	if d.Direct || d.profile != nil {
		return d.runDirectly(frame, groups)
	}
	return d.runGraphs(frame, programs, groups)
}

// groupSections returns the sections of each graph of a run. Each window of a loop is a graph of its own.
func groupSections(frame *kernel.Frame, programs []*program) ([][]section, error) {
	var groups [][]section
	open := []section{unpacking{}}
	for _, p := range programs {
		for i, s := range p.segments {
			if len(s.tasks) > 0 {
				open = append(open, s)
			}
			if i == len(p.loops) {
				break
			}
			if len(open) > 0 {
				groups, open = append(groups, open), nil
			}
			windows, err := p.loops[i].windows(frame)
			if err != nil {
				return nil, err
			}
			for _, w := range windows {
				groups = append(groups, []section{w})
			}
		}
	}
	if len(open) > 0 {
		groups = append(groups, open)
	}
	return groups, nil
}

// runDirectly starts the launches one after another, on the main stream.
func (d *Device) runDirectly(frame *kernel.Frame, groups [][]section) error {
	var all []launch
	for _, sections := range groups {
		launches, err := d.launchesFor(frame, sections)
		if err != nil {
			return err
		}
		all = append(all, launches...)
	}
	return d.send(func() error { return d.launchInOrder(all) })
}

// launchesFor lowers sections, and does all that their launches need beforehand.
func (d *Device) launchesFor(frame *kernel.Frame, sections []section) ([]launch, error) {
	l := d.lower(frame, sections...)
	if l.err != nil {
		return nil, l.err
	}
	moved, err := d.growScratch(l.scratchPeaks)
	if err != nil {
		return nil, err
	}
	if moved {
		l = d.lower(frame, sections...)
	}
	return l.launches, d.prepare(l.launches)
}
