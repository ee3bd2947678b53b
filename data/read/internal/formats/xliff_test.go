package formats

import (
	"fmt"
	"strings"
	"testing"
)

func xliff1(body string) string {
	return `<xliff version="1.2"><file source-language="en" target-language="de">` + body + "</file></xliff>"
}

func xliff2(body string) string {
	return `<xliff version="2.0" srcLang="en" trgLang="de"><file>` + body + "</file></xliff>"
}

// marked takes ids and texts in turn.
func marked(segments ...string) string {
	var parts []string
	for i := 0; i < len(segments); i += 2 {
		parts = append(parts, fmt.Sprintf(`<mrk mtype="seg" mid="%s">%s</mrk>`, segments[i], segments[i+1]))
	}
	return strings.Join(parts, " ")
}

func paragraph(target, more string) string {
	return "<trans-unit><source>A dog A fox A cat</source><seg-source><g>" +
		marked("1", "A dog", "2", "A fox", "3", "A <g>cat</g>") + "</g></seg-source><target>" + target + "</target>" +
		more + "</trans-unit>"
}

const (
	dog = "<source>A dog</source><target>Ein Hund</target>"
	cat = "<source>A cat</source><target>Eine Katze</target>"
	fox = "<source>A fox</source><target>Ein Fuchs</target>"
)

var (
	halfTranslated = xliff1(paragraph(marked("1", "Ein Hund", "2", "", "3", "Eine Katze"), ""))
	withDrafts     = xliff2(`<unit><segment state="final">` + dog + `</segment><segment state="initial">` + fox +
		`</segment><segment>` + cat + `</segment></unit>`)
)

func TestXLIFFGivesFinishedSegments(t *testing.T) {
	foxIn := func(unit, target string) string {
		const layout = "<trans-unit %s><source>A fox</source><target %s>Ein Fuchs</target></trans-unit>"
		return fmt.Sprintf(layout, unit, target)
	}
	around := func(units ...string) string {
		return xliff1("<trans-unit>" + dog + "</trans-unit>" + strings.Join(units, "") +
			"<trans-unit>" + cat + "</trans-unit>")
	}
	var examples []example
	for _, content := range []string{
		halfTranslated,
		withDrafts,
		xliff1(paragraph(marked("3", "Eine Katze", "1", "Ein Hund"), "")),
		xliff1(paragraph(marked("1", "Ein Hund", "2", "Ein Fuchs", "3", "Eine Katze"), `<sdl:seg-defs>
			<sdl:seg id="1" conf="Translated"/><sdl:seg id="2" conf="Draft"/><sdl:seg id="3"/></sdl:seg-defs>`)),
		xliff1(paragraph(marked("1", "Ein Hund", "2", "A fox", "3", "Eine Katze"),
			`<sdl:seg-defs><sdl:seg id="2"/></sdl:seg-defs>`)),
		around(`<group translate="no"><group>`, foxIn("", ""), `</group></group>`, foxIn(`translate="no"`, "")),
		around(foxIn("", `state="needs-translation"`), foxIn("", `state="new"`),
			foxIn(`mq:status="PartiallyEdited"`, "")),
		around(foxIn("", `state="needs-review-translation" state-qualifier="fuzzy-match"`)),
		xliff2(`<group translate="no"><unit><segment>` + fox + `</segment></unit>` +
			`<unit translate="yes"><segment>` + dog + `</segment></unit></group>` +
			`<unit translate="no"><segment>` + fox + `</segment></unit><unit><segment>` + cat +
			`</segment></unit>`),
		xliff2(`<unit><segment><source>A dog</source><target order="3">Ein Hund</target></segment>
			<ignorable><source> </source></ignorable>
			<segment><source>A cat</source><target order="1">Eine Katze</target></segment></unit>`),
	} {
		examples = append(examples, example{name: "a.xlf", content: content, want: twoPairs})
	}
	checkExamples(t, append(examples,
		example{name: "a.xlf", content: xliff1(paragraph("Drei Tiere", "")), want: "A dog A fox A cat=Drei Tiere"},
		example{name: "a.xlf", content: xliff1(foxIn("", `state="needs-review-translation"`)), want: "A fox=Ein Fuchs"},
		example{name: "a.xlf", content: xliff1(foxIn("", `state="new"`)),
			want: "!no finished translation for en and de: 1"},
	))
}

