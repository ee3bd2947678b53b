package server

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/html"
)

var (
	// verbatimElements hold code, or markup that the tokenizer passes on as text.
	verbatimElements = strings.Fields(
		"code iframe kbd math noembed noframes noscript plaintext pre samp script style svg textarea var xmp")
	voidElements = strings.Fields("area base br col embed hr img input link meta source track wbr")
	// inlineElements may stand around some words of a sentence. Any other tag ends the sentence.
	inlineElements = strings.Fields("a abbr b bdi cite del dfn em font i ins mark q s small span strong time u")
)

// longestRun is the most tokens in one sentence, which bounds the work of placing its elements.
const longestRun = 128

// token is text or an inline tag.
type token struct {
	html.Token
	raw string
}

// parseHTML keeps every byte of the tags. Those within a sentence move with their words.
func parseHTML(text string) *document {
	b := builder{document: document{original: text}}
	tokens := html.NewTokenizer(strings.NewReader(text))
	var run []token
	var whole verbatim
	for {
		tokens.Next()
		raw := string(tokens.Raw()) // before Token changes it
		t := token{tokens.Token(), raw}
		keptWhole := whole.holds(t)
		joins := !keptWhole && t.isInline()
		if !joins || len(run) == longestRun {
			b.addRun(run)
			run = run[:0]
		}
		if joins {
			run = append(run, t)
			continue
		}
		b.keep(raw)
		if t.Type == html.ErrorToken {
			return b.finish()
		}
	}
}

// isInline reports text, and the tags that may stand within a sentence.
func (t token) isInline() bool {
	isTag := t.Type == html.StartTagToken || t.Type == html.EndTagToken
	if isTag {
		return slices.Contains(inlineElements, t.Data)
	}
	return t.Type == html.TextToken
}

// verbatim follows the element that is being kept whole.
type verbatim struct {
	name  string
	depth int // how many of that name are open
}

// holds takes the next token, and reports whether it belongs to such an element.
func (v *verbatim) holds(t token) bool {
	inside := v.depth > 0
	switch {
	case !inside && t.Type == html.StartTagToken && isVerbatim(t):
		*v = verbatim{t.Data, 1}
	case inside && t.Type == html.StartTagToken && t.Data == v.name:
		v.depth++
	case inside && t.Type == html.EndTagToken && t.Data == v.name:
		v.depth--
	}
	return inside || v.depth > 0
}

func isVerbatim(tag token) bool {
	marked := slices.ContainsFunc(tag.Attr, forbidsTranslation) && !slices.Contains(voidElements, tag.Data)
	return marked || slices.Contains(verbatimElements, tag.Data)
}

func forbidsTranslation(a html.Attribute) bool {
	if a.Key == "class" {
		return slices.Contains(strings.Fields(a.Val), "notranslate")
	}
	return a.Key == "translate" && strings.EqualFold(a.Val, "no")
}

// closing returns the index of the tag that ends the element which run starts with. It is 0 unless
// that element holds text, and only elements of which the same is true.
func closing(run []token) int {
	if run[0].Type != html.StartTagToken {
		return 0
	}
	var open []int
	lastText := 0
	for i, t := range run {
		switch {
		case t.Type == html.StartTagToken:
			open = append(open, i)
		case t.Type == html.TextToken:
			if strings.TrimSpace(t.Data) != "" {
				lastText = i
			}
		case t.Data != run[open[len(open)-1]].Data || lastText <= open[len(open)-1]:
			return 0
		default:
			open = open[:len(open)-1]
			if len(open) == 0 {
				return i
			}
		}
	}
	return 0
}

// addRun cuts a run at the tags that enclose no words of it.
func (b *builder) addRun(run []token) {
	for len(run) > 0 {
		end, letters := sentenceEnd(run)
		if letters {
			b.addSentence(run[:end])
		} else {
			b.addSeparately(run[:end])
		}
		run = run[end:]
		if len(run) > 0 {
			b.keep(run[0].raw)
			run = run[1:]
		}
	}
}

// sentenceEnd returns the length of the text and whole elements that a run starts with, and whether
// there are letters outside those elements.
func sentenceEnd(run []token) (end int, letters bool) {
	for ; end < len(run); end++ {
		length := closing(run[end:])
		if run[end].Type == html.TextToken {
			letters = letters || strings.ContainsFunc(run[end].Data, unicode.IsLetter)
		} else if length == 0 {
			break
		}
		end += length
	}
	return end, letters
}

// addSeparately takes elements that no words join, such as the links of a menu, one by one.
func (b *builder) addSeparately(run []token) {
	for i := 0; i < len(run); i++ {
		b.keep(run[i].raw)
		if end := i + closing(run[i:]); end > i {
			b.addRun(run[i+1 : end])
			b.keep(run[end].raw)
			i = end
		}
	}
}

func (b *builder) addSentence(run []token) {
	var plain strings.Builder
	open := []element{{}} // the sentence itself, and the elements around the present token
	var starts []int      // where each of those elements starts in plain
	for _, t := range run {
		switch t.Type {
		case html.StartTagToken:
			open = append(open, element{opening: t.raw})
			starts = append(starts, plain.Len())
		case html.EndTagToken:
			last := len(starts) - 1
			e := open[last+1].around(plain.String(), starts[last])
			e.closing = t.raw
			open[last].children = append(open[last].children, e)
			open, starts = open[:last+1], starts[:last]
		default:
			plain.WriteString(t.Data)
		}
	}
	before, content, after := cutSpace(plain.String())
	b.keep(before)
	b.translate(strings.Join(strings.Fields(content), " "))
	b.keep(after)
	b.markup = append(b.markup, open[0].children)
}
