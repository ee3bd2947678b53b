package neural

import (
	"slices"

	"github.com/tolk-mt/tolk/model"
	"github.com/tolk-mt/tolk/translate/system"
)

// attend decodes the results of a batch again, piece by piece, and gives each its attention.
func (d *decoder) attend(parts []*part, start int32) error {
	type row struct {
		*result
		index, sourceLength int
	}
	var rows []row
	var sources [][]int32
	for i, p := range parts {
		sources = append(sources, p.source)
		for j := range p.results {
			rows = append(rows, row{&p.results[j], i, len(p.source)})
		}
	}
	if err := d.start(sources); err != nil {
		return err
	}
	last := slices.Repeat([]int32{start}, len(sources))
	for position := 0; len(rows) > 0; position++ {
		weights, err := d.attention(last)
		if err != nil {
			return err
		}
		for _, row := range rows {
			first := row.index * len(weights) / len(last)
			row.attention = append(row.attention, slices.Clone(weights[first:][:row.sourceLength]))
		}
		rows = slices.DeleteFunc(rows, func(row row) bool { return row.length() == position+1 })
		last = last[:0]
		var parents []int
		for i, row := range rows {
			parents = append(parents, row.index)
			last = append(last, row.pieces[position])
			rows[i].index = i
		}
		d.reorder(parents)
	}
	return nil
}

// attentionOf returns the attention of the rank-th translation.
func attentionOf(m *model.Model, parts []*part, rank int) []system.Attention {
	names := func(pieces []int32) (names []string) {
		for _, piece := range pieces {
			names = append(names, m.Tokenizer.Piece(piece))
		}
		return names
	}
	var all []system.Attention
	for _, p := range parts {
		r := p.result(rank)
		written := append(slices.Clip(r.pieces), m.Template().End())[:r.length()]
		all = append(all, system.Attention{Source: names(p.source), Target: names(written), Weights: r.attention})
	}
	return all
}
