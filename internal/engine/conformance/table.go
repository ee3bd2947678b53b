package conformance

import (
	"fmt"
	"slices"

	"github.com/tolk-mt/tolk/internal/engine/kernel"
)

type table []Case

func (t *table) add(name string, size any, describe func(p *Problem)) {
	*t = append(*t, Case{Name: fmt.Sprint(name, " ", size), describe: describe})
}

// Cases returns the table. Every operation is there at size 1, at sizes that are no multiple of a
// vector, and at sizes that cross the devices' block boundaries.
func Cases() []Case {
	var t table
	for _, size := range [][3]int{
		{1, 1, 1}, {7, 19, 37}, {16, 32, 64}, {301, 45, 23}, {29, 530, 275}, {13, 67, 1030}, {140, 16, 136}, {3, 8, 2083},
	} {
		t.addLinear(size)
		t.addLosses(size)
	}
	for _, size := range [][2]int{{1, 1}, {5, 13}, {150, 43}, {9, 128}, {133, 8}, {3, 776}} {
		t.addLayers(size)
		t.addChoices(size)
	}
	for _, size := range []attentionSize{
		{1, 1, []int32{1}, []int32{1}},
		{3, 7, []int32{5, 1, 18}, []int32{2, 21, 3}},
		{2, 32, []int32{16, 35, 9}, []int32{17, 8, 70}},
		{18, 2, []int32{3, 4}, []int32{6, 1}},
		{1, 64, []int32{1, 67, 2, 1, 1, 1, 1, 3, 1, 2}, []int32{33, 5, 1, 1, 2, 1, 1, 16, 1, 1}},
		{3, 64, []int32{18, 5}, []int32{4, 19}},
		{2, 24, []int32{11, 2}, []int32{3, 13}},
		{1, 37, []int32{3}, []int32{4}},
	} {
		t.addAttention(size)
	}
	for _, size := range []scanSize{
		{1, []int{1}}, {5, []int{3, 3, 2, 1, 1}}, {19, []int{9, 9, 4}}, {8, []int{35, 9, 3, 2, 2, 1, 1, 1, 1}},
		{136, []int{2, 1}},
	} {
		t.add("scan of a GRU", size, scanGRU(size))
		t.add("scan with attention", size, scanAttention(size, 37))
		t.add("scan with two states", size, scanTwoStates(size))
		t.add("scans side by side", size, scanBothWays(size))
	}
	// These rows shrink from one window of a GPU's steps to the next.
	shrinking := scanSize{8, []int{40, 40, 33, 30, 21, 20, 20, 18, 17, 16, 9, 2, 2, 2, 2, 2, 2, 2}}
	t.add("scans side by side", "over three windows", scanBothWays(shrinking))
	for _, lengths := range [][]int32{{1}, {3, 70, 1, 33, 2, 2, 2, 2, 5}} {
		t.add("extend ancestry", lengths, extendAncestry(lengths))
	}
	t.add("top-k with ascending bans", [2]int{8, 700}, ascendingBans(8, 700))
	for _, size := range []int{1, 37, 40_001, 24_000} {
		t.add("update", size, update(size, false))
		t.add("skipped update", size, update(size, true))
	}
	for _, size := range [][3]int{{1, 1, 1}, {3, 7, 19}, {2, 48, 32}, {1, 272, 288}} {
		t.add("batch products", size, batchProducts(size[0], size[1], size[2]))
	}
	return append(t, Quick()...)
}

// Quick returns the few cases that together are one tiny training step, at sizes that take a GPU's fast paths.
func Quick() []Case {
	return []Case{
		{Name: "gradients of a step", describe: stepGradients([]int32{19, 4}, []int32{3, 17})},
		{Name: "update of a step", describe: update(64, false)},
		{Name: "batch products of a step", describe: batchProducts(2, 16, 32)},
	}
}

