package formats

import (
	"slices"
	"strings"
	"testing"
)

// tmx takes units such as "en:A dog|de:Ein Hund".
func tmx(units ...string) string {
	var text strings.Builder
	for _, unit := range units {
		text.WriteString("<tu><prop>no sentence</prop>")
		for variant := range strings.SplitSeq(unit, "|") {
			code, sentence, _ := strings.Cut(variant, ":")
			text.WriteString(`<tuv xml:lang="` + code + `"><note>none</note><seg>` + sentence + "</seg></tuv>")
		}
		text.WriteString("</tu>\n")
	}
	return `<tmx version="1.4"><header/><body>` + "\n" + text.String() + "</body></tmx>"
}

const (
	mtevalStart = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<mteval>\n<srcset>\n<doc><title>No sentence</title>\n"
	wmt         = `<dataset><collection><doc><src lang="en"><p><seg id="1">A dog</seg><seg id="2">A cat</seg></p></src>
<ref lang="de" translator="A"><p><seg id="2">Eine Katze</seg><seg id="1">Ein Hund</seg></p></ref>
<ref lang="de" translator="B"><p><seg id="1">Hund</seg><seg id="2">Katze</seg></p></ref>
<hyp lang="de" system="ours"><p><seg id="1">Wau</seg><seg id="2">Miau</seg></p></hyp></doc>
<doc testsuite="x"><src lang="en"><seg id="1">No reference</seg></src></doc></collection></dataset>`
)

