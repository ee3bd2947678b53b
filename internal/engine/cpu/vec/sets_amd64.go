package vec

import "golang.org/x/sys/cpu"

func accelerated() []*Set {
	switch x := &cpu.X86; {
	case !x.HasAVX2 || !x.HasFMA:
		return nil
	case x.HasAVX512F && x.HasAVX512DQ && x.HasAVX512VL && x.HasAVX512BW && x.HasBMI2:
		wide := avx512
		if x.HasAVX512VNNI { // whose products take unsigned bytes on the left
			wide.MultiplyBytes, wide.LeftFlip = multiplyBytesAVX512, 0x80808080
		}
		if x.HasAVX512BF16 { // AMD's cores do twice the work in it, and Intel's no more than in float32
			const amd = 'A' | 'u'<<8 | 't'<<16 | 'h'<<24
			wide.Halves = &Halves{
				Halve: halveAVX512, Pack: packHalvesAVX512, Multiply: multiplyHalvesAVX512, Fast: vendor() == amd,
			}
		}
		return []*Set{&avx2, &wide}
	}
	return []*Set{&avx2}
}

var avx2 = Set{
	Name:     "AVX2",
	Multiply: multiplyAVX2, Pack: packAVX2, Transpose: transposeInStrips,
	Quantize: quantizeAVX2, MultiplyBytes: multiplyBytesAVX2,
	Affine: affineAVX2, Combine: combineAVX2, Mul: mulAVX2, Sigmoid: sigmoidAVX2, Tanh: tanhAVX2,
	ReLUGrad: reluGradAVX2, SigmoidGrad: sigmoidGradAVX2, TanhGrad: tanhGradAVX2, Dropout: dropoutAVX2,
	MaxSum: maxSumAVX2, Spread: spreadAVX2, Exp: expAVX2, SumExp: sumExpAVX2,
	Maxima: maximaAVX2, FirstAbove: firstAboveAVX2,
	Normalize: normalizeAVX2, NormalizeGrad: normalizeGradAVX2,
	Softmax: softmaxAVX2, SoftmaxGrad: softmaxGradAVX2, GatherDots: gatherDotsAVX2, GatherSum: gatherSumAVX2,
	Dot: dotAVX2, Score: scoreAVX2, ScoreGrad: scoreGradAVX2,
	Momentum: momentumAVX2, Adam: adamAVX2, Adagrad: adagradAVX2,
}

var avx512 = Set{
	Name:     "AVX-512",
	Multiply: multiplyAVX512, Pack: packAVX512, Transpose: transposeInStrips,
	Quantize: quantizeAVX512, MultiplyBytes: multiplyBytesAVX2,
	Affine: affineAVX512, Combine: combineAVX512, Mul: mulAVX512, Sigmoid: sigmoidAVX512, Tanh: tanhAVX512,
	ReLUGrad: reluGradAVX512, SigmoidGrad: sigmoidGradAVX512, TanhGrad: tanhGradAVX512, Dropout: dropoutAVX512,
	MaxSum: maxSumAVX512, Spread: spreadAVX512, Exp: expAVX512, SumExp: sumExpAVX512,
	Maxima: maximaAVX512, FirstAbove: firstAboveAVX512,
	Normalize: normalizeAVX512, NormalizeGrad: normalizeGradAVX512,
	Softmax: softmaxAVX512, SoftmaxGrad: softmaxGradAVX512, GatherDots: gatherDotsAVX512, GatherSum: gatherSumAVX512,
	Dot: dotAVX512, Score: scoreAVX512, ScoreGrad: scoreGradAVX512,
	Momentum: momentumAVX512, Adam: adamAVX512, Adagrad: adagradAVX512,
}
