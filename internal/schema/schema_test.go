package schema

import (
	"errors"
	"maps"
	"reflect"
	"slices"
	"testing"
)

type shelf struct {
	Kind  string `key:"kind" choices:"wall floor" resets:"size"`
	Width *int   `key:"width" default:"auto" range:"[1,300]" or:"boards" is:"size"`
	Count *int   `key:"boards" range:"[1,)" or:"width"`
	Depth *int   `key:"depth" range:"(0,60)" is:"size"`
	Books []struct {
		Title string `key:"title"`
	} `key:"books"`
}

var shelves = &Schema{Type: reflect.TypeFor[shelf]()}

func read(text string) (Layer, error) {
	node, err := Parse(text, "shelf.yaml")
	if err != nil {
		return nil, err
	}
	layer := Layer{}
	return layer, NewReader("shelf.yaml").Read(shelves.Top(), node, layer)
}

func TestMistakesHaveTheirLineAndKey(t *testing.T) {
	for _, test := range []struct {
		text, key string
		line      int
	}{
		{"kind: wall\ndepth: 60", "depth", 2},
		{"width: 1\n\nboards: 2", "boards", 3},
		{"books:\n- title: a\n- titel: b", "books", 3},
		{"kind: wall\n---\nkind: floor", "", 2},
		{"kind: wall\nbooks:\n\t- a", "", 3},
	} {
		_, err := read(test.text)
		mistake, typed := errors.AsType[*Error](err)
		if !typed || mistake.Key != test.key || mistake.Place != (Place{Source: "shelf.yaml", Line: test.line}) {
			t.Errorf("%q gives %#v", test.text, err)
		}
	}
}

func TestAFlagRemovesWhatItReplaces(t *testing.T) {
	for flag, want := range map[string][]string{
		"depth=5":    {"depth", "width"},
		"boards=2":   {"boards", "depth"},
		"kind=floor": {"kind"},
	} {
		file, fileErr := read("width: 80\ndepth: 30")
		flags, flagErr := shelves.ReadFlags([]string{flag})
		if err := errors.Join(fileErr, flagErr); err != nil {
			t.Fatal(err)
		}
		file.Override(flags)
		if got := slices.Sorted(maps.Keys(file)); !slices.Equal(got, want) {
			t.Errorf("--set %s leaves %v, not %v", flag, got, want)
		}
	}
}

func TestEachEntryHasItsPlace(t *testing.T) {
	layer, err := read("books: [\n  {title: a},\n  {title: b}]")
	if err != nil {
		t.Fatal(err)
	}
	for entry, line := range []int{1, 2, 3, 1} {
		if got := layer["books"].PlaceOfEntry(entry); got.Line != line {
			t.Errorf("entry %d is at %s, not line %d", entry, got, line)
		}
	}
}