var xmlExamples = []example{
	{name: "a.tmx", content: tmx("EN-GB:A dog|de-DE:Ein Hund|fr:Un chien", "en:No translation",
		"DE:Eine Katze|EN-gb:A cat"), want: twoPairs},
	{name: "a.tmx", content: tmx(`en:A <bpt i="1">&lt;b <sub>title</sub>&gt;</bpt>`+
		`<hi>dog</hi><ept i="1">&lt;/b&gt;</ept>|de:Ein <ph>{1}</ph> Hund`,
		"en:A<ph>&lt;br/&gt;</ph>cat|de:\n  Eine\n  <ut>\\b</ut>Katze\n"), want: twoPairs},
	{name: "a.tmx", content: tmx("en:R&D&#x1F;&nbsp;&amp;\x0bco|de:gr\xfcn"), want: "R&D \u00a0& co=gr\xffn"},
	{name: "a.tmx", content: `<?xml version="1.0" encoding="ISO-8859-1"?>` + tmx("en:green|de:gr\xfcn"),
		want: "green=grün"},
	{name: "a.tmx", content: `<!DOCTYPE tmx [<!ENTITY a "b">]>` + tmx("en:&a;|de:c"), want: "&a;=c"},
	{name: "a.tmx", content: tmx("en-US:color|en-GB:colour|de:Farbe"), want: `!a.tmx:2: en is ambiguous`},
	{name: "a.tmx", content: tmx("en-US:color|de:Farbe", "en-GB:colour|de:Farbe"), want: `!a.tmx:3: en is ambiguous`},
	{name: "a.tmx", content: tmx("en-US:color|de:Farbe", "en-GB:colour|de:Farbe"), request: columns("en-*", "de"),
		want: "color=Farbe|colour=Farbe"},
	{name: "a.tmx", content: tmx("en-US:color|en-GB:colour"), request: languages("en-GB en"), want: "colour=color"},
	{name: "a.tmx", content: tmx("en:A dog|fr:Un chien"), want: `!has no text for de, but for ["en" "fr"]`},
	{name: "a.tmx", content: tmx("en:A dog|de:Ein Hund", "de:Eine Katze|en:A cat"), request: Request{Sides: 2},
		want: twoPairs},
	{name: "a.tmx", content: tmx("en:A dog|de:Ein Hund"), request: Request{Sides: 1},
		want: `!it has text for ["en" "de"]`},
	{name: "a.tmx", content: strings.TrimSuffix(tmx("en:a|de:b"), "</tmx>"),
		want: "!a.tmx:3: cannot be read as XML: unexpected EOF"},

	{name: "a.xlf", content: `<xliff version="1.2"><file source-language="en-US"><body><group>
<trans-unit><source>A <g id="1">dog</g><x id="2"/></source><seg-source>no</seg-source>
<target><mrk>Ein Hund</mrk></target>
  <alt-trans><target>no</target></alt-trans></trans-unit>
<trans-unit><source>New</source><target state="needs-translation">New</target></trans-unit>
<trans-unit><source>Newer</source></trans-unit>
</group></body></file><file source-language="de" target-language="en"><body>
<trans-unit><source>Eine<x ctype="lb"/>Katze</source><target>A cat</target></trans-unit>
</body></file></xliff>`, want: twoPairs},
	{name: "a.xml", content: `<xliff version="2.0" srcLang="en" trgLang="de">
<file><unit><originalData><data>no</data></originalData>
<segment><source>A <pc id="1">dog</pc></source><target>Ein <ph id="2"/> Hund</target></segment>
<ignorable><source> </source></ignorable>
<segment><source>A cat</source><target>Eine Katze</target></segment></unit></file></xliff>`, want: twoPairs},

	{name: "a.sdlxliff", content: `<xliff><file source-language="en" target-language="de">
<trans-unit><source>A<br/>dog</source>
<target>Ein <mrk mtype="x-sdl-deleted"><g>Wolf</g></mrk> <mrk mtype="x-sdl-added">Hund</mrk></target></trans-unit>
<trans-unit translate="no"><source>v1</source><target>v1</target></trans-unit>
<trans-unit><source>A<br>cat</source>
<target><mrk mq:tctype="del">Die</mrk><mrk mq:tctype="ins">Eine</mrk> Katze</target>
</trans-unit></file></xliff>`, want: twoPairs},

	{name: "a.xml", content: wmt, want: twoPairs},
	{name: "a.xml", content: wmt, request: columns("src", "B"), want: "A dog=Hund|A cat=Katze"},
	{name: "a.xml", content: wmt, request: Request{Languages: []string{"de"}, Output: true}, want: "Wau|Miau"},

	{name: "a.XML", content: mtevalStart +
		"<seg id=\"1\"> R&amp;D &lt;è&gt; </seg>\n<seg id=\"2\">AT&T <i>and</i>\nmore</seg><seg/>\n" +
		"</doc></srcset></mteval>\n",
		request: languages("en"), want: "R&D <è>|AT&T and more|"},
	{name: "a.xml", content: mtevalStart + "<seg>one\n<seg>two</seg>", request: languages("en"),
		want: "!a.xml:6: cannot be read as XML: the seg before this one is not closed"},
	{name: "a.xml", content: mtevalStart + strings.Repeat("<a>", 200), request: languages("en"), want: "!100 deep"},
	{name: "a.xml", content: mtevalStart + "</doc></srcset><refset>", request: languages("en"), want: "!more than one"},
	{name: "a.xml", content: mtevalStart, want: "!holds one language"},
	{name: "a.xml", content: "<rss><seg>a</seg></rss>", want: "!root element is rss"},
	{name: "a.xml", content: "plain text\n", want: "!set its format to text"},
}

var sgmlExamples = []example{
	{name: "a.sgm", content: "<srcset>\n<doc>\n<seg id=\"1\">1 < 2 & <b> &quot;</seg>\n" +
		"<SEG id=2>\n two\n lines </SEG><seg id=\"3\"></seg>\n</doc>",
		request: languages("en"), want: `1 < 2 & <b> "|two lines|`},
	{name: "a.sgm", content: "<seg id=\"1\">one\n<seg id=\"2\">two</seg>", request: languages("en"),
		want: "!a.sgm:1: the seg is not closed"},
	{name: "train.tags.en-de.en", content: "<doc>\n <url>x</url>\n one < two \n</doc>", request: languages("en"),
		want: "one < two"},
}

