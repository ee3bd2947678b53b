package neural

import (
	"fmt"
	"strings"
	"sync"

	"github.com/tolk-mt/tolk/model"
	"github.com/tolk-mt/tolk/model/shortlist"
	"github.com/tolk-mt/tolk/translate/system"
)

// Open loads a model folder, or several as a [model.Ensemble]. It does not read the weights' files again.
func Open(folders []system.Folder, settings system.Settings) (s *System, err error) {
	err = mapAll(folders, nil, func(members []*model.Model) error {
		m, err := model.Ensemble(members...)
		if err != nil {
			return fmt.Errorf("%s: %w", names(folders), err)
		}
		s, err = New(m, settings)
		return err
	})
	if err != nil {
		return nil, err
	}
	s.shortlist = sync.OnceValues(func() (shortlist.Shortlist, error) { return readShortlist(folders, s.model) })
	return s, nil
}

// mapAll calls use while the folders' models, after those that are mapped already, are mapped into memory.
func mapAll(folders []system.Folder, mapped []*model.Model, use func([]*model.Model) error) error {
	if len(folders) == 0 {
		return use(mapped)
	}
	var laterErr error // which is not this folder's
	err := model.Map(folders[0], func(m *model.Model) error {
		laterErr = mapAll(folders[1:], append(mapped, m), use)
		return nil
	})
	if err != nil {
		return fmt.Errorf("%s: %w", folders[0].Name, err)
	}
	return laterErr
}

func names(folders []system.Folder) string {
	var all []string
	for _, f := range folders {
		all = append(all, f.Name)
	}
	return strings.Join(all, ", ")
}
