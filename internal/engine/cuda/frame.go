//go:build gpu

package cuda

import (
	"fmt"

	"github.com/tolk-mt/tolk/internal/engine/cuda/kernels"
	"github.com/tolk-mt/tolk/internal/engine/kernel"
)

// On the device a frame is the count of each extent, and then for each extent the first row and the
// count of each step of a loop. An empty step lies on either side of them.
const (
	maxExtents = 32
	maxSteps   = 1 << 14
	// paddingStep is the rows from the end of the last step to the end of their bucket.
	paddingStep = -2
	stepBytes   = 8
	stepsBytes  = (maxSteps + 4) * stepBytes // a turn into the empty step looks one further
	frameBytes  = maxExtents * (4 + stepsBytes)
)

func (d *Device) countOf(e kernel.Extent) pointer { return d.frame.plus(4 * int(e)) }

func (d *Device) stepAt(e kernel.Extent, t int) pointer {
	return d.frame.plus(4*maxExtents + int(e)*stepsBytes + (t-paddingStep)*stepBytes)
}

func (d *Device) postFrame(frame *kernel.Frame, programs []*program) error {
	if len(frame.Rows) > maxExtents {
		return fmt.Errorf("a graph has %d extents, and the limit is %d", len(frame.Rows), maxExtents)
	}
	words := make([]int32, len(frame.Rows))
	for i, rows := range frame.Rows {
		words[i] = int32(rows)
	}
	if err := d.post(d.frame, kernels.DeliverWords, kernel.Bytes(words), len(words)); err != nil {
		return err
	}
	posted := map[kernel.Extent]bool{}
	for _, p := range programs {
		for _, lp := range p.loops {
			if posted[lp.extent] {
				continue
			}
			posted[lp.extent] = true
			if err := d.postSteps(lp, frame.Steps[lp.extent]); err != nil {
				return err
			}
		}
	}
	return nil
}

func (d *Device) postSteps(lp *loop, steps []int) error {
	if len(steps) > maxSteps {
		return fmt.Errorf("a sentence has %d pieces, and the limit is %d", len(steps), maxSteps)
	}
	words, total := make([]int32, 2*-paddingStep, 2*(len(steps)+3)), 0
	for _, count := range steps {
		words = append(words, int32(total), int32(count))
		total += count
	}
	words = append(words, 0, 0)
	words[0], words[1] = int32(total), int32(rowBucket(total, lp.capacity)-total)
	return d.post(d.stepAt(lp.extent, paddingStep), kernels.DeliverWords, kernel.Bytes(words), len(words))
}

const rowGrain = kernel.RowGrain

func rowBucket(rows, capacity int) int { return min(capacity, kernel.PaddedRows(rows)) }
