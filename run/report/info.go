package report

import (
	"slices"

	"github.com/tolk-mt/tolk/model"
	"github.com/tolk-mt/tolk/run/folder"
	"github.com/tolk-mt/tolk/run/report/layout"
	"github.com/tolk-mt/tolk/translate"
)

// Info describes a model folder or a run folder. It is what `tolk info --json` prints.
type Info struct {
	// Model is nil for a run that has saved none, and Run for a model folder.
	Model *ModelInfo `json:"model,omitempty"`
	Run   *RunInfo   `json:"run,omitempty"`

	dir    string
	record *Run
}

// ModelInfo is a model's config.json, with what its weights add.
type ModelInfo struct {
	model.Config
	Parameters int `json:"parameters"`
	// SHA256 is that by which a fine-tuned model names this one.
	SHA256 string `json:"sha256"`
}

// RunInfo holds a run's manifest.json and, once it is finished, its results.json.
type RunInfo struct {
	Finished bool `json:"finished"`
	// Step is the last that was logged.
	Step     int              `json:"step"`
	Manifest *folder.Manifest `json:"manifest"`
	Results  *folder.Results  `json:"results,omitempty"`
}

// Describe reads a folder. It loads the model whole, and so finds any damage to it.
func Describe(dir string) (info *Info, err error) {
	info = &Info{dir: dir}
	if folder.Status(dir) != folder.New {
		r, err := Read(dir)
		if err != nil {
			return nil, err
		}
		info.record, info.Run = r, &RunInfo{r.Finished(), r.LastStep(), r.Manifest, r.Results}
		if r.Model == nil && !r.Finished() {
			return info, nil
		}
	}
	m, err := translate.Load(dir)
	if err != nil {
		return nil, err
	}
	info.Model = &ModelInfo{m.Config, m.Parameters(), m.Hash()}
	return info, nil
}

func (i *Info) String() string {
	var about layout.Section
	if i.record != nil {
		about = i.record.summary()
	}
	about.Title = i.dir
	if m := i.Model; m != nil {
		hash := facts{{Name: "SHA-256", Value: m.SHA256}}
		about.Facts = slices.Concat(modelFacts(m.Config, m.Parameters), usageFacts(m.Config), hash, about.Facts)
	}
	return about.Text()
}
