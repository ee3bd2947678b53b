package backtranslate_test

import (
	"context"
	"fmt"
	"iter"
	"log"
	"os"

	"github.com/tolk-mt/tolk/lang"
	"github.com/tolk-mt/tolk/run/backtranslate"
	"github.com/tolk-mt/tolk/translate"
)

// lines is monolingual text in memory.
type lines []string

func (l lines) Len() int { return len(l) }

func (l lines) From(first int) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		for _, line := range l[first:] {
			if !yield(line, nil) {
				return
			}
		}
	}
}

func ExampleJob() {
	dir, err := os.MkdirTemp("", "synthetic")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	job := backtranslate.Job{
		Folder: dir, Name: "news", Direction: lang.Direction{From: "en", To: "it"},
		Text: lines{"Un gatto.", "Roma"},
		// This is usually the method of a translate.Translator.
		Translate: func(context.Context, []string, translate.Options) ([]string, error) {
			return []string{"A cat.", "Roma"}, nil
		},
	}
	fmt.Println(job.Run(context.Background()))
	// Output: news en>it: kept 1 of 2, 1 copied <nil>
}