func TestCodesBetweenWords(t *testing.T) {
	const (
		trados = `<header><tag-defs><tag id="7"><ph name="x">&lt;w:tab/&gt;</ph></tag>
			<tag id="8"><ph name="x">&lt;bookmark/&gt;</ph></tag></tag-defs></header>`
		data = `<originalData><data id="d1">&lt;br class="x"&gt;</data><data id="d2">&lt;b&gt;</data></originalData>`
	)
	var examples []example
	add := func(want, before, after string, codes ...string) {
		for _, code := range codes {
			content := fmt.Sprintf(before+"Hello%sworld"+after, code)
			examples = append(examples, example{name: "a.xml", content: content, request: languages("en"), want: want})
		}
	}
	inTMX := strings.Split(tmx("en:@"), "@")
	in1 := strings.Split(xliff1(trados+"<trans-unit><source>@</source></trans-unit>"), "@")
	in2 := strings.Split(xliff2("<unit>"+data+"<segment><source>@</source></segment></unit>"), "@")
	add("Hello world", inTMX[0], inTMX[1], `<ph type="tab"/>`, `<ph>\tab </ph>`, `<ut>{\line}</ut>`, "<ph>\t</ph>",
		`<ph>&lt;br class="x"&gt;</ph>`, `<ph>&lt;BR clear=all /&gt;</ph>`, `<br class="x"/>`, `<ph>&amp;nbsp;</ph>`,
		`<ept i="1">&lt;/li&gt;</ept><bpt i="2">&lt;li&gt;</bpt>`, `<ph x="1"/>`, `<ph>{1}</ph>`,
		` <ph>&lt;tab/&gt;</ph> `)
	add("Helloworld", inTMX[0], inTMX[1], `<bpt i="1">&lt;b&gt;</bpt>`, `<ph>\-</ph>`, `<ph>&lt;wbr&gt;</ph>`, `<hi/>`)
	add("Hello world", in1[0], in1[1], `<x ctype="x-tab"/>`, `<x equiv-text="&#9;"/>`, `<x id="7"/>`, `<x id="9"/>`,
		`<ph>&lt;mq:ch val="&#9;" /&gt;</ph>`)
	add("Helloworld", in1[0], in1[1], `<x id="8"/>`, `<bx id="9"/>`)
	add("Hello world", in2[0], in2[1], `<cp hex="0009"/>`, `<cp hex="000B"/>`, `<ph dataRef="d1"/>`, `<ph equiv=" "/>`)
	add("Helloworld", in2[0], in2[1], `<ph dataRef="d2"/>`)
	add("Hello-world", in2[0], in2[1], `<cp hex="002D"/>`)
	checkExamples(t, append(examples,
		example{name: "a.tmx", content: tmx("en:l'<ph/>eau<ph/>,|de:你<ph/>好"), want: "l'eau,=你好"}))
}

func TestReferencesToSurrogatesAndNoncharacters(t *testing.T) {
	const flaw = "line 3: the entry refers to a character that does not exist, such as U+FFFF or half a surrogate pair"
	examples := []example{
		{name: "a.tmx", content: tmx("en:a &#xD83D;&#xDE00;|de:&#55357;&#56832; b"), want: "a 😀=😀 b"},
		{name: "a.tmx", content: tmx("en:a&#x0000000B;b&#xE9;&#xFFFD;|de:&#;"), want: "a bé\ufffd=&#;"},
	}
	for _, reference := range []string{"&#xFFFF;", "&#65534;", "&#xD83D;", "&#xDE00;&#xD83D;", "&#x110000;"} {
		content := tmx("en:A dog|de:Ein Hund", "en:A"+reference+"|de:Ein", "en:A cat|de:Eine Katze")
		examples = append(examples, example{name: "a.tmx", content: content,
			want: "A dog=Ein Hund|" + flaw + "|A cat=Eine Katze"})
	}
	checkExamples(t, examples)
}
