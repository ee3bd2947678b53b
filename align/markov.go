package align

// Jumps up to longestJump each way have weights of their own, and all wider ones share the last.
const (
	longestJump = 6
	wideJump    = 2*longestJump + 1
	jumpKinds   = wideJump + 1
)

// markov is the HMM: a word comes from NULL, which leaves the position where it was, or from a
// position whose probability is in proportion to the weight of the jump to it. The sentence starts
// at position 0, before its first word. A wide jump weighs 1 and none weighs less, so a step
// costs only the near jumps and one sum.
type markov struct {
	extra [wideJump]float64 // what each near jump weighs above 1
}

func newMarkov() *markov {
	m := new(markov)
	for kind := range m.extra {
		distance := float64(kind - longestJump - 1) // from the next word
		m.extra[kind] = 4 / (1 + distance*distance)
	}
	return m
}

// near returns the first of the positions 1 to cols-1 that are near one, and the extra weights of the jumps to them.
func (m *markov) near(from, cols int) (first int, extra []float64) {
	first, last := max(1, from-longestJump), min(cols-1, from+longestJump)
	return first, m.extra[first-from+longestJump : last-from+longestJump+1]
}

// infer is the forward-backward algorithm, scaled by the chances.
func (m *markov) infer(g *grid, sums *statistics) {
	cols, memory := g.cols, g.scratch((g.rows+5)*g.cols)
	row := func(j int) []float64 { return memory[j*cols:][:cols] }
	// row(j) is the probability of each position before word j, given the words so far.
	scale, behind, arrive, left := row(g.rows+1), row(g.rows+2), row(g.rows+3), row(g.rows+4)
	for from := range scale {
		total := float64(cols - 1)
		_, extra := m.near(from, cols)
		for _, weight := range extra {
			total += weight
		}
		scale[from], behind[from] = (1-nullShare)/total, 1
	}
	row(0)[0] = 1
	for j := range g.rows {
		g.chances[j] = m.advance(row(j+1), row(j), g.row(j), scale)
	}
	for j := g.rows - 1; j >= 0; j-- {
		before, after, cells, inverse := row(j), row(j+1), g.row(j), 1/g.chances[j]
		stay, anywhere := nullShare*cells[0]*inverse, 0.0
		cells[0] = stay * before[0] * behind[0]
		for to := 1; to < cols; to++ {
			arrive[to] = cells[to] * behind[to] * inverse
			anywhere += arrive[to]
			stayed := stay * before[to] * behind[to]
			cells[0] += stayed
			cells[to] = max(0, after[to]*behind[to]-stayed)
		}
		for from := range behind {
			first, extra := m.near(from, cols)
			jumps := sums.jumps[first-from+longestJump:]
			reach := before[from] * scale[from]
			onward, wide := 0.0, anywhere
			for k, weight := range extra {
				onward += weight * arrive[first+k]
				wide -= arrive[first+k]
				jumps[k] += reach * (weight + 1) * arrive[first+k]
			}
			onward += anywhere
			sums.jumps[wideJump] += reach * max(0, wide)
			left[from] += reach * onward
			behind[from] = onward*scale[from] + stay*behind[from]
		}
	}
	m.expect(left, scale, sums)
}

// advance computes the positions after a word from those before it, and returns the word's chance.
func (m *markov) advance(after, before, translation, scale []float64) float64 {
	anywhere := 0.0
	for from, probability := range before {
		reach := probability * scale[from]
		anywhere += reach
		first, extra := m.near(from, len(before))
		for k, weight := range extra {
			after[first+k] += reach * weight
		}
	}
	stay := nullShare * translation[0]
	after[0] = stay * before[0]
	for to := 1; to < len(after); to++ {
		after[to] = (after[to]+anywhere)*translation[to] + stay*before[to]
	}
	return normalize(after)
}

// expect adds the jumps that the weights alone predict, from how often each position was left.
func (m *markov) expect(left, scale []float64, sums *statistics) {
	for from, times := range left {
		first, extra := m.near(from, len(left))
		unit := times * scale[from] / (1 - nullShare)
		for k, weight := range extra {
			sums.expected[first-from+longestJump+k] += unit * (weight + 1)
		}
		sums.expected[wideJump] += unit * float64(len(left)-1-len(extra))
	}
}

// estimate scales each weight by how much more often its jump was seen than expected.
func (m *markov) estimate(sums *statistics) {
	correction := func(kind int) float64 { return (sums.jumps[kind] + 1) / (sums.expected[kind] + 1) }
	for kind, extra := range m.extra {
		m.extra[kind] = max(0, (extra+1)*correction(kind)/correction(wideJump)-1)
	}
}
