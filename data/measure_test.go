package data

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestMeasureCountsEachDirectionAndWeighsScripts(t *testing.T) {
	o := Options{Root: t.TempDir(), CacheDir: t.TempDir(), AllDirections: true}
	o.Train = []Corpus{{Languages: []string{"ru", "zh"}, Path: "train.{lang}"}}
	o.Dev, o.Filter.KeepDuplicates = []Corpus{}, true
	for _, lines := range []int64{10, 10, 30} { // the second comes from the cache, and the third must not
		for language, line := range map[string]string{"ru": "собака бежит по пляжу ещё\n", "zh": "狗在海滩跑\n"} {
			text := strings.Repeat(line, int(lines))
			must(t, os.WriteFile(filepath.Join(o.Root, "train."+language), []byte(text), 0o666))
		}
		const tokens = (1 + 25/5) + (1 + 5*3/5)
		want := Size{Directions: 2, Pairs: 2 * lines, Tokens: tokens * lines, Text: tokens * lines, Signs: 5}
		if got, err := Measure(t.Context(), o); err != nil || got != want {
			t.Errorf("got %+v, %v; want %+v", got, err, want)
		}
	}
}
