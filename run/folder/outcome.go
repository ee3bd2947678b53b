package folder

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/tolk-mt/tolk/bpe"
	"github.com/tolk-mt/tolk/langid"
	"github.com/tolk-mt/tolk/model"
)

// outcomeFiles are those of a finished training, beside its translations. The model's configuration
// goes last, so that a model folder which has one is complete.
var outcomeFiles = []string{
	AnalysisFile,
	filepath.Join(ModelDir, langid.FileName),
	filepath.Join(ModelDir, bpe.FileName),
	filepath.Join(ModelDir, model.WeightsFile),
	modelConfigFile,
}

// CopyOutcome gives f the model, the translations and the analysis behind some results. Other files stay.
func (f *Folder) CopyOutcome(results *Results) error {
	if err := f.RemoveTranslationsBut(results.Tests); err != nil {
		return err
	}
	from := At(results.Dir)
	for _, test := range results.Tests {
		name := TranslationFile(test)
		content, err := os.ReadFile(from.Path(name))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return err
		}
		if err := f.WriteEditable(name, content); err != nil {
			return err
		}
	}
	for _, name := range outcomeFiles {
		if err := f.Copy(name, from); err != nil {
			return err
		}
	}
	return nil
}
