// Package weights lays a model's parameters out in one flat buffer on a device, so that an update
// is a few kernels over long ranges.
package weights

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tolk-mt/tolk/internal/engine/kernel"
	"github.com/tolk-mt/tolk/internal/engine/op"
	"github.com/tolk-mt/tolk/model"
)

// Group is a range of the buffer. Projections are grouped by shape, and all else by role.
type Group struct {
	Role         model.Role
	Offset, Size int
	// Rows and Cols are the shape of each projection, stacked ones taken singly.
	Rows, Cols int
}

// Of returns the group's range of a flat tensor.
func (g Group) Of(flat *kernel.Tensor) *kernel.Tensor { return flat.Part(g.Offset, 1, g.Size) }

// Layout says where each parameter lies. Projections come first, then tables, gains and biases.
type Layout struct {
	Groups []Group
	// Size is the length of the buffer.
	Size       int
	parameters []model.Parameter
	offsets    map[string]int
}

// alignment, in elements, starts each group on a boundary that suits every device.
const alignment = 64

// NewLayout places parameters.
func NewLayout(parameters []model.Parameter) *Layout {
	kind := func(p model.Parameter) Group {
		if p.Role == model.Projection {
			return Group{Role: p.Role, Rows: p.Rows / p.Stacked, Cols: p.Cols}
		}
		return Group{Role: p.Role}
	}
	l := &Layout{parameters: slices.Clone(parameters), offsets: map[string]int{}}
	slices.SortStableFunc(l.parameters, func(p, q model.Parameter) int {
		a, b := kind(p), kind(q)
		return cmp.Or(cmp.Compare(a.Role, b.Role), cmp.Compare(a.Rows, b.Rows), cmp.Compare(a.Cols, b.Cols))
	})
	for i, p := range l.parameters {
		if group := kind(p); i == 0 || group != kind(l.parameters[i-1]) {
			group.Offset = (l.Size + alignment - 1) / alignment * alignment
			l.Groups = append(l.Groups, group)
			l.Size = group.Offset
		}
		l.offsets[p.Name] = l.Size
		l.Size += p.Rows * p.Cols
		l.Groups[len(l.Groups)-1].Size += p.Rows * p.Cols
	}
	return l
}

// Part returns one parameter's matrix within a flat tensor.
func (l *Layout) Part(flat *kernel.Tensor, p model.Parameter) *kernel.Tensor {
	return flat.Part(l.offsets[p.Name], p.Rows, p.Cols)
}

// Bind returns the tensor of each weight node of a network.
func (l *Layout) Bind(flat *kernel.Tensor, network *model.Network) map[*op.Node]*kernel.Tensor {
	bound := map[*op.Node]*kernel.Tensor{}
	for _, p := range l.parameters {
		bound[network.Weights[p.Name]] = l.Part(flat, p)
	}
	return bound
}

// Upload copies weights into a flat tensor.
func (l *Layout) Upload(device kernel.Device, flat *kernel.Tensor, weights model.Weights) error {
	for _, p := range l.parameters {
		data, err := valuesOf(weights, p)
		if err != nil {
			return err
		}
		if err := device.Upload(l.Part(flat, p), kernel.Bytes(data)); err != nil {
			return err
		}
	}
	return nil
}

// valuesOf returns a parameter's weights, if there are as many as it declares.
func valuesOf(weights model.Weights, p model.Parameter) ([]float32, error) {
	data := weights[p.Name].Data
	if len(data) != p.Rows*p.Cols {
		return nil, fmt.Errorf("%s has %d weights, not %d", p.Name, len(data), p.Rows*p.Cols)
	}
	return data, nil
}

// Download copies weights out of a flat tensor.
func (l *Layout) Download(device kernel.Device, flat *kernel.Tensor) (model.Weights, error) {
	all := make([]float32, l.Size)
	return l.Split(all), device.Download(flat, kernel.Bytes(all))
}

// Split returns the matrices within a host's copy of a flat tensor.
func (l *Layout) Split(all []float32) model.Weights {
	weights := model.Weights{}
	for _, p := range l.parameters {
		size := p.Rows * p.Cols
		weights[p.Name] = model.Matrix{Rows: p.Rows, Cols: p.Cols, Data: all[l.offsets[p.Name]:][:size:size]}
	}
	return weights
}
