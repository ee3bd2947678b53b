package neural

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/tolk-mt/tolk/model"
	"github.com/tolk-mt/tolk/model/shortlist"
	"github.com/tolk-mt/tolk/translate/system"
)

// CheckShortlist implements [system.Shortlister].
func (s *System) CheckShortlist(r system.Request) error {
	_, err := s.section(r)
	return err
}

// section returns the shortlist for a request, unless that has no translations for its direction.
func (s *System) section(r system.Request) (*shortlist.Section, error) {
	all, err := s.shortlist()
	if err != nil {
		return nil, err
	}
	section := all.Into(r.Direction.To)
	for _, from := range s.Describe().SourcesOf(r) {
		if section == nil || !slices.Contains(section.From, from) {
			return nil, fmt.Errorf("the shortlist was made without text from %s into %s; "+
				"name a source language that it has, take a pivot, or leave it out", from, r.Direction.To)
		}
	}
	return section, nil
}

// readShortlist returns that of the first folder which has one.
func readShortlist(folders []system.Folder, m *model.Model) (s shortlist.Shortlist, err error) {
	for _, f := range folders {
		content, err := fs.ReadFile(f, shortlist.FileName)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err == nil {
			s, err = shortlist.Parse(content, m.Tokenizer)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %s: %w", f.Name, shortlist.FileName, err)
		}
		return s, nil
	}
	name := "the model"
	if len(folders) > 0 {
		name = folders[0].Name
	}
	return nil, fmt.Errorf("%s has no shortlist; make one with tolk shortlist MODEL CONFIG", name)
}
