package bpe

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/tolk-mt/tolk/internal/atomicfile"
)

// FileName is what a model folder calls its subword model.
const FileName = "bpe.model"

// maxFileBytes is the largest model that is read: room for over three million pieces.
const maxFileBytes = 64 << 20

// Field numbers of the messages in SentencePiece's sentencepiece_model.proto.
const (
	modelPiece        = 1
	modelTrainer      = 2
	modelNormalizer   = 3
	modelDenormalizer = 5

	pieceName  = 1
	pieceScore = 2
	pieceKind  = 3

	trainerAlgorithm     = 3
	trainerSize          = 4
	trainerSpaceAsSuffix = 24
	trainerByteFallback  = 35
	trainerBOS           = 46
	trainerEOS           = 47

	normalizerName           = 1
	normalizerRules          = 2
	normalizerLeadingSpace   = 3
	normalizerCollapseSpaces = 4
	normalizerMarkSpaces     = 5
)

// Values of trainerAlgorithm.
const (
	unigramAlgorithm = 1
	bpeAlgorithm     = 2
)

// Load reads a model from a file, or from the model folder or run folder that holds one.
func Load(path string) (*Model, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		for _, inside := range []string{filepath.Join(path, FileName), filepath.Join(path, "model", FileName)} {
			if info, err := os.Stat(inside); err == nil && !info.IsDir() {
				return Load(inside)
			}
		}
		return nil, fmt.Errorf("%s holds no %s; give a subword model, a model folder or a run folder", path, FileName)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	content, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	if err := errors.Join(err, file.Close()); err != nil {
		return nil, err
	}
	m, err := Parse(content)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return m, nil
}

// Save writes the model to a file, making its folder if need be.
func (m *Model) Save(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), fs.ModePerm); err != nil {
		return err
	}
	return atomicfile.WriteBytes(path, m.Bytes())
}

// Bytes returns the model in SentencePiece's format.
func (m *Model) Bytes() []byte {
	var out, message []byte
	for _, p := range m.pieces {
		message = appendBytes(message[:0], pieceName, []byte(p.name))
		message = protowire.AppendTag(message, pieceScore, protowire.Fixed32Type)
		message = protowire.AppendFixed32(message, math.Float32bits(p.score))
		if p.kind != normalKind {
			message = appendNumber(message, pieceKind, uint64(p.kind))
		}
		out = appendBytes(out, modelPiece, message)
	}
	message = appendNumber(message[:0], trainerAlgorithm, bpeAlgorithm)
	message = appendNumber(message, trainerSize, uint64(m.Size()))
	message = appendNumber(message, trainerByteFallback, 1)
	message = appendBytes(message, trainerBOS, []byte(m.Piece(m.bos)))
	message = appendBytes(message, trainerEOS, []byte(m.Piece(m.eos)))
	out = appendBytes(out, modelTrainer, message)

	message = appendBytes(message[:0], normalizerName, []byte("identity"))
	message = appendNumber(message, normalizerLeadingSpace, 1)
	message = appendNumber(message, normalizerCollapseSpaces, 0)
	message = appendNumber(message, normalizerMarkSpaces, 1)
	return appendBytes(out, modelNormalizer, message)
}

// Parse reads a SentencePiece model. It refuses one that this package would encode differently.
func Parse(content []byte) (*Model, error) {
	if len(content) > maxFileBytes {
		return nil, damaged("it is larger than %d MiB", maxFileBytes>>20)
	}
	pieces := make([]piece, 0, len(content)/14) // a piece takes about 16 bytes
	specs := map[protowire.Number]spec{}
	err := eachField(content, func(number protowire.Number, f field) error {
		switch number {
		case modelPiece:
			p, err := parsePiece(f.bytes)
			pieces = append(pieces, p)
			return err
		case modelTrainer, modelNormalizer, modelDenormalizer:
			if specs[number] == nil {
				specs[number] = spec{}
			}
			return eachField(f.bytes, specs[number].set)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	trainer, normalizer := specs[modelTrainer], specs[modelNormalizer]
	if err := checkSettings(trainer, normalizer, specs[modelDenormalizer]); err != nil {
		return nil, err
	}
	return newModel(pieces, trainer.text(trainerBOS, bosName), trainer.text(trainerEOS, eosName))
}

// checkSettings refuses those under which SentencePiece would encode otherwise than this package.
func checkSettings(trainer, normalizer, denormalizer spec) error {
	algorithm := trainer.number(trainerAlgorithm, unigramAlgorithm)
	normalizes := normalizer.text(normalizerRules, "") != "" || denormalizer.text(normalizerRules, "") != ""
	marksSpaces := normalizer.number(normalizerLeadingSpace, 1) != 0 && normalizer.number(normalizerMarkSpaces, 1) != 0
	switch {
	case trainer == nil || normalizer == nil:
		return damaged("its settings are missing")
	case algorithm == unigramAlgorithm:
		return unsupported("is a unigram model")
	case algorithm != bpeAlgorithm:
		return unsupported("is not a BPE model")
	case trainer.number(trainerByteFallback, 0) == 0:
		return unsupported("has no byte fallback")
	case normalizes:
		return unsupported("normalises text (%s)", normalizer.text(normalizerName, "by its own rules"))
	case normalizer.number(normalizerCollapseSpaces, 1) != 0:
		return unsupported("removes extra spaces")
	case !marksSpaces || trainer.number(trainerSpaceAsSuffix, 0) != 0:
		return unsupported("does not start every word with %s", spaceMark)
	}
	return nil
}

func parsePiece(message []byte) (piece, error) {
	p := piece{kind: normalKind}
	err := eachField(message, func(number protowire.Number, f field) error {
		switch number {
		case pieceName:
			p.name = string(f.bytes)
		case pieceScore:
			p.score = math.Float32frombits(uint32(f.number))
		case pieceKind:
			p.kind = kind(min(f.number, math.MaxUint8))
		}
		return nil
	})
	if err == nil && (p.name == "" || math.IsNaN(float64(p.score))) {
		err = damaged("a piece has no name or no score")
	}
	return p, err
}

func damaged(format string, args ...any) error {
	return fmt.Errorf("not a SentencePiece model, or a damaged one: %s; copy it again, or make one with tolk bpe learn",
		fmt.Sprintf(format, args...))
}

func unsupported(format string, args ...any) error {
	return fmt.Errorf("this SentencePiece model %s, which tolk does not support; "+
		"make one with tolk bpe learn, or with spm_train "+
		"--model_type=bpe --byte_fallback --normalization_rule_name=identity --remove_extra_whitespaces=false",
		fmt.Sprintf(format, args...))
}
