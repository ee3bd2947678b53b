package translate

import (
	"reflect"
	"slices"
	"testing"

	"github.com/tolk-mt/tolk/model"
	"github.com/tolk-mt/tolk/model/modeltest"
)

func TestDecodersAreKeptBetweenCallsWithinLimits(t *testing.T) {
	m := modeltest.New(t, modeltest.Architectures["pre-norm"])
	translator, built := open(t, m, WithThreads(1)), 0
	p := translator.decoders
	p.build = func(c model.DecodingCapacity) (*decoder, error) {
		built++
		return translator.newDecoder(c)
	}
	want := nBest(t, translator, sentences[:1], 1, Options{Beam: 2})
	small := p.bytes
	for range 2 {
		for beam := 1; beam <= 3; beam++ {
			nBest(t, translator, slices.Repeat(sentences[:1], 20), 1, Options{Beam: beam})
		}
	}
	if got := nBest(t, translator, sentences[:1], 1, Options{Beam: 2}); !reflect.DeepEqual(got, want) {
		t.Errorf("a larger decoder gave %v, want %v", got, want)
	}
	if built != 4 || p.open != 3 || p.idle[2].plan.Bytes() < 4*small {
		t.Errorf("%d decoders were built and %d kept; want a small one, outgrown, and one for each beam", built, p.open)
	}
	for beam := 4; beam < 8; beam++ {
		nBest(t, translator, sentences[:1], 1, Options{Beam: beam})
	}
	if p.open != p.mostDecoders || len(p.idle) != p.open {
		t.Errorf("%d decoders are open and %d idle, want %d", p.open, len(p.idle), p.mostDecoders)
	}
	p.mostBytes = 1
	if nBest(t, translator, sentences[:1], 1, Options{Beam: 1}); p.open != 1 || p.bytes != p.idle[0].plan.Bytes() {
		t.Errorf("without room, %d decoders hold %d bytes", p.open, p.bytes)
	}
}
