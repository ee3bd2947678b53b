package folder

import (
	"cmp"
	"fmt"
	"maps"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/tolk-mt/tolk/train"
)

// fromVersion1 works out the beginning of a run whose manifest holds only its settings. Those do not say
// which were given, so each is taken for a default. Its search could not change, nor could text be added.
func (m *Manifest) fromVersion1() {
	m.Defaults = merged(m.Settings, nil)
	maps.DeleteFunc(m.Defaults, func(_, value string) bool { return value == "" })

	// A run that was made from Go has no settings, and then searches as each model says.
	m.Search.Beam, _ = strconv.Atoi(m.Settings["translate.beam"])
	m.Search.LengthPenalty = m.Settings["translate.length_penalty"]
	m.Search.Alpha, _ = strconv.ParseFloat(m.Settings["translate.alpha"], 64)
	m.Search.MaxLengthRatio, _ = strconv.ParseFloat(m.Settings["translate.max_length_ratio"], 64)

	for _, input := range m.Inputs {
		if input.Role == "monolingual" {
			m.Monolingual++
		}
	}
	// Where a text is several files, or is not used, only the settings have the number.
	_, _ = fmt.Sscanf(m.Settings[MonolingualKey], "a list of %d", &m.Monolingual)
}

// recoverPrecisions serves phases that were stored with their precision only at the end of the device's name.
func (m *Manifest) recoverPrecisions() {
	for i := range m.Phases {
		p := &m.Phases[i]
		p.UsedPrecision = cmp.Or(p.UsedPrecision, precisionInName(p.Device))
	}
}

// precisionInName reads a name such as "cpu (AVX2, 2 threads, float32)".
func precisionInName(device string) string {
	lastWord := device[strings.LastIndex(device, " ")+1:]
	return strings.TrimSuffix(lastWord, ")")
}

func (m *Manifest) selectionOfVersion1() train.Select {
	s := train.Select{Metric: m.Settings["train.select.metric"]}
	_ = yaml.Unmarshal([]byte(m.Settings["train.select.directions"]), &s.Directions) // "all" is no list, and leaves nil
	return s
}

// SeedDrewTests reports whether the run's seed chose the lines of a test set, as it did in version 1.
func (m *Manifest) SeedDrewTests() bool {
	if m.DataRules() > 1 {
		return false
	}
	for key, value := range m.Settings {
		holdsOutTest := strings.HasPrefix(key, "data.test[") && strings.HasSuffix(key, ".holdout")
		if holdsOutTest && value != "" {
			return true
		}
	}
	return false
}
