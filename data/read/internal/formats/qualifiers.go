package formats

import (
	"cmp"
	"strings"
	"sync"

	"golang.org/x/text/language"
	"golang.org/x/text/language/display"
)

// qualifiers holds the codes of scripts and regions, by their English names and by themselves.
var qualifiers = sync.OnceValue(func() map[string]string {
	known := map[string]string{"uk": "GB", "usa": "US", "simplified": "Hans", "traditional": "Hant"}
	for _, region := range display.Values.Regions() {
		known[fold(display.English.Regions().Name(region))] = region.String()
		known[fold(region.String())] = region.String()
	}
	for _, script := range display.Values.Scripts() {
		known[fold(display.English.Scripts().Name(script))] = script.String()
		known[fold(script.String())] = script.String()
	}
	delete(known, "")
	return known
})

// qualified returns the code of a language with the script and region that a remark names, as in
// "Chinese (Traditional, Taiwan)", or "" if it names none.
func qualified(tag language.Tag, remark string) string {
	var script, region string
	for part := range strings.SplitSeq(remark, ",") {
		switch code := qualifiers()[fold(part)]; len(code) {
		case 0:
		case len("Hant"):
			script = "-" + code
		default:
			region = "-" + code
		}
	}
	if cmp.Or(script, region) == "" {
		return ""
	}
	base, _, _ := tag.Raw()
	return base.String() + script + region
}
