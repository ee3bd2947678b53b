package export

import (
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/tolk-mt/tolk/model"
)

// classOf names the model of transformers that computes what ours does. Both add the same sinusoids
// to scaled embeddings, and differ in where they normalise.
var classOf = map[string]struct{ kind, class string }{
	model.PreNorm:  {"pegasus", "PegasusForConditionalGeneration"},
	model.PostNorm: {"marian", "MarianMTModel"},
}

func forHuggingFace(m *model.Model) (contents, error) {
	tokenizer, err := tokenizerOf(m)
	if err != nil {
		return contents{}, err
	}
	a, table := m.Architecture, positions(m)
	// No text encodes to <unk>, so it can pad.
	symbols := object{"bos_token_id": m.BOS, "decoder_start_token_id": m.BOS, "eos_token_id": m.EOS, "pad_token_id": m.BPE.Unknown()}
	config := object{
		"model_type": classOf[a.Norm].kind, "architectures": []string{classOf[a.Norm].class}, "is_encoder_decoder": true, "dtype": "float32",
		"vocab_size": m.Vocabulary, "d_model": a.Width, "max_position_embeddings": table.Rows,
		"activation_function": m.Conventions.Activation, "scale_embedding": true, "forced_eos_token_id": nil,
		"tie_word_embeddings": a.TiedEmbeddings, "share_encoder_decoder_embeddings": a.TiedEmbeddings,
	}
	for stack, layers := range map[string]int{"encoder": a.EncoderLayers, "decoder": a.DecoderLayers} {
		config[stack+"_layers"], config[stack+"_attention_heads"], config[stack+"_ffn_dim"] = layers, a.Heads, a.FeedForward
	}
	generation := object{
		"num_beams": m.Search.Beam, "max_length": 1 + m.Search.MaxLength(m.LongestSource), "min_length": 2, "suppress_tokens": neverWritten(m),
	}
	if m.Search.Beam > 1 {
		generation["length_penalty"] = m.Search.Alpha
	}
	for key, id := range symbols {
		config[key], generation[key] = id, id
	}
	c := contents{files: map[string]writer{
		"config.json":            jsonFile(config),
		"generation_config.json": jsonFile(generation),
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

// neverWritten lists the pieces that tolk's search leaves out: control symbols and line breaks.
func neverWritten(m *model.Model) (ids []int32) {
	isControl := func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp) }
	for id := range int32(m.Vocabulary) {
		if id != m.EOS && m.BPE.IsControl(id) || strings.ContainsFunc(m.BPE.Text(id), isControl) {
			ids = append(ids, id)
		}
	}
	return ids
}

func torchWeights(m *model.Model, positions model.Matrix) model.Weights {
	a, weights := m.Architecture, model.Weights{}
	// split gives each of their layers an equal part of one of ours.
	split := func(ours, prefix string, theirs ...string) {
		weight, bias := m.Weights[ours+".weight"], m.Weights[ours+".bias"]
		rows, outputs := weight.Rows/len(theirs), bias.Cols/len(theirs)
		for i, name := range theirs {
			weights[prefix+name+".weight"] = model.Matrix{Rows: rows, Cols: weight.Cols, Data: weight.Data[i*rows*weight.Cols:][:rows*weight.Cols]}
			weights[prefix+name+".bias"] = model.Matrix{Rows: 1, Cols: outputs, Data: bias.Data[i*outputs:][:outputs]}
		}
	}
	for stack, layers := range map[string]int{"encoder": a.EncoderLayers, "decoder": a.DecoderLayers} {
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
