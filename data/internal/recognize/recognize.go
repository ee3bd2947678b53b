// Package recognize names the language of a text, among some eighty common ones.
package recognize

import (
	"unicode"

	"github.com/abadojack/whatlanggo"
	"golang.org/x/text/language"
)

// Language returns the language that a text is clearly in, as [Base] names it, or "".
func Language(text string) string {
	info := whatlanggo.Detect(text)
	if !info.IsReliable() || info.Lang < 0 {
		return ""
	}
	return Base(info.Lang.Iso6393())
}

// Nearest is [Language] however unclear. For a language that it lacks, that is a relative or one
// of the same script.
func Nearest(text string) string { return Base(whatlanggo.DetectLang(text).Iso6393()) }

// IsLatin reports whether a text is mostly in Latin letters.
func IsLatin(text string) bool { return whatlanggo.DetectScript(text) == unicode.Latin }

// Base is "zh" for zh-Hant, cmn and zho_Hans. A code that is no language's is returned as it is.
func Base(code string) string {
	tag, err := language.All.Parse(code)
	if err != nil {
		return code
	}
	base, _, _ := tag.Raw()
	return base.String()
}
