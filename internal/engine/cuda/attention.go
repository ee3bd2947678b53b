//go:build gpu

package cuda

import (
	"slices"

	"github.com/tolk-mt/tolk/internal/engine/cuda/kernels"
	"github.com/tolk-mt/tolk/internal/engine/kernel"
)

// keysIn returns where the keys start in a tensor that is laid out like [kernel.Heads.KV].
func (l *lowering) keysIn(t *kernel.Tensor, width int) vectors {
	return vectors(l.at(t).plus((t.Cols - 2*width) * l.SizeOf(kernel.Activation)))
}

// heads returns the HEADS_PARAMETERS, and the blocks among which to share the sentences. They depend
// on neither the number of sentences nor that of the keys, which would each multiply the graphs.
func (l *lowering) heads(h kernel.Heads) (args []any, shares int) {
	const shortSentence, mostBlocks = 12, 1 << 15
	r, sentences := l.rowsOf(h.Q), rows{padded: h.QuerySpans.Rows}
	if h.QuerySpans.Extent != kernel.Fixed {
		sentences.count = l.countOf(h.QuerySpans.Extent)
	}
	return []any{
		sentences, l.at(h.QuerySpans), l.at(h.KeySpans), r, l.reals(h.Q), columns(h.Q.Cols),
		l.keysIn(h.KV, h.Width), columns(h.KV.Cols),
		h.Width, columns(h.Width / h.Count), h.Causal,
	}, min(sentences.padded, ceilDiv(r.padded, shortSentence), mostBlocks)
}

// attend takes the tensor cores where they can be had. There each head of a sentence has a warp in
// each of so many blocks, which share its tiles.
func (l *lowering) attend(name string, h kernel.Heads, blocksToAHead int, more ...any) {
	inputs, shares := l.heads(h)
	m := l.general(inputs, more)
	tiled := kernels.Module{Precision: m.Precision, Lanes: m.Lanes, Head: h.Width / h.Count}
	if !slices.Contains(kernels.Modules(), tiled) || l.capability < tiled.Capability() {
		l.callIn(m, name, blocks(h.Count, shares), inputs, more)
		return
	}
	// More blocks than fill the card twice would mostly find that there is no sentence left for them.
	headGroups := min(ceilDiv(2*l.fullCard(), blocksToAHead), ceilDiv(32*h.Count*shares, tiled.Threads()))
	l.callIn(tiled, name, blocks(blocksToAHead, headGroups), inputs, more)
}

// tileShares is the number of warps that share the tiles of a head.
const tileShares = 4

func (l *lowering) attention(k *kernel.Attention) {
	l.attend("attention", k.Heads, tileShares, l.reals(k.Y), l.at(k.LogSums))
}

func (l *lowering) attentionWeights(k *kernel.AttentionWeights) {
	inputs, shares := l.heads(k.Heads)
	l.call("attention_weights", blocks(1, shares), inputs, l.at(k.Weights), k.Weights.Cols)
}

func (l *lowering) attentionGrad(k *kernel.AttentionGrad) {
	inputs := []any{l.reals(k.Y), l.at(k.LogSums), l.reals(k.DY)}
	outputs := []any{l.reals(k.DQ), l.rowsOf(k.DKV), l.keysIn(k.DKV, k.Width)}
	l.attend("attention_grad", k.Heads, 2*tileShares, inputs, outputs) // queries and keys have blocks of their own
}

func (l *lowering) cachedAttention(k *kernel.CachedAttention) {
	r, width := l.rowsOf(k.Y), k.Y.Cols
	l.call("cached_attention", warps(r.padded*k.Heads), r, l.reals(k.QKV), l.at(k.Ancestry), l.at(k.Spans),
		width, columns(width/k.Heads), l.reals(k.Cache, k.Y))
}
