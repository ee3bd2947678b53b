package neural

import (
	"slices"
	"sync"

	"github.com/tolk-mt/tolk/model"
)

// pool keeps decoders between batches, since making one takes longer than translating a sentence.
type pool struct {
	// build returns a decoder that is not loaded yet.
	build func(model.DecodingCapacity) (*decoder, error)
	// Idle decoders give way to a new one beyond these limits on all that are open.
	mostDecoders int
	mostBytes    int64

	mutex sync.Mutex
	idle  []*decoder // the last used is last
	open  int
	bytes int64
}

// take returns a decoder of at least the given capacity, for the caller to put back.
func (p *pool) take(need model.DecodingCapacity) (*decoder, error) {
	if d := p.reuse(need); d != nil {
		return d, nil
	}
	d, err := p.build(need)
	if err != nil {
		return nil, err
	}
	p.admit(d)
	if err := d.plan.Load(); err != nil {
		p.mutex.Lock()
		defer p.mutex.Unlock()
		p.drop(d)
		return nil, err
	}
	return d, nil
}

func (p *pool) reuse(need model.DecodingCapacity) *decoder {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for i, d := range slices.Backward(p.idle) {
		if d.capacity.Covers(need) {
			p.idle = slices.Delete(p.idle, i, i+1)
			return d
		}
	}
	return nil
}

// admit counts a new decoder in. It drops an idle one that it outgrows, and then those unused for longest.
func (p *pool) admit(d *decoder) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.open++
	p.bytes += d.plan.Bytes()
	if i := slices.IndexFunc(p.idle, func(old *decoder) bool { return d.capacity.Covers(old.capacity) }); i >= 0 {
		p.dropIdle(i)
	}
	for len(p.idle) > 0 && (p.open > p.mostDecoders || p.bytes > p.mostBytes) {
		p.dropIdle(0)
	}
}

func (p *pool) put(d *decoder) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.idle = append(p.idle, d)
}

func (p *pool) dropIdle(i int) {
	p.drop(p.idle[i])
	p.idle = slices.Delete(p.idle, i, i+1)
}

func (p *pool) drop(d *decoder) {
	p.open--
	p.bytes -= d.plan.Bytes()
	d.plan.Close()
}

// close is for when no decoder is in use.
func (p *pool) close() {
	for len(p.idle) > 0 {
		p.dropIdle(0)
	}
}
