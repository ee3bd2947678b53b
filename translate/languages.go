package translate

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tolk-mt/tolk/lang"
)

// findDirection spells a source and a target as the model does. A source that is left out stays so.
func findDirection(trained lang.Directions, source, target string) (d lang.Direction, err error) {
	targets := trained.Targets()
	switch {
	case target != "":
		d.To, err = findLanguage(target, targets, "the model does not translate into")
	case len(targets) == 1:
		d.To = targets[0]
	default:
		err = fmt.Errorf("the model writes several languages; choose the target from %s", strings.Join(targets, ", "))
	}
	if err == nil && source != "" {
		d.From, err = findLanguage(source, trained.Sources(), "the model does not translate from")
	}
	return d, err
}

// findLanguage is [lang.Find] with the words in which to refuse a code that matches none.
func findLanguage(wanted string, known []string, refusal string) (string, error) {
	code, err := lang.Find(wanted, known)
	if errors.Is(err, lang.ErrNoMatch) {
		return "", fmt.Errorf("%s %q; choose from %s", refusal, wanted, strings.Join(known, ", "))
	}
	return code, err
}

// bridge is a pivot language, as the first step's model and the second's spell it.
type bridge struct{ written, read string }

// findBridge refuses a pivot unless the first model writes it and the second reads it.
func findBridge(first, second lang.Directions, pivot string) (b bridge, err error) {
	written, read := first.Targets(), second.Sources()
	readAs := func(code string) []string {
		return slices.DeleteFunc(slices.Clone(read), func(other string) bool { return !lang.Match(code, other) })
	}
	bridges := slices.DeleteFunc(slices.Clone(written), func(code string) bool { return len(readAs(code)) == 0 })
	if len(bridges) == 0 {
		return b, fmt.Errorf("cannot pivot: the first step can only write %s, and the second can only read %s; "+
			"give a model into the pivot and then one out of it", strings.Join(written, ", "), strings.Join(read, ", "))
	}
	b.written, err = findLanguage(pivot, bridges, "cannot pivot through")
	if err == nil {
		b.read, err = findLanguage(pivot, readAs(b.written), "cannot pivot through")
	}
	return b, err
}
