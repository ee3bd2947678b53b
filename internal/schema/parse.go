package schema

import (
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Parse returns the one document in the text of a file. That is an empty value if there is none.
func Parse(text, file string) (*yaml.Node, error) {
	node, mistake := parse(text)
	if mistake != nil {
		return nil, mistake.at(Place{Source: file, Line: mistake.line}, "")
	}
	return node, nil
}

func parse(text string) (*yaml.Node, *syntaxError) {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	var first, second yaml.Node
	err := decoder.Decode(&first)
	if errors.Is(err, io.EOF) {
		return &yaml.Node{Kind: yaml.ScalarNode, Line: 1}, nil
	}
	if err != nil {
		return nil, newSyntaxError(err)
	}

	err = decoder.Decode(&second)
	switch {
	case errors.Is(err, io.EOF):
	case err != nil:
		return nil, newSyntaxError(err)
	case !isEmpty(second.Content[0]):
		return nil, &syntaxError{line: second.Line, problem: "a second document starts here"}
	}
	return first.Content[0], nil
}

type syntaxError struct {
	line    int
	problem string
}

// parserPrefix starts the YAML library's errors, which have their line nowhere else.
var parserPrefix = regexp.MustCompile(`^yaml: (?:line (\d+): )?`)

func newSyntaxError(err error) *syntaxError {
	message := err.Error()
	match := parserPrefix.FindStringSubmatch(message)
	if match == nil {
		return &syntaxError{line: 1, problem: message}
	}
	line, _ := strconv.Atoi(match[1]) // the first line goes unnamed
	return &syntaxError{line: max(1, line), problem: message[len(match[0]):]}
}

func (e *syntaxError) at(place Place, key string) error {
	const advice = "use plain spaces, not tabs or no-break spaces, and put a path that has {lang} in quotes"
	return place.Errorf(key, "not valid YAML near here (%s); %s", e.problem, advice)
}

// Resolve returns what an alias stands for, and any other node as it is.
func Resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// isEmpty reports a key with nothing after it. A word that YAML reads as null stays that word.
func isEmpty(node *yaml.Node) bool {
	return node.Kind == yaml.ScalarNode && node.Value == "" && node.Style == 0
}

func isQuoted(node *yaml.Node) bool {
	return node.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0
}

// Describe names a node in a message.
func Describe(node *yaml.Node) string {
	switch node.Kind {
	case yaml.MappingNode:
		return "keys with values"
	case yaml.SequenceNode:
		return "a list"
	default:
		return strconv.Quote(clip(node.Value))
	}
}
