package server_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/tolk-mt/tolk/lang"
	"github.com/tolk-mt/tolk/server"
	"github.com/tolk-mt/tolk/translate"
	"github.com/tolk-mt/tolk/translate/system"
)

// pets stands in for a model that [translate.Open] would read.
type pets struct{}

func (pets) Describe() system.Description {
	return system.Description{Directions: lang.Directions{{From: "en", To: "it"}}}
}

func (pets) Translate(
	_ context.Context, segments []system.Segment, _ system.Request,
) (lists [][]system.Hypothesis, _ error) {
	for _, s := range segments {
		lists = append(lists, []system.Hypothesis{{Text: strings.ReplaceAll(s.Text, "dog", "cane")}})
	}
	return lists, nil
}

func ExampleNew() {
	models := []server.Model{{Name: "pets", Translator: translate.FromSystem(pets{})}}
	s, err := server.New(models, server.DefaultOptions())
	if err != nil {
		log.Fatal(err)
	}
	answer := httptest.NewRecorder()
	s.ServeHTTP(answer, httptest.NewRequest(http.MethodPost, "/translate?source=en&target=it&q=dog", nil))
	fmt.Print(s.Routes(), answer.Body)
	// Output: [en>it: pets] {"translatedText":"cane"}
}