// Large returns the cases for what only real training reaches. They are too slow for checks of gradients.
func Large() []Case {
	var t table
	// Beyond 2,048 rows, a sum over rows has more partial sums than a block takes at once, and
	// the search for a piece's first row goes round again.
	for _, size := range [][2]int{{4300, 16}, {4300, 21}} {
		t.addLinear([3]int{size[0], 8, size[1]})
		t.addLayers(size)
	}
	// The logits of these rows take two blocks in half precision, and three in float32.
	t.add("cross-entropy of twins", [3]int{4300, 8, 32_000}, crossEntropy(4300, 8, 32_000, true, 1.5))
	t.addLosses([3]int{40, 64, 32_003})
	t.add("filtered top-k", [2]int{9, 32_000}, filteredTopK(9, 32_000, 10))
	t.add("sample", [2]int{9, 32_000}, sample(9, 32_000, kernel.Drawing{Temperature: 0.25}))
	t.add("truncated sample", [2]int{9, 32_000}, sample(9, 32_000, kernel.Drawing{Temperature: 0.25, TopK: 900}))

	t.addAttention(attentionSize{8, 64, []int32{256, 7, 40}, []int32{9, 256, 130}})
	t.addAttention(attentionSize{2, 32, []int32{3, 256}, []int32{255, 256}})

	// Three sentences, of which one takes all 256 steps.
	steps := slices.Concat(slices.Repeat([]int{3}, 9), slices.Repeat([]int{2}, 120), slices.Repeat([]int{1}, 127))
	long := scanSize{16, steps}
	t.add("scan of a GRU", "of 256 steps", oneSigned(scanGRU(long)))
	t.add("scan with attention", "of 256 steps", oneSigned(scanAttention(long, 37)))
	t.add("scan with attention", "to 256 keys", scanAttention(scanSize{16, []int{3, 3, 2}}, 256))
	shrinking := scanSize{width: 16}
	for rows := 200; rows > 0; rows -= 5 {
		shrinking.steps = append(shrinking.steps, rows)
	}
	t.add("scan of a GRU", "from 200 rows down to 5", scanGRU(shrinking))
	t.add("scan with two states", "from 200 rows down to 5", scanTwoStates(shrinking))

	// 16,400 rows are rounded up to 17,408. A product reads the padding, so these cases end in one.
	sentences := slices.Repeat([]int32{25}, 656)
	t.add("gradients of a step", "with 1,000 rows of padding", padded(stepGradients(sentences, sentences)))
	t.add("scan of a GRU", "with 1,000 rows of padding", padded(scanGRU(scanSize{8, slices.Repeat([]int{2050}, 8)})))

	// More elements than 188 processors take in one turn, in wide lanes and in narrow ones.
	for _, size := range []int{1_600_000, 200_001} {
		t.add("update", size, update(size, false))
	}
	for i := range t {
		t[i].Large = true
	}
	return t
}

// oneSigned gives a case positive seeds, with which a sum in half precision stops growing.
func oneSigned(describe func(*Problem)) func(*Problem) {
	return func(p *Problem) {
		p.lowestSeed = 0.5
		describe(p)
	}
}

// padded lets a device round the rows of a case up as far as it likes.
func padded(describe func(*Problem)) func(*Problem) {
	return func(p *Problem) {
		p.spareRows = 2048
		describe(p)
	}
}

func (t *table) addLinear(size [3]int) {
	rows, inputs, outputs := size[0], size[1], size[2]
	t.add("linear", size, linear(rows, inputs, outputs, kernel.Identity))
	t.add("linear relu", size, linear(rows, inputs, outputs, kernel.ReLU))
	t.add("linear tanh", size, linear(rows, inputs, outputs, kernel.Tanh))
}

func (t *table) addLosses(size [3]int) {
	rows, width, pieces := size[0], size[1], size[2]
	t.add("cross-entropy", size, crossEntropy(rows, width, pieces, false, 0))
	t.add("cross-entropy with a bias", size, crossEntropy(rows, width, pieces, true, 0))
	t.add("cross-entropy of twins", size, crossEntropy(rows+rows%2, width, pieces, rows > 100, 1.5))
}

func (t *table) addLayers(size [2]int) {
	rows, width := size[0], size[1]
	t.add("embed", size, embed(rows, width))
	t.add("residual and norm", size, residualNorm(rows, width, 0.3))
	t.add("residual and norm without dropout", size, residualNorm(rows, width, 0))
	t.add("gru", size, gru(rows, width))
	t.add("lstm", size, lstm(rows, width))
	t.add("gather and concat", size, gatherConcat(rows, width))
}

func (t *table) addChoices(size [2]int) {
	rows, width := size[0], size[1]
	t.add("top-k", size, topK(rows, 3*width, 4))
	t.add("filtered top-k", size, filteredTopK(rows, 3*width, 4))
	t.add("listed top-k", size, listedTopK(rows, width, 5))
	t.add("filtered sample", size, filteredSample(rows, 3*width))
	t.add("sample", size, sample(rows, 9*width, kernel.Drawing{Temperature: 1}))
	t.add("truncated sample", size, sample(rows, 9*width, kernel.Drawing{Temperature: 2, TopK: 7, TopP: 0.63}))
}

func (t *table) addAttention(size attentionSize) {
	t.add("self-attention", size, selfAttention(size, false))
	t.add("causal attention", size, selfAttention(size, true))
	t.add("cross-attention", size, crossAttention(size))
	t.add("attention weights", size, attentionWeights(size))
	t.add("cached attention", size, cachedAttention(size))
}
