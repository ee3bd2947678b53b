package schema

import (
	"encoding"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

func (r *Reader) scalar(k Key, t reflect.Type, text string) (any, error) {
	if isText(t) {
		value := reflect.New(t)
		err := value.Interface().(encoding.TextUnmarshaler).UnmarshalText([]byte(text))
		return value.Elem().Interface(), err
	}
	switch t.Kind() {
	case reflect.Bool:
		return boolean(text)
	case reflect.Int, reflect.Uint64, reflect.Float64:
		return number(t, k.bounds(), text)
	}
	if choices := k.Choices(); len(choices) > 0 {
		return choice(choices, text)
	}
	if k.Is("path") {
		return r.path(k, text)
	}
	return text, nil
}

func boolean(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "true", "yes", "on":
		return true, nil
	case "false", "no", "off":
		return false, nil
	}
	return false, fmt.Errorf("expected true or false, but found %q", clip(text))
}

func choice(choices []string, text string) (string, error) {
	text = strings.ToLower(text)
	if !slices.Contains(choices, text) {
		return "", fmt.Errorf("unknown choice %q; choose one of %s", clip(text), strings.Join(choices, ", "))
	}
	return text, nil
}

// number reads decimal digits whatever their leading zeros, where YAML would read 010 as eight.
func number(t reflect.Type, allowed bounds, text string) (any, error) {
	digits := strings.ReplaceAll(text, "_", "")
	unsigned, err := strconv.ParseUint(digits, 10, 64)
	if err == nil && t.Kind() == reflect.Uint64 {
		return unsigned, nil
	}
	x, err := strconv.ParseFloat(digits, 64)
	switch {
	case err != nil || math.IsNaN(x) || math.IsInf(x, 0):
		return nil, fmt.Errorf("expected a number such as 4000 or 0.3, but found %q", clip(text))
	case !allowed.contain(x):
		return nil, fmt.Errorf("%s is out of range; it must be %s", clip(text), allowed)
	case t.Kind() == reflect.Float64:
		return x, nil
	case x != math.Trunc(x) || math.Abs(x) > math.MaxInt32:
		return nil, fmt.Errorf("expected a whole number below two billion, but found %s", clip(text))
	}
	return int(x), nil
}

func (r *Reader) path(k Key, text string) (string, error) {
	path, err := ExpandHome(text)
	if err == nil && r.fromWorkDir && !k.schema.IsLocated(path) {
		return filepath.Abs(path)
	}
	return path, err
}

// ExpandHome expands a leading ~, which no shell does inside a file or after an equals sign.
func ExpandHome(path string) (string, error) {
	rest, inHome := strings.CutPrefix(path, "~/")
	if !inHome {
		return path, nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, rest), err
}

// bounds is an interval such as "[0,1)" or "(0,)". Without an upper end, high is infinite.
type bounds struct {
	low, high         float64
	openLow, openHigh bool
}

func (k Key) bounds() bounds {
	tag := k.Tag("range")
	low, high, _ := strings.Cut(strings.Trim(tag, "[]()"), ",")
	b := bounds{high: math.Inf(1), openLow: strings.HasPrefix(tag, "("), openHigh: strings.HasSuffix(tag, ")")}
	b.low, _ = strconv.ParseFloat(low, 64) // tags are well formed
	if high != "" {
		b.high, _ = strconv.ParseFloat(high, 64)
	}
	return b
}

func (b bounds) hasHigh() bool { return !math.IsInf(b.high, 1) }

func (b bounds) contain(x float64) bool {
	tooLow := x < b.low || x == b.low && b.openLow
	tooHigh := x > b.high || x == b.high && b.openHigh
	return !tooLow && !tooHigh
}

func (b bounds) String() string {
	low, high := strconv.FormatFloat(b.low, 'f', -1, 64), strconv.FormatFloat(b.high, 'f', -1, 64)
	text := "at least " + low
	if b.openLow {
		text = "above " + low
	}
	switch {
	case !b.hasHigh():
		return text
	case b.openHigh:
		return text + " and below " + high
	default:
		return text + " and at most " + high
	}
}
