package convert

import (
	"fmt"
	"io"
	"maps"
	"strings"

	"github.com/tolk-mt/tolk/model"
	"github.com/tolk-mt/tolk/subword"
)

// classOf names the model of transformers that computes what ours does. Both add the same sinusoids
// to scaled embeddings, and differ in where they normalise.
var classOf = map[string]struct{ kind, class string }{
	model.PreNorm:  {"pegasus", "PegasusForConditionalGeneration"},
	model.PostNorm: {"marian", "MarianMTModel"},
}

func forHuggingFace(m original) (contents, error) {
	tokenizer, err := tokenizerOf(m)
	if err != nil {
		return contents{}, err
	}
	table := positions(m)
	c := contents{files: map[string]writer{
		"config.json":            jsonFile(networkConfig(m, table.Rows)),
		"generation_config.json": jsonFile(generationConfig(m)),
		"tokenizer.json":         jsonFile(tokenizer),
		"tokenizer_config.json":  jsonFile(tokenizerConfig(m, table.Rows)),
		"model.safetensors": func(w io.Writer) error {
			return model.WriteSafetensors(w, torchWeights(m, table), map[string]string{"format": "pt"})
		},
	}}
	if m.Tagged {
		c.notes = append(c.notes, "start each source with the target language's tag: "+strings.Join(tags(m), ", "))
	}
	return c, nil
}

// symbols returns the ids that both of the model's configurations hold. No text encodes to <unk>, so it can pad.
func symbols(m original) object {
	start, end := m.Template().Start(), m.Template().End()
	return object{
		"bos_token_id": start, "decoder_start_token_id": start, "eos_token_id": end, "pad_token_id": m.subwords.Unknown(),
	}
}

func networkConfig(m original, longest int) object {
	a := m.Architecture
	config := object{
		"model_type": classOf[a.Norm].kind, "architectures": []string{classOf[a.Norm].class},
		"is_encoder_decoder": true, "dtype": "float32",
		"vocab_size": m.Vocabulary, "d_model": a.Width, "max_position_embeddings": longest,
		"activation_function": m.Conventions.Activation, "scale_embedding": true, "forced_eos_token_id": nil,
		"tie_word_embeddings": a.TiedEmbeddings, "share_encoder_decoder_embeddings": a.TiedEmbeddings,
	}
	for stack, layers := range layersOf(a) {
		config[stack+"_layers"] = layers
		config[stack+"_attention_heads"] = a.Heads
		config[stack+"_ffn_dim"] = a.FeedForward
	}
	maps.Copy(config, symbols(m))
	return config
}

func layersOf(a model.Architecture) map[string]int {
	return map[string]int{"encoder": a.EncoderLayers, "decoder": a.DecoderLayers}
}

func generationConfig(m original) object {
	config := object{
		"num_beams": m.Search.Beam, "max_length": 1 + m.Search.MaxLength(m.LongestSource), "min_length": 2,
		"suppress_tokens": neverWritten(m.Model),
	}
	if m.Search.Beam > 1 {
		config["length_penalty"] = m.Search.Alpha
	}
	maps.Copy(config, symbols(m))
	return config
}

// neverWritten lists the pieces that tolk's search leaves out: control symbols and line breaks.
func neverWritten(m *model.Model) (ids []int32) {
	for id, class := range m.Template().Classes(m.Tokenizer) {
		if class == subword.ClassNever {
			ids = append(ids, int32(id))
		}
	}
	return ids
}

func torchWeights(m original, positions model.Matrix) model.Weights {
	a, weights := m.Architecture, model.Weights{}
	// split gives each of their layers an equal part of one of ours.
	split := func(ours, prefix string, theirs ...string) {
		weight, bias := m.Weights[ours+".weight"], m.Weights[ours+".bias"]
		rows, outputs := weight.Rows/len(theirs), bias.Cols/len(theirs)
		for i, name := range theirs {
			part := weight.Data[i*rows*weight.Cols:][:rows*weight.Cols]
			weights[prefix+name+".weight"] = model.Matrix{Rows: rows, Cols: weight.Cols, Data: part}
			weights[prefix+name+".bias"] = model.Matrix{Rows: 1, Cols: outputs, Data: bias.Data[i*outputs:][:outputs]}
		}
	}
	for stack, layers := range layersOf(a) {
		weights["model."+stack+".embed_positions.weight"] = positions
		if a.Norm == model.PreNorm {
			split(stack+".norm", "model."+stack+".", "layer_norm")
		}
		for i := range layers {
			ours, theirs := fmt.Sprintf("%s.%d.", stack, i), fmt.Sprintf("model.%s.layers.%d.", stack, i)
			split(ours+"self.norm", theirs, "self_attn_layer_norm")
			split(ours+"self.qkv", theirs+"self_attn.", "q_proj", "k_proj", "v_proj")
			split(ours+"self.out", theirs+"self_attn.", "out_proj")
			if stack == "decoder" {
				split(ours+"cross.norm", theirs, "encoder_attn_layer_norm")
				split(ours+"cross.q", theirs+"encoder_attn.", "q_proj")
				split(ours+"cross.kv", theirs+"encoder_attn.", "k_proj", "v_proj")
				split(ours+"cross.out", theirs+"encoder_attn.", "out_proj")
			}
			split(ours+"ffn.norm", theirs, "final_layer_norm")
			split(ours+"ffn.in", theirs, "fc1")
			split(ours+"ffn.out", theirs, "fc2")
		}
	}
	if a.TiedEmbeddings || a.Norm == model.PreNorm { // Pegasus has this table even where nothing shares it
		weights["model.shared.weight"] = m.Embedding("source")
	}
	if !a.TiedEmbeddings {
		weights["model.encoder.embed_tokens.weight"] = m.Embedding("source")
		weights["model.decoder.embed_tokens.weight"] = m.Embedding("target")
		weights["lm_head.weight"] = m.Embedding("output")
	}
	return weights
}
