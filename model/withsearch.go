package model

import "cmp"

// WithSearch returns a copy of the model with another search. A zero search or length ratio leaves the model's own.
func (m *Model) WithSearch(search Search) *Model {
	changed := m.With(m.Weights)
	changed.Search = m.Search.ChangedTo(search)
	return changed
}

// ChangedTo returns the search that [Model.WithSearch] gives a model which has s.
func (s Search) ChangedTo(other Search) Search {
	changed := cmp.Or(other, s)
	changed.MaxLengthRatio = cmp.Or(other.MaxLengthRatio, s.MaxLengthRatio)
	return changed
}
