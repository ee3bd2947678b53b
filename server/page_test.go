package server

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tolk-mt/tolk/internal/testbrowser"
)

// Scripts that read the page.
const (
	output  = "$('output').innerText"
	status  = "$('status').innerText"
	fields  = "[$('source').value, $('target').value, $('input').value].join()"
	focused = "document.activeElement.id"
	offered = "[...$('target').options].map(o => o.text).join()"
)

// visitor uses the page of one server.
type visitor struct{ *testbrowser.Browser }

func (v visitor) open(url string) {
	v.Visit(url)
	v.Await(offered, "Italian")
}

func (v visitor) replace(id, text string) {
	v.Evaluate(fmt.Sprintf("$(%q).focus(); $(%[1]q).select()", id))
	v.Type(text)
}

func (v visitor) pick(id, value string) {
	v.Evaluate(fmt.Sprintf("$(%q).value = %q; $(%[1]q).dispatchEvent(new Event('change'))", id, value))
}

func (v visitor) click(id string) { v.Evaluate(fmt.Sprintf("$(%q).click()", id)) }

// sees waits for a message, and for all of it to be on the screen.
func (v visitor) sees(message string) {
	v.Await(status, message)
	v.Await("const r = $('status').getBoundingClientRect();"+
		"r.top >= 0 && r.left >= 0 && r.bottom <= innerHeight && r.right <= innerWidth", "true")
}

func TestThePageInChromium(t *testing.T) {
	browser := testbrowser.Open(t)
	for name, test := range map[string]func(*testing.T, visitor){
		"text stays text":   pageKeepsTextAsText,
		"detection":         pageSaysWhenItDoesNotKnow,
		"by keyboard alone": pageByKeyboard,
		"on a phone":        pageOnAPhone,
		"back and reload":   pageRemembersTextWithItsLanguages,
		"a slow server":     pageWithASlowServer,
		"a server is down":  pageWithAServerThatIsDown,
	} {
		t.Run(name, func(t *testing.T) { test(t, visitor{browser.NewPage(t)}) })
	}
}

func pageKeepsTextAsText(t *testing.T, v visitor) {
	v.open(startWith(t, DefaultOptions(), shouting).url)
	const markup = "<img src=x onerror=document.title=1><b>bold</b> &amp;\n  <script>document.title=2</script>"
	v.replace("input", markup)
	v.Await(output, strings.ToUpper(markup))
	v.Await("[$('output').childElementCount, document.title, "+status+"].join()", "0,tolk,")
	v.pick("source", "de")
	v.Await(offered+" + $('swap').disabled", "English,Italiantrue")
}

func pageSaysWhenItDoesNotKnow(t *testing.T, v visitor) {
	v.open(startWith(t, DefaultOptions(), shouting).url)
	v.pick("source", "auto")
	v.pick("target", "en")
	for _, text := range []string{"كلب يركض على الشاطئ", "12345", "Pies biegnie wzdłuż plaży, szczekając"} {
		v.replace("input", samples["it"][0])
		v.sees("Read as Italian.")
		v.replace("input", text)
		v.sees("The language is not known. Choose it under From.")
		v.Await("$('swap').disabled", "true")
	}
}

func pageByKeyboard(t *testing.T, v visitor) {
	v.open(startWith(t, DefaultOptions(), shouting).url)
	v.Await(focused, "input")
	v.Type("a cat")
	v.Await(output, "A CAT")
	v.Press("Tab", "Tab", "Enter")
	v.Await(focused+" + "+status, "copyCopied.")
	v.Press("Tab", "Control+a")
	v.Await(focused+" + getSelection()", "outputA CAT")
	v.Screenshot("keyboard")

	v.Press("Shift+Tab", "Shift+Tab", "Shift+Tab", "Control+a", "Control+v")
	v.Await(fields+" + "+status, "en,it,A CAT")

	// Without the clipboard's API, as over plain HTTP.
	v.Evaluate("Object.defineProperty(navigator, 'clipboard', {})")
	v.Type(" sleeps")
	v.Await(output, "A CAT SLEEPS")
	v.Press("Tab", "Tab", " ")
	v.Await(status, "Copied.")
	v.Press("Shift+Tab", "Shift+Tab", "Control+a", "Control+v")
	v.Await(fields+" + "+status, "en,it,A CAT SLEEPS")

	v.Press("Shift+Tab", "Enter")
	v.Await(focused+" + "+fields, "swapit,en,A CAT SLEEPS")
	v.Press("Shift+Tab", "ArrowUp")
	v.Await(fields, "en,it,A CAT SLEEPS")
}

