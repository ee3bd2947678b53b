package schema

import "fmt"

// Place is where something was given.
type Place struct {
	// Source is a file, a recipe, or a flag such as "--set seed".
	Source string
	// Line counts from 1. It is 0 for the source as a whole.
	Line int
}

func (p Place) String() string {
	if p.Line == 0 {
		return p.Source
	}
	return fmt.Sprintf("%s:%d", p.Source, p.Line)
}

// Errorf returns an [Error] at p.
func (p Place) Errorf(key, format string, args ...any) error {
	return &Error{Place: p, Key: key, Err: fmt.Errorf(format, args...)}
}

// Error is a mistake in a file or flag.
type Error struct {
	Place Place
	// Key is the dotted path of the key at fault, or of the section around it. It is empty at the top.
	Key string
	Err error
}

func (e *Error) Error() string { return fmt.Sprintf("%s: %v", e.Place, e.Err) }

func (e *Error) Unwrap() error { return e.Err }
