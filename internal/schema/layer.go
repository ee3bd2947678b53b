package schema

import "maps"

// Setting is a checked value and the place that gave it. The value is nil for [Auto].
type Setting struct {
	Key   Key
	Value any
	Place Place
}

// PlaceOfEntry returns where an entry of a list was given, counted from 1. Without one, it is the setting's place.
func (s Setting) PlaceOfEntry(number int) Place {
	entries, _ := s.Value.([]any)
	if !s.Key.HasEntries() || number < 1 || number > len(entries) {
		return s.Place
	}
	return entries[number-1].(map[string]any)[placeField].(Place)
}

// Layer holds the settings of one source, such as a file or the flags, by the path of their key.
type Layer map[string]Setting

// GivesAny reports whether any of the keys has a value other than [Auto].
func (l Layer) GivesAny(paths ...string) bool {
	for _, path := range paths {
		if l[path].Value != nil {
			return true
		}
	}
	return false
}

// Decides reports whether a key, or an alternative to it, has a value other than [Auto].
func (l Layer) Decides(k Key) bool { return l.GivesAny(k.Path) || l.GivesAny(k.Alternatives()...) }

// Replace changes the value of a key that l has, and keeps its place.
func (l Layer) Replace(path string, value any) {
	setting := l[path]
	setting.Value = value
	l[path] = setting
}

// Overlay adds newer settings, each of which replaces its alternatives.
func (l Layer) Overlay(newer Layer) {
	for _, setting := range newer {
		l.remove(setting.Key.Alternatives())
	}
	maps.Copy(l, newer)
}

// Override is [Layer.Overlay] for changes to a file, which also remove the keys that they reset.
func (l Layer) Override(changes Layer) {
	for _, setting := range changes {
		l.remove(setting.Key.Resets())
	}
	l.Overlay(changes)
}

func (l Layer) remove(paths []string) {
	for _, path := range paths {
		delete(l, path)
	}
}

// ChangePaths passes each file's or folder's path through change, within lists too.
func (l Layer) ChangePaths(change func(string) string) {
	for path, setting := range l {
		l.Replace(path, withPaths(setting.Key, setting.Value, change))
	}
}

func withPaths(k Key, value any, change func(string) string) any {
	switch value := value.(type) {
	case string:
		if k.Is("path") {
			return change(value)
		}
	case []any:
		for i, element := range value {
			value[i] = withPaths(k, element, change)
		}
	case map[string]any:
		for _, child := range k.Children() {
			if inner, given := value[child.Name()]; given {
				value[child.Name()] = withPaths(child, inner, change)
			}
		}
	}
	return value
}