func pageOnAPhone(t *testing.T, v visitor) {
	o := DefaultOptions()
	o.APIKey, o.MaxBody = "sesame", 3000
	v.Resize(320, 568)
	v.open(startWith(t, o, shouting).url)
	v.replace("input", "a cat")
	v.sees("Enter the API key to translate.")
	v.Screenshot("phone-key")
	v.replace("key", "barley")
	v.sees("The API key is wrong.")
	v.replace("key", "sesame")
	v.Await(output, "A CAT")

	long := strings.Repeat("word", 30) + strings.Repeat("\nline", 60)
	v.replace("input", long)
	v.Await(output, strings.ToUpper(long))
	v.Await("document.documentElement.scrollWidth", "320")
	v.Evaluate("scrollTo(0, 1000)")
	v.click("copy")
	v.Await(status+" !== ''", "true")
	v.sees(v.Evaluate(status))
	v.replace("input", strings.Repeat(long, 10))
	v.sees("The text is too long. Translate it in parts.")
}

func pageRemembersTextWithItsLanguages(t *testing.T, v visitor) {
	s := startWith(t, DefaultOptions(), shouting)
	v.open(s.url)
	v.pick("source", "de")
	v.pick("target", "en")
	v.replace("input", "die Katze")
	v.Await(output, "DIE KATZE")
	v.Evaluate("addEventListener('unload', () => {})") // so that Back loads the page anew
	v.Visit(s.url + "/health")
	v.Await("location.pathname", "/health")
	v.Evaluate("history.back()")
	v.Await(fields+" + "+output, "de,en,die KatzeDIE KATZE")
	v.pick("target", "it")
	v.Evaluate("window.old = true; location.reload()")
	v.Await("!window.old && "+fields+" + "+output, "de,it,die KatzeDIE KATZE")
}

func pageWithASlowServer(t *testing.T, v visitor) {
	g := newGate()
	// The test, not the clock, says when the time is up.
	v.Call("Page.addScriptToEvaluateOnNewDocument", testbrowser.Object{
		"source": "AbortSignal.timeout = () => (window.timer = new AbortController()).signal",
	})
	v.open(startWith(t, DefaultOptions(), g.run).url)
	answer := func(want string) {
		<-g.began
		g.open <- struct{}{}
		v.Await(output+" + "+status, want)
	}
	v.replace("input", "a cat")
	answer("A CAT")

	v.replace("input", "a dog")
	v.click("swap")
	<-g.began
	v.click("swap")
	v.sees("Translating…")
	v.Await(fields+" + $('output').ariaBusy + $('copy').ariaDisabled", "en,it,a dogtruetrue")
	v.Screenshot("slow")
	g.open <- struct{}{}
	v.Await(output, "A DOG")

	v.click("swap")
	v.Await(fields+" + "+output, "it,en,A DOG")
	<-g.began
	v.click("swap")
	v.Await(fields, "en,it,a dog")

	<-g.began
	v.Evaluate("timer.abort()")
	v.sees("The server took too long to answer.")
	v.click("retry")
	v.sees("Translating…")
	<-g.began
	close(g.open)
	v.Await(fields+" + "+output, "en,it,a dogA DOG")
}

func pageWithAServerThatIsDown(t *testing.T, v visitor) {
	s := must(New([]Model{untrained(t, "en>it")}, DefaultOptions()))(t)
	var down, failing atomic.Bool
	s.batcher.run = func(ctx context.Context, t task, sentences []string) ([]hypotheses, error) {
		if failing.Load() {
			return nil, fmt.Errorf("out of memory at %d bytes", 1<<30)
		}
		return shouting(ctx, t, sentences)
	}
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if down.Load() && r.URL.Path == "/languages" {
			panic(http.ErrAbortHandler)
		}
		s.ServeHTTP(w, r)
	}))
	defer front.Close()

	down.Store(true)
	v.Resize(360, 640)
	v.Visit(front.URL)
	v.sees("The server cannot be reached.")
	v.Await(focused, "input")
	v.Type("a cat")
	down.Store(false)
	v.Press("Shift+Tab", "Shift+Tab")
	v.Await(focused, "retry")
	v.Press("Enter")
	v.Await(focused+" + "+output, "inputA CAT")

	failing.Store(true)
	v.Type(" sleeps")
	v.sees("The server has failed.")
	front.Close()
	v.click("retry")
	v.sees("The server cannot be reached.")
	v.Await(fields+" + "+output, "en,it,a cat sleeps")
	v.Screenshot("phone-down")
}
