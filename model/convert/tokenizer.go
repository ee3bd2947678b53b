package convert

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tolk-mt/tolk/lang"
)

// tokenizerOf returns a tokenizer.json that gives tolk's ids. Its pieces hold real spaces, so that
// a U+2581 in the text stays what it is.
func tokenizerOf(m original) (object, error) {
	normalizers, err := normalizersOf(m)
	if err != nil {
		return nil, err
	}
	vocabulary := map[string]int32{}
	for id := range int32(m.Vocabulary) {
		vocabulary[tokenName(m, id)] = id
	}
	beforeSpaces := object{
		"type": "Split", "pattern": object{"String": " "}, "behavior": "MergedWithNext", "invert": false,
	}
	return object{
		"version": "1.0", "added_tokens": addedTokens(m),
		"normalizer":     object{"type": "Sequence", "normalizers": normalizers},
		"pre_tokenizer":  beforeSpaces,
		"model":          object{"type": "BPE", "byte_fallback": true, "vocab": vocabulary, "merges": merges(m, vocabulary)},
		"post_processor": postProcessor(m),
		"decoder": object{"type": "Sequence", "decoders": []object{
			{"type": "ByteFallback"}, {"type": "Fuse"}, {"type": "Strip", "content": " ", "start": 1, "stop": 0},
		}},
	}, nil
}

// addedTokens lists the control symbols. Only one that is not special is found in the text, as a tag must be.
func addedTokens(m original) []object {
	added, languageTags := []object{}, tags(m)
	for id := range int32(m.Vocabulary) {
		if !m.subwords.IsControl(id) {
			continue
		}
		name := tokenName(m, id)
		added = append(added, object{
			"id": id, "content": name, "special": !slices.Contains(languageTags, name),
			"normalized": false, "single_word": false, "lstrip": false, "rstrip": false,
		})
	}
	return added
}

// merges lists each way to make a piece of two others, in the order of merging.
func merges(m original, vocabulary map[string]int32) [][2]string {
	all := [][2]string{}
	for id := range int32(m.Vocabulary) {
		name := tokenName(m, id)
		if name != m.subwords.Text(id) { // a symbol or a byte
			continue
		}
		for at := range name {
			_, hasLeft := vocabulary[name[:at]]
			_, hasRight := vocabulary[name[at:]]
			if hasLeft && hasRight {
				all = append(all, [2]string{name[:at], name[at:]})
			}
		}
	}
	return all
}

// postProcessor ends a source as the template does.
func postProcessor(m original) object {
	id := m.Template().End()
	name := m.subwords.Piece(id)
	sequence := func(id string) object { return object{"Sequence": object{"id": id, "type_id": 0}} }
	end := object{"SpecialToken": object{"id": name, "type_id": 0}}
	return object{
		"type":           "TemplateProcessing",
		"single":         []object{sequence("A"), end},
		"pair":           []object{sequence("A"), sequence("B"), end},
		"special_tokens": object{name: object{"id": name, "ids": []int32{id}, "tokens": []string{name}}},
	}
}

func tokenName(m original, id int32) string {
	return strings.Replace(m.subwords.Piece(id), "\u2581", " ", 1)
}

func tokenizerConfig(m original, longest int) object {
	return object{
		"tokenizer_class": "PreTrainedTokenizerFast", "model_input_names": []string{"input_ids", "attention_mask"},
		"model_max_length":     longest,
		"bos_token":            m.subwords.Piece(m.Template().Start()),
		"eos_token":            m.subwords.Piece(m.Template().End()),
		"pad_token":            m.subwords.Piece(m.subwords.Unknown()),
		"split_special_tokens": true, "clean_up_tokenization_spaces": false,
	}
}

// normalizersOf applies the model's text rules, and then trims the text and starts its first word.
func normalizersOf(m original) (steps []object, err error) {
	if form := normalForm(m); form != "" {
		steps = append(steps, object{"type": form})
	}
	normalize, err := lang.Rules{Normalize: m.Text.Normalize}.Compile()
	if err != nil {
		return nil, err
	}
	rules := slices.Clone(m.Text.Replace)
	for i := range rules {
		rules[i][0] = normalize(rules[i][0])
		for _, earlier := range rules[:i] {
			if disturbs(earlier, rules[i]) {
				return nil, fmt.Errorf("a Hugging Face tokenizer replaces text one rule after another, "+
					"so %q would change what %q finds; export to %s, or train with text.replace rules that do not overlap",
					earlier, rules[i], CTranslate2)
			}
		}
		steps = append(steps, object{"type": "Replace", "pattern": object{"String": rules[i][0]}, "content": rules[i][1]})
	}
	trim := object{"type": "Strip", "strip_left": true, "strip_right": true}
	return append(steps, trim, object{"type": "Prepend", "prepend": " "}), nil
}

// disturbs reports whether applying one [old, new] rule to a whole text before another may differ
// from applying both in one pass: the later one may match across what the earlier one finds or leaves.
func disturbs(earlier, later [2]string) bool {
	found, left, sought := earlier[0], earlier[1], later[0]
	overlapsFound := startsInside(sought, found)
	startsWithLeft := left != "" && agree(left, sought)
	overlapsLeft := startsInside(sought, left) || startsInside(left, sought)
	return overlapsFound || startsWithLeft || overlapsLeft
}

// startsInside reports whether b can start after the first character of a and before its end.
func startsInside(a, b string) bool {
	for at := range a {
		if at > 0 && agree(a[at:], b) {
			return true
		}
	}
	return false
}

func agree(a, b string) bool { return strings.HasPrefix(a, b) || strings.HasPrefix(b, a) }
