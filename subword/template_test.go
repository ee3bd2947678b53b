package subword_test

import (
	"strings"
	"testing"

	"github.com/tolk-mt/tolk/bpe"
	"github.com/tolk-mt/tolk/lang"
	"github.com/tolk-mt/tolk/subword"
)

var intoGerman = lang.Direction{From: "en", To: "de"}

func learned(t *testing.T) *bpe.Model {
	t.Helper()
	words := bpe.NewCounter()
	words.Add("cat", 2)
	tokenizer, err := bpe.Learn(t.Context(), words, bpe.LearnOptions{Merges: 3, Languages: []string{"de"}})
	if err != nil {
		t.Fatal(err)
	}
	return tokenizer
}

func TestFrames(t *testing.T) {
	tokenizer := learned(t)
	plain, tagged := subword.NewTemplate(tokenizer, false), subword.NewTemplate(tokenizer, true)
	synthetic, err := tagged.BackTranslated(intoGerman)
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		frame subword.Frame
		want  string
	}{
		{plain.Source(intoGerman), "▁cat </s>"},
		{tagged.Source(intoGerman), "<2de> ▁cat </s>"},
		{tagged.Target(intoGerman), "▁cat </s>"},
		{synthetic, "<2de> <bt> ▁cat </s>"},
	} {
		var names []string
		for _, id := range c.frame.Wrap(tokenizer.Encode("cat")) {
			names = append(names, tokenizer.Piece(id))
		}
		if got := strings.Join(names, " "); got != c.want || c.frame.Len() != len(names)-1 {
			t.Errorf("got %q with %d symbols, want %q", got, c.frame.Len(), c.want)
		}
	}
}

// unmarked is the symbols of a tokenizer from another program.
type unmarked struct{ subword.Symbols }

func (unmarked) BackTranslationTag() int32 { return -1 }

func TestAMissingTagIsReported(t *testing.T) {
	tokenizer, intoZulu := learned(t), lang.Direction{From: "en", To: "zu"}
	if err := subword.NewTemplate(tokenizer, false).Check(intoZulu); err != nil {
		t.Errorf("without tags: %v", err)
	}
	tagged := subword.NewTemplate(unmarked{tokenizer}, true)
	if tagged.Check(intoGerman) != nil || tagged.Check(intoZulu) == nil {
		t.Errorf("de gives %v, and zu gives %v", tagged.Check(intoGerman), tagged.Check(intoZulu))
	}
	if _, err := tagged.BackTranslated(intoGerman); err == nil {
		t.Error("a synthetic source was framed without its tag")
	}
}

func TestClasses(t *testing.T) {
	tokenizer := learned(t)
	classes := subword.NewTemplate(tokenizer, true).Classes(tokenizer)
	for name, want := range map[string]int32{
		"▁cat": subword.ClassVisible, "<0xC3>": subword.ClassVisible, "▁": subword.ClassBlank, "</s>": subword.ClassEnd,
		"<s>": subword.ClassNever, "<unk>": subword.ClassNever, "<2de>": subword.ClassNever, "<0x0A>": subword.ClassNever,
	} {
		if id, _ := tokenizer.ID(name); classes[id] != want {
			t.Errorf("%s has class %d, want %d", name, classes[id], want)
		}
	}
}
