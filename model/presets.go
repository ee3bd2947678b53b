package model

import (
	"fmt"
	"slices"
	"strings"
)

var presets = []struct {
	name string
	Architecture
}{
	{"transformer-tiny", transformerOf(4, 128, 256, 4)},
	{"transformer-mini", transformerOf(4, 192, 512, 6)},
	{"transformer-small", transformerOf(6, 256, 1024, 4)},
	{"transformer-base", transformerOf(6, 512, 2048, 8)},
	{"transformer-big", transformerOf(6, 1024, 4096, 16)},
	{"gru-small", gruOf(256)},
	{"gru", gruOf(1024)},
}

func transformerOf(layers, width, feedForward, heads int) Architecture {
	return Architecture{
		Kind: KindTransformer, EncoderLayers: layers, DecoderLayers: layers, Width: width, TiedEmbeddings: true,
		FeedForward: feedForward, Heads: heads, Norm: PreNorm,
	}
}

func gruOf(width int) Architecture {
	return Architecture{
		Kind: KindRecurrent, EncoderLayers: 1, DecoderLayers: 1, Width: width, TiedEmbeddings: true,
		Cell: GRU, State: width,
	}
}

// Presets returns the names of the ready-made architectures.
func Presets() []string {
	names := make([]string, len(presets))
	for i, p := range presets {
		names[i] = p.name
	}
	return names
}

// Preset returns a ready-made architecture.
func Preset(name string) (Architecture, error) {
	i := slices.Index(Presets(), name)
	if i < 0 {
		return Architecture{}, fmt.Errorf("unknown preset %q; choose %s", name, strings.Join(Presets(), ", "))
	}
	return presets[i].Architecture, nil
}
