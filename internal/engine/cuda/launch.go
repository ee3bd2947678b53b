//go:build gpu

package cuda

import (
	"fmt"
	"math"

	"github.com/tolk-mt/tolk/internal/engine/cuda/kernels"
	"github.com/tolk-mt/tolk/internal/engine/cuda/nvidia"
)

// launch is one of our kernels, or a product, or else an order between branches.
type launch struct {
	functionKey
	grid    grid
	args    []uint64 // cu reads eight bytes of each, and the kernel the low ones that it needs
	product *nvidia.Product

	branch int
	// records and awaits are the number of an event, counted from 1.
	records, awaits int
}

func (l launch) isOrder() bool { return l.records > 0 || l.awaits > 0 }

type functionKey struct {
	module kernels.Module
	name   string
}

type grid struct{ x, y int }

// Arguments of these two types decide whether a kernel can work in wide lanes.
type (
	// vectors is memory that a kernel takes a Vec at a time.
	vectors pointer
	// columns is a number of elements that a kernel divides into Vecs.
	columns int
)

// spread gives the grid of a launch, once its module is known.
type spread func(m kernels.Module) grid

func blocks(x, y int) spread { return func(kernels.Module) grid { return grid{x, y} } }

// warps spreads a kernel that gives a warp to each of count tasks.
func warps(count int) spread {
	return func(m kernels.Module) grid { return grid{ceilDiv(32*count, m.Threads()), 1} }
}

// strided spreads a kernel whose blocks stride over y arrays, with about enough of them to fill the card.
func (l *lowering) strided(elements, y int) spread {
	return func(m kernels.Module) grid {
		return grid{min(ceilDiv(elements, m.Lanes*m.Threads()), ceilDiv(l.fullCard(), y)), y}
	}
}

// fullCard is the number of blocks that the card can hold at once.
func (d *Device) fullCard() int { return 8 * d.processors }

// general returns the widest module that can take the arguments.
func (d *Device) general(args ...any) kernels.Module {
	m := kernels.Module{Precision: d.precision, Lanes: kernels.WideLanes}
	for _, arg := range args {
		switch arg := arg.(type) {
		case vectors:
			if arg%16 != 0 {
				m.Lanes = 1
			}
		case columns:
			if arg%kernels.WideLanes != 0 {
				m.Lanes = 1
			}
		case []any:
			m.Lanes = min(m.Lanes, d.general(arg...).Lanes)
		}
	}
	return m
}

// call adds a launch of a general kernel. A list among the arguments stands for its elements.
func (l *lowering) call(name string, over spread, args ...any) {
	l.callIn(l.general(args...), name, over, args...)
}

func (l *lowering) callIn(m kernels.Module, name string, over spread, args ...any) {
	l.add(launch{functionKey: functionKey{m, name}, grid: over(m), args: appendWords(nil, args)})
}

func (l *lowering) add(next launch) {
	next.branch = l.branch
	l.launches = append(l.launches, next)
}

// record returns an event that marks the end of the branch's launches so far.
func (l *lowering) record() int {
	l.recorded++
	l.add(launch{records: l.recorded})
	return l.recorded
}

func (l *lowering) await(event int) { l.add(launch{awaits: event}) }

// each adds a launch with a thread for each Vec of some rows, which it passes as the first arguments.
func (l *lowering) each(name string, r rows, cols int, args ...any) {
	over := func(m kernels.Module) grid { return grid{ceilDiv(r.padded*cols, m.Lanes*m.Threads()), 1} }
	l.call(name, over, r, columns(cols), args)
}

func appendWords(words []uint64, args []any) []uint64 {
	for _, arg := range args {
		var word uint64
		switch arg := arg.(type) {
		case []any:
			words = appendWords(words, arg)
			continue
		case rows:
			words, word = append(words, uint64(arg.count)), uint64(arg.padded)
		case pointer:
			word = uint64(arg)
		case vectors:
			word = uint64(arg)
		case columns:
			word = uint64(arg)
		case int:
			word = uint64(arg)
		case uint32:
			word = uint64(arg)
		case float32:
			word = uint64(math.Float32bits(arg))
		case bool:
			word = uint64(number(arg))
		default:
			panic(fmt.Sprintf("a kernel cannot take a %T", arg))
		}
		words = append(words, word)
	}
	return words
}
