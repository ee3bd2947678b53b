package vec

import "golang.org/x/sys/cpu"

func accelerated() []*Set {
	if !cpu.ARM64.HasASIMD {
		return nil
	}
	set := neon
	if cpu.ARM64.HasASIMDDP {
		set.MultiplyBytes = multiplyBytesDotNEON
	}
	return []*Set{&set}
}

var neon = Set{
	Name:     "NEON",
	Multiply: multiplyNEON, Pack: packNEON, Transpose: transposeInStrips,
	Quantize: quantizeNEON, MultiplyBytes: multiplyBytesNEON,
	Affine: affineNEON, Combine: combineNEON, Mul: mulNEON, Sigmoid: sigmoidNEON, Tanh: tanhNEON,
	ReLUGrad: reluGradNEON, SigmoidGrad: sigmoidGradNEON, TanhGrad: tanhGradNEON, Dropout: dropoutNEON,
	MaxSum: maxSumNEON, Spread: spreadNEON, Exp: expNEON, SumExp: sumExpNEON,
	Maxima: maximaNEON, FirstAbove: firstAboveNEON,
	Normalize: normalizeNEON, NormalizeGrad: normalizeGradNEON,
	Softmax: softmaxNEON, SoftmaxGrad: softmaxGradNEON, GatherDots: gatherDotsNEON, GatherSum: gatherSumNEON,
	Dot: dotNEON, Score: scoreNEON, ScoreGrad: scoreGradNEON,
	Momentum: momentumNEON, Adam: adamNEON, Adagrad: adagradNEON,
}
