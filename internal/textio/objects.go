package textio

import (
	"bytes"
	"fmt"
)

// JoinObjects returns one JSON object with the members of several, in order. It lets a MarshalJSON
// method put members whose keys vary between the fields of two structs.
func JoinObjects(objects ...any) ([]byte, error) {
	var members [][]byte
	for _, object := range objects {
		var encoded bytes.Buffer
		if err := NewJSONEncoder(&encoded, "").Encode(object); err != nil {
			return nil, err
		}
		inner, isObject := bytes.CutPrefix(encoded.Bytes(), []byte("{"))
		if !isObject {
			return nil, fmt.Errorf("a %T is not a JSON object", object)
		}
		inner = bytes.TrimSuffix(inner, []byte("}\n"))
		if len(inner) > 0 {
			members = append(members, inner)
		}
	}
	return fmt.Appendf(nil, "{%s}", bytes.Join(members, []byte(","))), nil
}
