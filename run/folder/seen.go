package folder

import (
	"path/filepath"

	"github.com/tolk-mt/tolk/data"
	"github.com/tolk-mt/tolk/lang"
)

// SeenBy returns what a model of some directions was trained on, if its folder still lies in its run's.
func SeenBy(modelDir string, directions []lang.Direction) (data.Seen, error) {
	absolute, err := filepath.Abs(modelDir)
	if err != nil || filepath.Base(absolute) != ModelDir {
		return data.Seen{}, err
	}
	m, err := At(filepath.Dir(absolute)).ReadManifest()
	if m == nil || err != nil {
		return data.Seen{}, nil //nolint:nilerr // the model is whole without its run
	}
	seen := data.Seen{Directions: directions}
	for _, input := range m.Inputs {
		if input.Role == "train" {
			seen.Files = append(seen.Files, input.SHA256)
		}
	}
	pinned, err := m.Pin(data.Pinned{})
	seen.HeldOut = pinned.HeldOut
	return seen, err
}
