package server

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/html"
)

var (
	// verbatimElements hold code, or markup that the tokenizer passes on as text.
	verbatimElements = strings.Fields("code iframe kbd math noembed noframes noscript plaintext pre samp script style svg textarea var xmp")
	voidElements     = strings.Fields("area base br col embed hr img input link meta source track wbr")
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
	var run []token
	verbatim, depth := "", 0 // the element that is being kept whole, and how many of that name are open
	for tokens := html.NewTokenizer(strings.NewReader(text)); ; {
		kind, raw := tokens.Next(), string(tokens.Raw())
		t, outside := token{tokens.Token(), raw}, depth == 0
		switch {
		case kind == html.StartTagToken && (outside && isVerbatim(t) || !outside && t.Data == verbatim):
			verbatim, depth = t.Data, depth+1
		case kind == html.EndTagToken && !outside && t.Data == verbatim:
			depth--
		}
		inline := (kind == html.StartTagToken || kind == html.EndTagToken) && slices.Contains(inlineElements, t.Data)
		joins := outside && depth == 0 && (inline || kind == html.TextToken)
		if !joins || len(run) == longestRun {
			b.addRun(run)
			run = run[:0]
		}
		if joins {
			run = append(run, t)
		} else if b.keep(raw); kind == html.ErrorToken {
			return b.finish()
		}
	}
}

func isVerbatim(tag token) bool {
	marked := slices.ContainsFunc(tag.Attr, func(a html.Attribute) bool {
		return a.Key == "translate" && strings.EqualFold(a.Val, "no") || a.Key == "class" && slices.Contains(strings.Fields(a.Val), "notranslate")
	})
	return slices.Contains(verbatimElements, tag.Data) || marked && !slices.Contains(voidElements, tag.Data)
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
			if open = open[:len(open)-1]; len(open) == 0 {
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
		if run = run[end:]; len(run) > 0 {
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
			open, starts = append(open, element{opening: t.raw}), append(starts, plain.Len())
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
