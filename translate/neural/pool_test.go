package neural

import (
	"reflect"
	"testing"

	"github.com/tolk-mt/tolk/model"
	"github.com/tolk-mt/tolk/model/modeltest"
)

func TestDecodersAreKeptBetweenCallsWithinLimits(t *testing.T) {
	m := modeltest.New(t, modeltest.Architectures["pre-norm"])
	s, built := open(t, m), 0
	p := s.decoders
	p.build = func(c model.DecodingCapacity) (*decoder, error) {
		built++
		return s.newDecoder(c)
	}
	want := search(t, s, "dog", 1, 1, 2)
	small := p.bytes
	for range 2 {
		for beam := 1; beam <= 3; beam++ {
			search(t, s, "dog", 20, 1, beam)
		}
	}
	if got := search(t, s, "dog", 1, 1, 2); !reflect.DeepEqual(got, want) {
		t.Errorf("a larger decoder gave %v, want %v", got, want)
	}
	if built != 4 || p.open != 3 || p.idle[2].plan.Bytes() < 4*small {
		t.Errorf("%d decoders were built and %d kept; want a small one, outgrown, and one for each beam", built, p.open)
	}
	for beam := 4; beam < 8; beam++ {
		search(t, s, "dog", 1, 1, beam)
	}
	if p.open != p.mostDecoders || len(p.idle) != p.open {
		t.Errorf("%d decoders are open and %d idle, want %d", p.open, len(p.idle), p.mostDecoders)
	}
	p.mostBytes = 1
	search(t, s, "dog", 1, 1, 1)
	if p.open != 1 || p.bytes != p.idle[0].plan.Bytes() {
		t.Errorf("without room, %d decoders hold %d bytes", p.open, p.bytes)
	}
}
