package server

import (
	"cmp"

	"golang.org/x/text/language"
	"golang.org/x/text/language/display"
)

type listedLanguage struct {
	Code    string   `json:"code"`
	Name    string   `json:"name"`
	Targets []string `json:"targets"`
}

func (s *Server) languages() (list []listedLanguage) {
	for _, code := range s.catalog.languages {
		list = append(list, s.listed(code))
	}
	return list
}

func (s *Server) listed(code string) listedLanguage {
	l := listedLanguage{code, code, s.catalog.targets(code)}
	if tag, err := language.Parse(code); err == nil {
		l.Name = cmp.Or(display.English.Tags().Name(tag), code)
	}
	return l
}

// settings tells a client's interface what to offer.
func (s *Server) settings() map[string]any {
	keyed, first := s.options.APIKey != "", s.catalog.directions[0]
	return map[string]any{
		"apiKeys": keyed, "keyRequired": keyed, "charLimit": -1, "frontendTimeout": 300,
		"suggestions": false, "filesTranslation": false, "supportedFilesFormat": []string{},
		"language": map[string]any{"source": s.listed(first.From), "target": s.listed(first.To)},
	}
}
