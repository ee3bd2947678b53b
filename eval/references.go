package eval

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

func checkReferences(refs [][]string) error {
	if len(refs) == 0 {
		return errors.New("there is no reference to score against; give at least one")
	}
	for r, ref := range refs {
		text := Text{fmt.Sprintf("reference %d", r+1), ref}
		if err := checkLineCounts(text, Text{"reference 1", refs[0]}); err != nil {
			return err
		}
	}
	if len(refs[0]) == 0 {
		return errors.New("the reference has no lines, so there is nothing to score")
	}
	return nil
}

func checkLineCounts(a, b Text) error {
	if len(a.Lines) == len(b.Lines) {
		return nil
	}
	noun, remedy := "lines", "both need one line for each source sentence"
	if len(a.Lines) == 1 {
		noun = "line"
	}
	for _, text := range []Text{a, b} {
		extra := text.Lines[min(len(a.Lines), len(b.Lines)):]
		if len(extra) > 0 && strings.TrimSpace(strings.Join(extra, "")) == "" {
			remedy += ", so check the blank lines at the end of " + text.Name
		}
	}
	return fmt.Errorf("%s has %d %s but %s has %d; %s", a.Name, len(a.Lines), noun, b.Name, len(b.Lines), remedy)
}

// appendReferences appends the references that a line has. A blank one beside others is missing: as
// the nearest in length to a short hypothesis, it would cancel BLEU's brevity penalty.
func appendReferences(texts []string, refs [][]string, line int) []string {
	before := len(texts)
	for _, ref := range refs {
		if strings.TrimFunc(ref[line], isSpace) != "" {
			texts = append(texts, ref[line])
		}
	}
	if len(texts) > before {
		return texts
	}
	for _, ref := range refs {
		texts = append(texts, ref[line])
	}
	return texts
}

// countReferences returns how many references each line has, or "var" if that varies.
func countReferences(refs [][]string) string {
	texts := appendReferences(nil, refs, 0)
	count := len(texts)
	for line := range refs[0] {
		texts = appendReferences(texts[:0], refs, line)
		if len(texts) != count {
			return "var"
		}
	}
	return strconv.Itoa(count)
}

// firstReferences returns the first reference that each line has.
func firstReferences(refs [][]string) []string {
	var first []string
	for line := range refs[0] {
		first = appendReferences(first, refs, line)[:line+1]
	}
	return first
}
