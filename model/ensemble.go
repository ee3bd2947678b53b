package model

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/tolk-mt/tolk/internal/engine/kernel"
	"github.com/tolk-mt/tolk/internal/engine/op"
	"github.com/tolk-mt/tolk/lang"
)

// Ensemble returns a model, for decoding only, whose logits are the mean of those of its members. So its
// probabilities are their geometric mean, normalised. The members' architectures may differ. It has the
// directions that all of them have, and the first one's settings. It shares their weights.
//
// The mean of logits is one output layer over the members' states side by side, so that an ensemble
// searches, samples and scores with the kernels of a single model.
func Ensemble(members ...*Model) (*Model, error) {
	if len(members) == 1 {
		return members[0], nil
	}
	e, err := shared(members)
	if err != nil {
		return nil, err
	}
	for i, m := range members {
		e.members = append(e.members, m.Config)
		for _, p := range m.parameters {
			if matrix := m.Weights[p.Name]; p.Name != outputTable && p.Name != outputBias {
				p.Name = scope{}.in("member", i).prefix + p.Name
				e.parameters, e.Weights[p.Name] = append(e.parameters, p), matrix
			}
		}
	}
	table, bias := e.jointOutput()
	e.parameters = append(e.parameters, table, bias)
	e.Weights[table.Name], e.Weights[bias.Name] = meanOutput(members, table.Rows, table.Cols)
	return e, nil
}

// shared returns a model without weights that does what all the members do.
func shared(members []*Model) (*Model, error) {
	if len(members) == 0 {
		return nil, errors.New("there is no model; name at least one")
	}
	e := &Model{Config: members[0].Config, BPE: members[0].BPE, Weights: Weights{}}
	for i, m := range members {
		if err := sameText(members[0], m, i); err != nil {
			return nil, err
		}
		if m.members != nil || m.Weights == nil {
			return nil, fmt.Errorf("model %d is an ensemble or has no weights; give trained models", i+1)
		}
		if !slices.Equal(m.Directions, e.Directions) {
			e.Routes = nil
		}
		lacks := func(d lang.Direction) bool { return !slices.Contains(m.Directions, m.Spell(d)) }
		e.Directions = slices.DeleteFunc(slices.Clone(e.Directions), lacks)
		if m.Tagged { // its tags go by its own codes
			e.Tagged, e.BPE = true, m.BPE
			for j, d := range e.Directions {
				e.Directions[j] = m.Spell(d)
			}
		}
		e.LongestSource, e.LongestTarget = min(e.LongestSource, m.LongestSource), min(e.LongestTarget, m.LongestTarget)
	}
	if len(e.Directions) == 0 {
		return nil, errors.New("the models of the ensemble have no direction in common; to translate with one after the other, name a pivot")
	}
	for i, m := range members {
		for _, d := range e.Directions {
			if m.Tagged && !slices.Equal(m.Source(nil, m.Spell(d).To), e.Source(nil, d.To)) {
				return nil, fmt.Errorf(
					"model %d has another tag for %s than the rest; train the models with one bpe.model (bpe.from)", i+1, d.To)
			}
		}
	}
	return e, nil
}

// sameText refuses the i-th model unless it reads and writes text as the first does.
func sameText(first, m *Model, i int) error {
	same := m.Vocabulary == first.Vocabulary && m.BOS == first.BOS && m.EOS == first.EOS
	for id := int32(0); same && int(id) < m.Vocabulary; id++ {
		same = m.BPE.Text(id) == first.BPE.Text(id)
	}
	switch {
	case !same:
		return fmt.Errorf("model %d has other subwords than model 1; train the models with one bpe.model (bpe.from)", i+1)
	case !reflect.DeepEqual(m.Text, first.Text):
		return fmt.Errorf("model %d has other text rules than model 1; train the models with the same text section", i+1)
	}
	return nil
}

// The names of an output layer's weights. Tied embeddings take the place of the table.
const (
	tiedTable   = "embedding.weight"
	outputTable = "output_" + tiedTable
	outputBias  = "output.bias"
)

func (c Config) jointOutput() (table, bias Parameter) {
	table = Parameter{Name: outputTable, Rows: c.Vocabulary, Role: Table}
	for _, member := range c.members {
		table.Cols += member.Architecture.Width
	}
	return table, Parameter{Name: outputBias, Rows: 1, Cols: c.Vocabulary, Role: Bias}
}

func meanOutput(members []*Model, pieces, width int) (table, bias Matrix) {
	table, bias = Matrix{pieces, width, make([]float32, pieces*width)}, Matrix{1, pieces, make([]float32, pieces)}
	share, first := 1/float32(len(members)), 0
	for _, m := range members {
		own := m.Embedding("output")
		for piece := range pieces {
			for j, weight := range own.Data[piece*own.Cols:][:own.Cols] {
				table.Data[piece*width+first+j] = share * weight
			}
		}
		for piece, weight := range m.Weights[outputBias].Data {
			bias.Data[piece] += share * weight
		}
		first += own.Cols
	}
	return table, bias
}

func stepEnsemble(s scope, c Config, capacity DecodingCapacity, rows kernel.Layout) (joint stepper) {
	steppers := make([]stepper, len(c.members))
	for i, member := range c.members {
		own := member.step(s.in("member", i), capacity, rows)
		steppers[i], joint.memory, joint.kept = own, append(joint.memory, own.memory...), append(joint.kept, own.kept...)
		if i > 0 {
			own.states = s.Concat(joint.states, own.states)
		}
		if joint.states = own.states; member.Tagged == c.Tagged {
			joint.attention = cmp.Or(joint.attention, own.attention)
		}
	}
	joint.output = func() op.Output {
		table, bias := c.jointOutput()
		return op.Output{Table: s.parameter(table), Bias: s.parameter(bias)}
	}
	joint.feedSources = func(f Feeder, sources [][]int32) {
		for i, own := range steppers {
			framed := slices.Clone(sources)
			for j := 0; j < len(framed) && c.members[i].Tagged != c.Tagged; j++ {
				framed[j] = framed[j][1:]
			}
			own.feedSources(f, framed)
		}
	}
	joint.feedStep = func(f Feeder, last []int32, h *hypotheses) {
		for _, own := range steppers {
			own.feedStep(f, last, h)
		}
	}
	return joint
}
