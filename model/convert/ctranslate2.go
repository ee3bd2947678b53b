package convert

import (
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/tolk-mt/tolk/bpe"
	"github.com/tolk-mt/tolk/internal/engine/kernel"
	"github.com/tolk-mt/tolk/model"
)

func forCTranslate2(m original) (contents, error) {
	if m.Architecture.Heads > math.MaxInt16 {
		return contents{}, fmt.Errorf("CTranslate2 takes at most %d heads, and the model has %d",
			math.MaxInt16, m.Architecture.Heads)
	}
	spec := newSpec(m)
	for _, v := range spec.variables {
		if int64(len(v.data)) > math.MaxUint32 {
			return contents{}, fmt.Errorf("CTranslate2 takes matrices below 4 GiB, and %s is %v; train with fewer subwords",
				v.name, v.shape)
		}
	}
	vocabulary := make([]string, m.Vocabulary)
	for id := range vocabulary {
		vocabulary[id] = m.subwords.Piece(int32(id))
	}
	start, end := vocabulary[m.Template().Start()], vocabulary[m.Template().End()]
	c := contents{files: map[string]writer{
		"model.bin":              spec.write,
		"shared_vocabulary.json": jsonFile(vocabulary),
		"config.json": jsonFile(object{
			"unk_token": vocabulary[m.subwords.Unknown()], "bos_token": start, "eos_token": end,
			"decoder_start_token": start, "add_source_bos": false, "add_source_eos": true,
			"layer_norm_epsilon": m.Conventions.NormEpsilon,
		}),
		bpe.FileName: func(w io.Writer) error {
			_, err := w.Write(m.subwords.Bytes())
			return err
		},
	}}
	if form := normalForm(m); form != "" {
		c.notes = append(c.notes, "normalise each source to "+form+" before SentencePiece splits it")
	}
	if len(m.Text.Replace) > 0 {
		const note = "make these replacements in each source before SentencePiece splits it: %q"
		c.notes = append(c.notes, fmt.Sprintf(note, m.Text.Replace))
	}
	if m.Tagged {
		const note = "put the target language's tag before the pieces of each source: "
		c.notes = append(c.notes, note+strings.Join(tags(m), ", "))
	}
	return c, nil
}

// What model.bin declares itself to be.
const (
	binaryVersion = 6
	specName      = "TransformerSpec"
	specRevision  = 7
)

// The element types of model.bin.
const (
	typeFloat32 = 0
	typeInt8    = 1
	typeInt16   = 2
)

type variable struct {
	name    string
	shape   []int // none for a scalar
	element byte
	data    []byte
}

// spec is the content of model.bin.
type spec struct {
	weights   model.Weights
	variables []variable
	aliases   [][2]string         // a name, and the variable that it stands for
	stored    map[*float32]string // the variable that holds each matrix
}

func newSpec(m original) *spec {
	s, a, table := &spec{weights: m.Weights, stored: map[*float32]string{}}, m.Architecture, positions(m)
	s.matrix("decoder/embeddings/weight", m.Embedding("target"))
	s.matrix("decoder/projection/weight", m.Embedding("output"))
	s.matrix("encoder/embeddings_0/weight", m.Embedding("source"))
	for _, stack := range []string{"encoder", "decoder"} {
		s.scalar(stack+"/num_heads", typeInt16, binary.LittleEndian.AppendUint16(nil, uint16(a.Heads))...)
		s.scalar(stack+"/activation", typeInt8, 0) // ReLU
		s.scalar(stack+"/scale_embeddings", typeInt8, 1)
		s.matrix(stack+"/position_encodings/encodings", table)
		if a.Norm == model.PreNorm {
			s.scalar(stack+"/pre_norm", typeInt8, 1)
			s.norm(stack, stack)
		} else {
			s.scalar(stack+"/pre_norm", typeInt8, 0)
		}
	}
	for i := range a.EncoderLayers {
		s.layer("encoder", i)
	}
	for i := range a.DecoderLayers {
		s.layer("decoder", i)
		s.branch(fmt.Sprintf("decoder/layer_%d/attention", i), fmt.Sprintf("decoder.%d.cross", i), "q", "kv", "out")
	}
	return s
}

func (s *spec) layer(stack string, i int) {
	theirs, ours := fmt.Sprintf("%s/layer_%d", stack, i), fmt.Sprintf("%s.%d", stack, i)
	s.branch(theirs+"/self_attention", ours+".self", "qkv", "out")
	s.branch(theirs+"/ffn", ours+".ffn", "in", "out")
}

func (s *spec) branch(theirs, ours string, projections ...string) {
	s.norm(theirs, ours)
	for i, name := range projections {
		linear := fmt.Sprintf("%s/linear_%d", theirs, i)
		s.matrix(linear+"/weight", s.weights[ours+"."+name+".weight"])
		s.vector(linear+"/bias", ours+"."+name+".bias")
	}
}

func (s *spec) norm(theirs, ours string) {
	s.vector(theirs+"/layer_norm/gamma", ours+".norm.weight")
	s.vector(theirs+"/layer_norm/beta", ours+".norm.bias")
}

// matrix stores a matrix once, however many names it has.
func (s *spec) matrix(name string, m model.Matrix) {
	if first, ok := s.stored[&m.Data[0]]; ok {
		s.aliases = append(s.aliases, [2]string{name, first})
		return
	}
	s.stored[&m.Data[0]] = name
	s.variables = append(s.variables, variable{name, []int{m.Rows, m.Cols}, typeFloat32, kernel.Bytes(m.Data)})
}

func (s *spec) vector(theirs, ours string) {
	data := s.weights[ours].Data
	s.variables = append(s.variables, variable{theirs, []int{len(data)}, typeFloat32, kernel.Bytes(data)})
}

func (s *spec) scalar(name string, element byte, data ...byte) {
	s.variables = append(s.variables, variable{name, nil, element, data})
}

func (s *spec) write(w io.Writer) error {
	head := appendCount(nil, binaryVersion)
	head = appendName(head, specName)
	head = appendCount(head, specRevision)
	head = appendCount(head, len(s.variables))
	for _, v := range s.variables {
		head = append(appendName(head, v.name), byte(len(v.shape)))
		for _, size := range v.shape {
			head = appendCount(head, size)
		}
		for _, part := range [][]byte{appendCount(append(head, v.element), len(v.data)), v.data} {
			if _, err := w.Write(part); err != nil {
				return err
			}
		}
		head = nil
	}
	tail := appendCount(nil, len(s.aliases))
	for _, alias := range s.aliases {
		tail = appendName(appendName(tail, alias[0]), alias[1])
	}
	_, err := w.Write(tail)
	return err
}

func appendCount(out []byte, count int) []byte {
	return binary.LittleEndian.AppendUint32(out, uint32(count))
}

// appendName appends a length and a C string.
func appendName(out []byte, name string) []byte {
	return append(append(binary.LittleEndian.AppendUint16(out, uint16(len(name)+1)), name...), 0)
}
