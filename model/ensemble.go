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
		e.members = append(e.members, m.With(nil))
		for _, p := range m.parameters {
			if p.Name == outputTable || p.Name == outputBias {
				continue
			}
			matrix := m.Weights[p.Name]
			p.Name = scope{}.in("member", i).prefix + p.Name
			e.parameters = append(e.parameters, p)
			e.Weights[p.Name] = matrix
		}
	}
	table, bias := ensemble{e}.output()
	e.parameters = append(e.parameters, table, bias)
	e.Weights[table.Name], e.Weights[bias.Name] = meanOutput(members, table.Rows, table.Cols)
	return e, nil
}

// shared returns a model without weights that does what all the members do.
func shared(members []*Model) (*Model, error) {
	if len(members) == 0 {
		return nil, errors.New("there is no model; name at least one")
	}
	first := members[0]
	e := &Model{Config: first.Config, Tokenizer: first.Tokenizer, symbols: first.symbols, Weights: Weights{}}
	for i, m := range members {
		if err := sameText(first, m, i); err != nil {
			return nil, err
		}
		if m.members != nil || m.Weights == nil {
			return nil, fmt.Errorf("model %d is an ensemble or has no weights; give trained models", i+1)
		}
		e.narrowTo(m)
	}
	if len(e.Directions) == 0 {
		return nil, errors.New("the models of the ensemble have no direction in common; " +
			"to translate with one after the other, name a pivot")
	}
	for i, m := range members {
		for _, d := range e.Directions {
			own, joint := m.Template().Source(m.Directions.Spell(d)), e.Template().Source(d)
			if m.Tagged && !slices.Equal(own.Before, joint.Before) {
				return nil, fmt.Errorf(
					"model %d has another tag for %s than the rest; train the models with one bpe.model (bpe.from)", i+1, d.To)
			}
		}
	}
	return e, nil
}

// narrowTo leaves an ensemble only what a member can do too.
func (m *Model) narrowTo(member *Model) {
	if !slices.Equal(member.Directions, m.Directions) {
		m.Routes = nil
	}
	lacks := func(d lang.Direction) bool { return !slices.Contains(member.Directions, member.Directions.Spell(d)) }
	m.Directions = slices.DeleteFunc(slices.Clone(m.Directions), lacks)
	if member.Tagged { // its tags go by its own codes
		m.Tagged, m.Tokenizer, m.symbols = true, member.Tokenizer, member.symbols
		for i, d := range m.Directions {
			m.Directions[i] = member.Directions.Spell(d)
		}
	}
	m.LongestSource = min(m.LongestSource, member.LongestSource)
	m.LongestTarget = min(m.LongestTarget, member.LongestTarget)
}

// sameText refuses the i-th model unless it reads and writes text as the first does.
func sameText(first, m *Model, i int) error {
	same := m.Vocabulary == first.Vocabulary && m.Template().Start() == first.Template().Start() &&
		m.Template().End() == first.Template().End()
	for id := int32(0); same && int(id) < m.Vocabulary; id++ {
		same = m.Tokenizer.Text(id) == first.Tokenizer.Text(id)
	}
	switch {
	case !same:
		return fmt.Errorf("model %d has other subwords than model 1; train the models with one bpe.model (bpe.from)", i+1)
	case !reflect.DeepEqual(m.Text, first.Text):
		return fmt.Errorf("model %d has other text rules than model 1; train the models with the same text section", i+1)
	}
	return nil
}

func meanOutput(members []*Model, pieces, width int) (table, bias Matrix) {
	table = Matrix{pieces, width, make([]float32, pieces*width)}
	bias = Matrix{1, pieces, make([]float32, pieces)}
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

// ensemble is the network of an [Ensemble].
type ensemble struct{ *Model }

func (e ensemble) output() (table, bias Parameter) {
	table = Parameter{Name: outputTable, Rows: e.Vocabulary, Role: Table}
	for _, member := range e.members {
		table.Cols += member.Architecture.Width
	}
	return table, Parameter{Name: outputBias, Rows: 1, Cols: e.Vocabulary, Role: Bias}
}

// unread returns how many tags of the ensemble's sources a member was trained without.
func (e ensemble) unread(member *Model) int { return e.Template().Tags() - member.Template().Tags() }

func (e ensemble) step(s scope, capacity DecodingCapacity, rows kernel.Layout) (joint stepper) {
	steppers := make([]stepper, len(e.members))
	for i, member := range e.members {
		own := member.specification().step(s.in("member", i), capacity, rows)
		steppers[i] = own
		joint.memory = append(joint.memory, own.memory...)
		joint.kept = append(joint.kept, own.kept...)
		if i == 0 {
			joint.states = own.states
		} else {
			joint.states = s.Concat(joint.states, own.states)
		}
		if e.unread(member) == 0 {
			joint.attention = cmp.Or(joint.attention, own.attention)
		}
	}
	joint.output = func() op.Output {
		table, bias := e.output()
		return op.Output{Table: s.parameter(table), Bias: s.parameter(bias)}
	}
	joint.feedSources = func(f Feeder, sources [][]int32) {
		for i, own := range steppers {
			read := make([][]int32, len(sources))
			for j, source := range sources {
				read[j] = source[e.unread(e.members[i]):]
			}
			own.feedSources(f, read)
		}
	}
	joint.feedStep = func(f Feeder, last []int32, h *hypotheses) {
		for _, own := range steppers {
			own.feedStep(f, last, h)
		}
	}
	return joint
}
