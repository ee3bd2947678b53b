package server

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tolk-mt/tolk/align"
	"github.com/tolk-mt/tolk/translate"
)

func shout(d *document) string {
	d.translations, _ = shouting(context.Background(), task{nBest: 1, links: true}, d.sentences)
	return d.versions()[0]
}

func TestHTMLKeepsItsMarkup(t *testing.T) {
	for source, want := range map[string]string{
		"<P Class='a b'>\n a\n  cat <b>sees</b>&nbsp;it</P>": "<P Class='a b'>\n A CAT <b>SEES</b> IT</P>",
		"<!doctype html><!-- note --><title>a</title>":       "<!doctype html><!-- note --><title>A</title>",
		"<script>if (a<b) c()</script><style>p{}</style>d":   "<script>if (a<b) c()</script><style>p{}</style>D",

		"<noscript><img src=a></noscript><code>a<i>b</i></code>c": "<noscript><img src=a></noscript>" +
			"<code>a<i>b</i></code>C",
		`<span translate="no">a<span>b</span>c</span>d`: `<span translate="no">a<span>b</span>c</span>D`,
		`<a class="x notranslate">a</a><img translate=no>b<br/>12 &c;`: `<a class="x notranslate">a</a>` +
			`<img translate=no>B<br/>12 &amp;C;`,
		"&lt;script&gt;a":                    "&lt;SCRIPT&gt;A",
		`a ("<a>b <i>c</i></a>"), <u>d.</u>`: `A (&#34;<a>B <i>C</i></a>&#34;), <u>D.</u>`,
		"<b>a<br>b</b> c <i></i> d":          "<b>A<br>B</b> C <i></i> D",
		"a <b cut off":                       "A <b cut off",
		"<p>12 &gt; 3</p>":                   "<p>12 &gt; 3</p>",
	} {
		if got := shout(parseHTML(source)); got != want {
			t.Errorf("%q becomes %q, not %q", source, got, want)
		}
	}
}

func TestInlineTagsDoNotCutASentence(t *testing.T) {
	const source = "<p>A <b>red <i>car</i></b> stops.</p><a>Home</a> | <a><b>About</b> us</a>"
	d := parseHTML(source)
	if want := []string{"A red car stops.", "Home", "About us"}; !slices.Equal(d.sentences, want) {
		t.Fatalf("%q, not %q", d.sentences, want)
	}
	for links, want := range map[[4]int]string{
		{0, 2, 1, 3}: "Una <b><i>macchina</i> rossa</b> frena.",
		{2, 0, 1, 3}: "<b><i>Una</i> macchina rossa</b> frena.",
		{0, 0, 0, 1}: "Una macchina rossa <b><i>frena</i></b>.",
		{9, 9, 3, 9}: "Una macchina <b><i>rossa</i></b> frena.",
	} {
		h := translate.Hypothesis{Text: "Una macchina rossa frena."}
		for target, from := range links {
			h.Links = append(h.Links, align.Link{Source: from, Target: target})
		}
		if got := markUp(h, d.markup[0]); got != want {
			t.Errorf("with %v: %q, not %q", links, got, want)
		}
	}
}

func TestNoTagOrWordIsLostOrMade(t *testing.T) {
	parts := strings.Split(
		"<P>|</P>|<CODE>|</CODE>|<BR/>|<A B=C>|</A>|<B>|</B>|<I>X</I>|<U>X <S>X</S></U>| |X| X |1|.", "|")
	tag := regexp.MustCompile("<.*?>")
	summary := func(text string) string {
		tags := slices.Sorted(slices.Values(tag.FindAllString(text, -1)))
		return fmt.Sprint(tags, strings.Join(strings.Fields(tag.ReplaceAllString(text, "")), ""))
	}
	rapid.Check(t, func(t *rapid.T) {
		source := strings.Join(rapid.SliceOfN(rapid.SampledFrom(parts), 30, 200).Draw(t, "parts"), "")
		d := parseHTML(source)
		shout(d)
		for _, list := range d.translations {
			for i := range list[0].Links {
				list[0].Links[i].Source = rapid.IntRange(0, 6).Draw(t, "link")
			}
		}
		if got := d.versions()[0]; summary(got) != summary(source) {
			t.Fatalf("%q becomes %q", source, got)
		}
	})
}
