package eval

import (
	"encoding/json"
	"fmt"

	"github.com/tolk-mt/tolk/internal/textio"
)

// ByMetric holds something for each of some metrics, in order. In JSON it is an object with their keys.
type ByMetric[T any] []Keyed[T]

// Keyed is a value for the metric that has a key.
type Keyed[T any] struct {
	Key   string
	Value T
}

// Get returns a metric's value, if there is one.
func (all ByMetric[T]) Get(key string) (value T, found bool) {
	for _, one := range all {
		if one.Key == key {
			return one.Value, true
		}
	}
	return value, false
}

// Of returns a metric's value, or the zero value.
func (all ByMetric[T]) Of(key string) T {
	value, _ := all.Get(key)
	return value
}

// Set replaces a metric's value, or adds it at the end.
func (all *ByMetric[T]) Set(key string, value T) {
	for i, one := range *all {
		if one.Key == key {
			(*all)[i].Value = value
			return
		}
	}
	*all = append(*all, Keyed[T]{key, value})
}

// Keys returns those of the metrics that have a value.
func (all ByMetric[T]) Keys() []string {
	keys := make([]string, len(all))
	for i, one := range all {
		keys[i] = one.Key
	}
	return keys
}

// MarshalJSON implements [json.Marshaler].
func (all ByMetric[T]) MarshalJSON() ([]byte, error) {
	members := make([]any, len(all))
	for i, one := range all {
		members[i] = map[string]T{one.Key: one.Value}
	}
	return textio.JoinObjects(members...)
}

// UnmarshalJSON reads the members that have a metric's key, in the order of [Keys], and ignores the others.
func (all *ByMetric[T]) UnmarshalJSON(object []byte) (err error) {
	*all, err = ReadSuffixed[T](object, "")
	return err
}

// Suffixed returns the values for writing as JSON, under keys such as "bleu_signature".
func (all ByMetric[T]) Suffixed(suffix string) json.Marshaler {
	suffixed := make(ByMetric[T], len(all))
	for i, one := range all {
		suffixed[i] = Keyed[T]{one.Key + suffix, one.Value}
	}
	return suffixed
}

// ReadSuffixed reads from a JSON object what [ByMetric.Suffixed] wrote, and ignores its other members.
func ReadSuffixed[T any](object []byte, suffix string) (ByMetric[T], error) {
	var members map[string]json.RawMessage
	if err := json.Unmarshal(object, &members); err != nil {
		return nil, err
	}
	var all ByMetric[T]
	for _, key := range Keys() {
		member, found := members[key+suffix]
		if !found {
			continue
		}
		var value T
		if err := json.Unmarshal(member, &value); err != nil {
			return nil, fmt.Errorf("%s: %w", key+suffix, err)
		}
		all.Set(key, value)
	}
	return all, nil
}
