package bpe

import "google.golang.org/protobuf/encoding/protowire"

func appendBytes(out []byte, number protowire.Number, value []byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(out, number, protowire.BytesType), value)
}

func appendNumber(out []byte, number protowire.Number, value uint64) []byte {
	return protowire.AppendVarint(protowire.AppendTag(out, number, protowire.VarintType), value)
}

// field is the value of a protobuf field: bytes or a number, by its wire type.
type field struct {
	bytes  []byte
	number uint64
}

func eachField(message []byte, visit func(protowire.Number, field) error) error {
	for len(message) > 0 {
		number, wireType, size := protowire.ConsumeTag(message)
		var f field
		if size > 0 {
			message = message[size:]
			switch wireType {
			case protowire.BytesType:
				f.bytes, size = protowire.ConsumeBytes(message)
			case protowire.VarintType:
				f.number, size = protowire.ConsumeVarint(message)
			case protowire.Fixed32Type:
				var bits uint32
				bits, size = protowire.ConsumeFixed32(message)
				f.number = uint64(bits)
			default:
				size = protowire.ConsumeFieldValue(number, wireType, message)
			}
		}
		if size < 0 {
			return damaged("it cannot be parsed")
		}
		if err := visit(number, f); err != nil {
			return err
		}
		message = message[size:]
	}
	return nil
}

// spec holds the fields of a message of settings. Its getters take the format's default.
type spec map[protowire.Number]field

func (s spec) set(number protowire.Number, f field) error {
	s[number] = f
	return nil
}

func (s spec) number(number protowire.Number, absent uint64) uint64 {
	if f, ok := s[number]; ok {
		return f.number
	}
	return absent
}

func (s spec) text(number protowire.Number, absent string) string {
	if f := s[number]; len(f.bytes) > 0 {
		return string(f.bytes)
	}
	return absent
}
