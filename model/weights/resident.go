package weights

import (
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/tolk-mt/tolk/internal/engine/kernel"
	"github.com/tolk-mt/tolk/internal/engine/op"
	"github.com/tolk-mt/tolk/internal/mapped"
	"github.com/tolk-mt/tolk/model"
)

// Resident is a model's weights on a device, for decoding.
// A [kernel.Packer] holds each projection only as its products read it.
type Resident struct {
	tensors map[string]*kernel.Tensor
	buffers []kernel.Buffer
}

// Place copies a model's weights, which may lie in a mapped file, to a device.
func Place(device kernel.Device, m *model.Model) (*Resident, error) {
	r := &Resident{tensors: map[string]*kernel.Tensor{}}
	err := r.allocate(device, m.Declared())
	if err == nil {
		err = r.Upload(device, m)
	}
	if err != nil {
		r.Free()
		return nil, err
	}
	return r, nil
}

func (r *Resident) allocate(device kernel.Device, parameters []model.Parameter) error {
	packer, packs := device.(kernel.Packer)
	var plain, packed []model.Parameter
	var layouts []kernel.Layout
	for _, p := range parameters {
		if packs && p.Role == model.Projection {
			packed = append(packed, p)
			layouts = append(layouts, kernel.Layout{Rows: p.Rows, Cols: p.Cols, Type: kernel.Weight})
		} else {
			plain = append(plain, p)
		}
	}
	layout := NewLayout(plain)
	flat, err := kernel.NewTensor(device, kernel.Layout{Rows: 1, Cols: layout.Size, Type: kernel.Weight})
	if err != nil {
		return err
	}
	for _, p := range plain {
		r.tensors[p.Name] = layout.Part(flat, p)
	}
	r.buffers = append(r.buffers, flat.Buffer)
	if !packs {
		return nil
	}
	tensors, buffer, err := packer.AllocPacked(layouts)
	if err != nil {
		return err
	}
	for i, p := range packed {
		r.tensors[p.Name] = tensors[i]
	}
	r.buffers = append(r.buffers, buffer)
	return nil
}

// Upload replaces the weights by those of a model with the same parameters.
func (r *Resident) Upload(device kernel.Device, m *model.Model) error {
	_, onHost := device.(kernel.Packer)
	var group errgroup.Group
	group.SetLimit(device.Limits().Lanes)
	for _, p := range m.Declared() {
		group.Go(func() error {
			data, err := valuesOf(m.Weights, p)
			if err != nil {
				return err
			}
			return mapped.Guard(func() error {
				if !onHost { // a driver's thread has no guard
					data = slices.Clone(data)
				}
				return device.Upload(r.tensors[p.Name], kernel.Bytes(data))
			})
		})
	}
	return group.Wait()
}

// Bind returns the tensor of each weight node of a network.
func (r *Resident) Bind(network *model.Network) map[*op.Node]*kernel.Tensor {
	bound := map[*op.Node]*kernel.Tensor{}
	for name, node := range network.Weights {
		bound[node] = r.tensors[name]
	}
	return bound
}

// Free releases the device's memory.
func (r *Resident) Free() {
	for _, buffer := range r.buffers {
		buffer.Free()
	}
}
