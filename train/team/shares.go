package team

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/tolk-mt/tolk/bpe"
	"github.com/tolk-mt/tolk/internal/collective"
	"github.com/tolk-mt/tolk/internal/engine/kernel"
	"github.com/tolk-mt/tolk/model"
)

// divide cuts count items into consecutive shares of about equal cost. Share r is from bounds[r] up to bounds[r+1].
func divide(count, shares int, cost func(i int) int) (bounds []int) {
	total, done, i := 0, 0, 0
	for i := range count {
		total += cost(i)
	}
	for share := range shares {
		for ; i < count && (2*done+cost(i))*shares < 2*total*share; i++ { // an item goes where its middle lies
			done += cost(i)
		}
		bounds = append(bounds, i)
	}
	return append(bounds, count)
}

// sentences travel as flat memory, which is many times quicker to encode.
type sentences struct{ Lengths, Pieces []byte }

func flatten(all [][]int32) sentences {
	lengths := make([]int32, len(all))
	for i, sentence := range all {
		lengths[i] = int32(len(sentence))
	}
	return sentences{kernel.Bytes(lengths), kernel.Bytes(slices.Concat(all...))}
}

func (s sentences) split() [][]int32 {
	lengths, pieces := make([]int32, len(s.Lengths)/4), make([]int32, len(s.Pieces)/4)
	copy(kernel.Bytes(lengths), s.Lengths)
	copy(kernel.Bytes(pieces), s.Pieces)
	all := make([][]int32, len(lengths))
	for i, length := range lengths {
		all[i], pieces = pieces[:length:length], pieces[length:]
	}
	return all
}

// matrices are the leader's. An order holds their shapes, and their values follow it in broadcasts.
type matrices struct {
	Shapes map[string][2]int
	own    model.Weights
}

func offer(own model.Weights) matrices {
	m := matrices{Shapes: map[string][2]int{}, own: own}
	for name, matrix := range own {
		m.Shapes[name] = [2]int{matrix.Rows, matrix.Cols}
	}
	return m
}

// take returns nil if there are none. All ranks must reach it, so it comes before anything that can fail.
func (m matrices) take(group *collective.Group) model.Weights {
	taken := m.own
	if taken == nil && len(m.Shapes) > 0 {
		taken = model.Weights{}
		for name, shape := range m.Shapes {
			taken[name] = model.Matrix{Rows: shape[0], Cols: shape[1], Data: make([]float32, shape[0]*shape[1])}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(taken)) {
		group.Broadcast(kernel.Bytes(taken[name].Data))
	}
	return taken
}

// travellingModel is the leader's model in an order.
type travellingModel struct {
	Description, Subwords []byte
	Weights               matrices
	own                   *model.Model
}

func offerModel(m *model.Model) (travellingModel, error) {
	description, err := json.Marshal(m.Description)
	return travellingModel{description, m.Tokenizer.Bytes(), offer(m.Weights), m}, err
}

func (t travellingModel) take(group *collective.Group) (*model.Model, error) {
	weights := t.Weights.take(group)
	if t.own != nil {
		return t.own, nil
	}
	var description model.Description
	if err := json.Unmarshal(t.Description, &description); err != nil {
		return nil, err
	}
	subwords, err := bpe.Parse(t.Subwords)
	if err != nil {
		return nil, err
	}
	m, err := model.New(description, subwords)
	if err != nil {
		return nil, err
	}
	return m.With(weights), nil
}