var jsonExamples = []example{
	{name: "a.jsonl", content: `{"id": 1, "translation": {"de": "Ein Hund", "en": "A\ndog"}}` + "\n\n" +
		`{"EN": "A cat", "de_DE": "Eine Katze", "tags": [1]}`, want: twoPairs},
	{name: "a.jsonl", content: `{"id": "7", "translation": {"id": "Anjing", "en": "Dog"}}`, request: languages("en id"),
		want: "Dog=Anjing"},
	{name: "a.jsonl", content: `{"target": "Ein Hund", "source": "A dog"}` + "\n" +
		`{"from":"de","to":"en","source":"Eine Katze","target":"A cat"}`, want: twoPairs},
	{name: "a.jsonl", content: `{"q": "A dog", "a": {"b": null}}`, request: columns("q", "a.b"), want: "A dog="},
	{name: "a.jsonl", content: `{"url": "x", "text": "A dog"}`, request: languages("en"), want: "A dog"},
	{name: "a.jsonl", content: `{"id": 1, "en": "A dog", "de": "Ein Hund", "url": "x"}`, request: everything,
		want: "A dog=Ein Hund"},
	{name: "a.jsonl", content: `{"en": "A dog", "de": "Ein Hund"}` + "\n" + `{"de": "Eine Katze", "en": "A cat"}`,
		request: Request{Sides: 2}, want: twoPairs},
	{name: "a.jsonl", content: `{"id": 7, "en": "Dog", "bahasa": "Anjing"}`, request: languages("en id"),
		want: `!"id" holds a number`},
	{name: "a.jsonl", content: `{"id": 7, "text": "Anjing"}`, request: languages("id"), want: "Anjing"},
	{name: "a.jsonl", content: `{"id": 7, "source": "Dog", "target": "Anjing"}`, request: languages("en id"),
		want: "Dog=Anjing"},
	{name: "a.jsonl", content: `{"en": "\"\ud83d\"", "de": 1.50, "x": {"y": {"z": [true]}}}` + "\n" +
		`{"en": "\x", "de": "b"}`,
		want: "\"\ufffd\"=1.50|line 2: the line is not a JSON object"},
	{name: "a.json", content: "[\n{\"en\": \"A dog\",\n\"de\": \"Ein Hund\"},\n" +
		"7, {\"en\": \"A cat\", \"de\": \"Eine Katze\"}]",
		want: "A dog=Ein Hund|line 4: the line is not a JSON object|A cat=Eine Katze"},
	{name: "a.json", content: "[\n{\"en\": \"a\", \"de\": \"b\"},\n{\"en\"", want: "!a.json:2: cannot be read as JSON"},
	{name: "a.jsonl", content: `{"en": "a", "de": "b"}` + "\n" + `{"en": "cut`,
		want: "a=b|line 2: the line is not a JSON object"},
	{name: "a.jsonl", content: `{"en": "a", "fr": "b"}`, want: "!has no text for de"},
	{name: "a.parquet", content: "PAR1 and no more\n", want: "!is no Parquet file"},
}

func TestStructuredFormats(t *testing.T) {
	checkExamples(t, slices.Concat(xmlExamples, sgmlExamples, jsonExamples))
}

func TestUnitsWithoutATranslationAreCounted(t *testing.T) {
	r := readIn(t.TempDir(), "a.tmx", tmx("en:a|de:b", "en:c", "de:d|fr:e"), enDe)
	if len(r.notices) != 1 || !strings.HasPrefix(r.notices[0], "2 of its entries") {
		t.Errorf("got %q", r.notices)
	}
}

func TestNoEntryMayBeEndless(t *testing.T) {
	endless := strings.Repeat(strings.Repeat("a", 1023)+"\n", 17<<10)
	checkExamples(t, []example{
		{name: "a.tmx", content: "<tmx><tu>" + endless, want: "!within 16 MiB"},
		{name: "a.tmx", content: "<tmx><tu" + strings.Repeat(` a=">"`, 12<<10), want: "!a tag is longer than 64 KiB"},
		{name: "a.tmx", content: "<tmx><tu>" + strings.Repeat("<tuv><seg/></tuv>", 1500) + "</tu></tmx>",
			want: "!more than 1000 texts"},
		{name: "a.json", content: `["` + strings.ReplaceAll(endless, "\n", " "), want: "!within 16 MiB"},
		{name: "a.tsv", content: strings.ReplaceAll(endless, "\n", " "), want: "!a.tsv:1: the line is longer than 16 MiB"},
	})
}
