package model

import (
	"errors"
	"fmt"
	"math"
)

// Mean averages the weights of models of one architecture, holding only their sum.
type Mean struct {
	first *Model
	sums  map[string][]float64
	count int
}

// Add counts a model in, and returns the cosine between its projections and the mean so far: near 1
// for stages of one run, and near 0 for models that started from different seeds.
func (a *Mean) Add(m *Model) (cosine float64, err error) {
	if a.count == 0 {
		a.first, a.sums = m.With(nil), map[string][]float64{}
		for _, p := range m.parameters {
			a.sums[p.Name] = make([]float64, p.Rows*p.Cols)
		}
	}
	if m.Architecture != a.first.Architecture || m.Tagged != a.first.Tagged {
		return 0, fmt.Errorf("model %d has another architecture or tagging than model 1; "+
			"use such models as an ensemble", a.count+1)
	}
	if err := errors.Join(sameText(a.first, m, a.count), m.checkWeights()); err != nil {
		return 0, err
	}
	var dot, own, others float64
	for _, p := range m.parameters {
		sums := a.sums[p.Name]
		for i, weight := range m.Weights[p.Name].Data {
			w := float64(weight)
			if p.Role == Projection {
				dot += w * sums[i]
				own += w * w
				others += sums[i] * sums[i]
			}
			sums[i] += w
		}
	}
	a.count++
	if own*others == 0 {
		return 1, nil
	}
	return dot / math.Sqrt(own*others), nil
}

// Model returns the first model with the mean of the weights. At least one has been added.
func (a *Mean) Model() *Model {
	weights := Weights{}
	for _, p := range a.first.parameters {
		mean := Matrix{p.Rows, p.Cols, make([]float32, p.Rows*p.Cols)}
		for i, sum := range a.sums[p.Name] {
			mean.Data[i] = float32(sum / float64(a.count))
		}
		weights[p.Name] = mean
	}
	return a.first.With(weights)
}
