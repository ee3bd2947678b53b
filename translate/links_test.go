package translate

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tolk-mt/tolk/align"
	"github.com/tolk-mt/tolk/internal/engine/cpu"
	"github.com/tolk-mt/tolk/model"
	"github.com/tolk-mt/tolk/model/modeltest"
	"github.com/tolk-mt/tolk/train/learn"
)

// reverser learns to write a few words backwards, so its true links are known.
func reverser(t *testing.T, a model.Architecture) (*Translator, func() string) {
	m, random := modeltest.New(t, a).Initialized(1), rand.New(rand.NewPCG(1, 1))
	words := strings.Fields("cat dog book school cane libro gatto garden")
	sentence := func() string {
		random.Shuffle(len(words), func(i, j int) { words[i], words[j] = words[j], words[i] })
		return strings.Join(words[:2+random.IntN(4)], " ")
	}
	adam := learn.Optimizer{Name: learn.AdamW, LearningRate: 0.01, Betas: [2]float64{0.9, 0.98}, ClipNorm: 1}
	l, err := learn.New(cpu.New(1), m, learn.Options{Optimizer: adam}, 300)
	check(t, err)
	const steps = 400
	for step := 1; step <= steps; step++ {
		var source, target [][]int32
		for range 16 {
			text := sentence()
			backwards := strings.Fields(text)
			slices.Reverse(backwards)
			source = append(source, modeltest.Source(m, text, "it"))
			target = append(target, modeltest.Target(m, strings.Join(backwards, " ")))
		}
		check(t, l.Step(step, source, target, 1-float64(step)/steps))
	}
	m, err = l.Model()
	check(t, err)
	return open(t, m), sentence
}

func TestLinksFollowTheAttentionOfEitherArchitecture(t *testing.T) {
	for _, a := range []model.Architecture{
		{
			Kind: model.KindTransformer, EncoderLayers: 1, DecoderLayers: 1,
			Width: 32, FeedForward: 32, Heads: 1, Norm: model.PreNorm,
		},
		{Kind: model.KindRecurrent, EncoderLayers: 1, DecoderLayers: 1, Width: 16, State: 16, Cell: model.GRU},
	} {
		translator, sentence := reverser(t, a)
		var sources []string
		for range 50 {
			sources = append(sources, sentence())
		}
		right, all := 0, 0
		for i, list := range nBest(t, translator, sources, 2, Options{Alignments: true}) {
			source, target := strings.Fields(sources[i]), strings.Fields(list[0].Text)
			for _, l := range list[0].Links {
				if source[l.Source] == target[l.Target] {
					right++
				}
			}
			all += len(target)
			if len(list[1].Links) != len(strings.Fields(list[1].Text)) {
				t.Errorf("%q has the links %v", list[1].Text, list[1].Links)
			}
		}
		if right*10 < all*8 {
			t.Errorf("%s: %d of %d links are right", a.Kind, right, all)
		}
	}
}

func TestLinksThroughAPivotAreChained(t *testing.T) {
	first := []align.Link{{Source: 2, Target: 0}, {Source: 0, Target: 1}}
	second := []align.Link{{Source: 0, Target: 0}, {Source: 1, Target: 1}, {Source: 0, Target: 2}}
	if got := string(align.AppendLinks(nil, compose(first, second))); got != "0-1 2-0 2-2" {
		t.Error(got)
	}
}

func TestAttentionCoversEveryPiece(t *testing.T) {
	m, _ := halfTrained(t, "pre-norm", "it", "ro")
	a := nBest(t, open(t, m), []string{"The cat\nA dog"}, 1, Options{To: "it", Alignments: true})[0][0].Attention
	if len(a) != 2 || len(a[0].Source) != len(m.Tokenizer.Encode("The cat"))+2 || len(a[0].Weights) != len(a[0].Target) {
		t.Fatalf("got %v", a)
	}
	last, sum := len(a[0].Target)-1, float32(0)
	for i := range a[0].Source {
		sum += a[0].Weights[last][i]
	}
	if a[0].Target[last] != "</s>" || !(sum > 0.999 && sum < 1.001) {
		t.Errorf("the last piece is %q, with weights that sum to %g", a[0].Target[last], sum)
	}
}
