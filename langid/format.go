package langid

import (
	"encoding/json"
	"errors"
	"fmt"
)

const formatVersion = 1

type stored struct {
	Version  int       `json:"format_version"`
	Profiles []profile `json:"languages"`
}

// MarshalJSON implements [json.Marshaler].
func (id *Identifier) MarshalJSON() ([]byte, error) {
	return json.Marshal(stored{formatVersion, id.profiles})
}

// Parse reads what [Identifier.MarshalJSON] wrote.
func Parse(content []byte) (*Identifier, error) {
	var s stored
	err := json.Unmarshal(content, &s)
	switch {
	case s.Version > formatVersion:
		return nil, fmt.Errorf("its format is version %d, and this tolk reads up to %d; upgrade tolk",
			s.Version, formatVersion)
	case err != nil:
		return nil, fmt.Errorf("it is damaged: %w", err)
	case s.Version < 1 || len(s.Profiles) == 0:
		return nil, errors.New("it is not a language identifier")
	}
	for _, p := range s.Profiles {
		for _, count := range p.Counts {
			if count < 1 || count > p.Total {
				return nil, fmt.Errorf("it is damaged: the counts of %s do not fit their total", p.Language)
			}
		}
	}
	return newIdentifier(s.Profiles), nil
}
