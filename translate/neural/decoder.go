package neural

import (
	"fmt"
	"slices"

	"github.com/tolk-mt/tolk/internal/engine/op"
	"github.com/tolk-mt/tolk/internal/engine/plan"
	"github.com/tolk-mt/tolk/model"
	"github.com/tolk-mt/tolk/model/shortlist"
)

// The stages of a decoder's plan.
const (
	encodeStage = iota
	stepStage
	attentionStage
)

// decoder is a model's decoding graph on the system's device, as a [stepper].
type decoder struct {
	capacity model.DecodingCapacity
	graph    *model.Decoding
	plan     *plan.Plan
	// alone reports whether every other lane is idle, so that this one may take the whole device.
	alone func() bool
	// beforeRun, unless nil, is called before each use of the device, and may wait.
	beforeRun func() error
	offered   choices
}

// newDecoder plans a decoder, and leaves loading it to the [pool].
func (s *System) newDecoder(capacity model.DecodingCapacity) (*decoder, error) {
	graph, err := s.model.DecodingGraph(capacity, s.classes)
	if err != nil {
		return nil, err
	}
	stages := []plan.Stage{
		encodeStage:    {Outputs: graph.Memory},
		stepStage:      {Outputs: append(graph.Kept, graph.LogProbs, graph.Pieces)},
		attentionStage: {Outputs: []*op.Node{graph.Attention}},
	}
	d := &decoder{
		capacity: capacity,
		graph:    graph,
		plan:     plan.New(s.device, graph.Graph, s.weights.Bind(&graph.Network), stages...),
		alone:    s.lanes.alone,
		offered:  choices{each: capacity.Choices},
	}
	if lanes := s.limits.Lanes; d.plan.Bytes() > s.limits.Memory/int64(lanes) {
		return nil, fmt.Errorf("decoding %d hypotheses at once takes %d MiB, more than %s has; "+
			"narrow the beam or lower the batch size",
			capacity.Hypotheses*lanes, d.plan.Bytes()*int64(lanes)>>20, s.device.Name())
	}
	return d, nil
}

// takeTurn comes before each use of the device.
func (d *decoder) takeTurn() error {
	if d.beforeRun != nil {
		if err := d.beforeRun(); err != nil {
			return err
		}
	}
	d.plan.Frame().Shared = !d.alone()
	return nil
}

func (d *decoder) run(stages ...int) error {
	if err := d.takeTurn(); err != nil {
		return err
	}
	return d.plan.Run(stages...)
}

// list gives the parts of the next batch their shortlists, if there are any.
func (d *decoder) list(parts []*part, section *shortlist.Section) {
	if section == nil {
		return
	}
	lists := make([][]int32, len(parts))
	for i, p := range parts {
		lists[i] = section.Pieces(p.source, p.completion.appendNeeded(slices.Clip(p.forced)))
	}
	d.graph.FeedLists(d.plan, lists)
}

func (d *decoder) start(sources [][]int32) error {
	d.graph.FeedSources(d.plan, sources)
	return d.run(encodeStage)
}

func (d *decoder) step(rows model.Step) (choices, error) {
	d.graph.FeedStep(d.plan, rows)
	if err := d.takeTurn(); err != nil {
		return choices{}, err
	}
	logProbs := plan.Into(d.plan, d.graph.LogProbs, &d.offered.logProbs)
	pieces := plan.Into(d.plan, d.graph.Pieces, &d.offered.pieces)
	err := d.plan.RunAndFetch(stepStage, logProbs, pieces)
	return d.offered, err
}

// attention is step for the attention weights, which it returns in new memory.
func (d *decoder) attention(last []int32) ([]float32, error) {
	zeros := make([]int32, len(last))
	d.graph.FeedStep(d.plan, model.Step{Last: last, Levels: zeros, Keys: zeros, Banned: make([][]int32, len(last))})
	if err := d.run(stepStage, attentionStage); err != nil {
		return nil, err
	}
	return plan.Read[float32](d.plan, d.graph.Attention, nil)
}

func (d *decoder) reorder(parents []int) { d.graph.Reorder(parents) }
