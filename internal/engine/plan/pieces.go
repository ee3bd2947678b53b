package plan

import "github.com/tolk-mt/tolk/internal/engine/kernel"

// Piece adds a stage that is the kernels of another from one index up to a second, and returns its
// number. Running a stage's pieces in order is running that stage. It comes before [Plan.Load].
func (p *Plan) Piece(stage, from, to int) int {
	p.stages = append(p.stages, p.stages[stage][from:to:to])
	return len(p.stages) - 1
}

// LastWrites returns, for the offset of each tensor in a buffer that a stage writes, the index of the last
// kernel to do so.
func (p *Plan) LastWrites(stage int, buffer kernel.Buffer) map[int]int {
	last := map[int]int{}
	for i, k := range p.stages[stage] {
		for _, o := range kernel.Operands(k) {
			if o.Writes && o.Tensor().Buffer == buffer {
				last[o.Tensor().Offset] = i
			}
		}
	}
	return last
}
