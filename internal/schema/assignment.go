package schema

import (
	"errors"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Find returns the key at a dotted path.
func (s *Schema) Find(path string) (Key, error) {
	k := s.Top()
	for name := range strings.SplitSeq(strings.TrimSpace(path), ".") {
		if !k.IsSection() {
			return k, fmt.Errorf("%s can only be set as a whole, as in '%[1]s=...'", k.Path)
		}
		child, known := k.Child(name)
		if !known {
			return k, errors.New(unknownKey(k, name))
		}
		k = child
	}
	return k, nil
}

// ReadFlags reads the "key=value" of each --set. Of two, the later wins. Paths start from the working folder.
func (s *Schema) ReadFlags(assignments []string) (Layer, error) {
	flags := Layer{}
	for _, assignment := range assignments {
		path, _, _ := strings.Cut(assignment, "=")
		r := &Reader{place: Place{Source: "--set " + clip(path)}, fromWorkDir: true}
		settings, err := r.assignment(s, assignment)
		if err != nil {
			return nil, err
		}
		flags.Overlay(settings)
	}
	return flags, nil
}

// ReadAssignment reads a "key=value" that was given at some place.
func (s *Schema) ReadAssignment(assignment string, place Place) (Layer, error) {
	r := &Reader{place: place}
	return r.assignment(s, assignment)
}

func (r *Reader) assignment(s *Schema, assignment string) (Layer, error) {
	path, text, ok := strings.Cut(assignment, "=")
	if !ok {
		return nil, r.place.Errorf("", "write key=value, such as train.max_epochs=10")
	}
	k, err := s.Find(path)
	if err != nil {
		return nil, &Error{Place: r.place, Key: k.Path, Err: err}
	}

	node, mistake := parse(text)
	quoted := mistake == nil && isQuoted(node)
	if k.Is("path") && !quoted { // a file's name may hold what YAML would take for a comment or a mapping
		node = &yaml.Node{Kind: yaml.ScalarNode, Value: text}
	} else if mistake != nil {
		return nil, mistake.at(r.place, k.Path)
	}
	settings := Layer{}
	return settings, r.Read(k, node, settings)
}
