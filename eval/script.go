package eval

import (
	"fmt"
	"unicode"

	"golang.org/x/text/language"

	"github.com/tolk-mt/tolk/lang"
)

// tokenizerByScript lists the ISO 15924 scripts that put no spaces between words.
var tokenizerByScript = map[string]string{
	"Hani": "zh", "Hans": "zh", "Hant": "zh",
	"Jpan": "char", "Hira": "char", "Kana": "char", "Hrkt": "char",
	"Thai": "char", "Khmr": "char", "Laoo": "char", "Mymr": "char", "Tibt": "char",
}

// unspacedScripts are those of tokenizerByScript apart from Han and kana, and rarer ones of the same kind.
var unspacedScripts = []*unicode.RangeTable{
	unicode.Thai, unicode.Khmer, unicode.Lao, unicode.Myanmar, unicode.Tibetan,
	unicode.Yi, unicode.Tai_Le, unicode.New_Tai_Lue, unicode.Tai_Tham, unicode.Javanese, unicode.Balinese,
}

// TokenizerFor returns the BLEU tokenizer that fits a target language: "zh" for Chinese, "char" for
// other languages written without spaces, and "13a" for the rest. The code may be BCP 47, ISO 639-3
// or of the form zho_Hans. Unless it names such a language, the references' script decides, because
// labels like "tgt" and "ch" happen to be the codes of other languages.
func TokenizerFor(code string, refs [][]string) string {
	if tag, err := language.Parse(code); err == nil {
		script, _ := tag.Script()
		if name, ok := tokenizerByScript[script.String()]; ok {
			return name
		}
	}
	switch n := countLetters(refs); {
	case !n.many(n.han + n.kana + n.unspaced):
		return "13a"
	case n.han > 9*(n.kana+n.unspaced): // Japanese has far more kana than a tenth
		return "zh"
	}
	return "char"
}

// letters counts the letters of a text by their script. Unspaced is the rest of those without spaces.
type letters struct{ han, kana, unspaced, hangul, all int }

// many is over a quarter of the letters: Latin names take many, ideographs few.
func (n letters) many(count int) bool { return 4*count > n.all }

// firstUnspacedLetter, the start of Thai, spares most text the search through the tables.
const firstUnspacedLetter = 0x0e00

func countLetters(refs [][]string) (n letters) {
	for _, ref := range refs {
		for _, line := range ref {
			for _, r := range line {
				if unicode.IsLetter(r) {
					n.add(r)
				}
			}
		}
	}
	return n
}

func (n *letters) add(letter rune) {
	n.all++
	switch {
	case letter < firstUnspacedLetter:
	case unicode.Is(unicode.Han, letter):
		n.han++
	case unicode.In(letter, unicode.Hiragana, unicode.Katakana):
		n.kana++
	case unicode.In(letter, unspacedScripts...):
		n.unspaced++
	case unicode.Is(unicode.Hangul, letter):
		n.hangul++
	}
}

// tokenizerWarnings tells of a chosen tokenizer that does not fit, or of a default that is not sacreBLEU's.
func tokenizerWarnings(o BLEUOptions, refs [][]string) []string {
	fitting := TokenizerFor(o.Language, refs)
	if o.Tokenizer == "" {
		return defaultWarnings(o.Language, fitting, countLetters(refs))
	}
	if o.Tokenizer == "char" || o.Tokenizer == fitting || fitting == "13a" {
		return nil
	}
	return []string{fmt.Sprintf("the target language puts no spaces between words, so BLEU with the tokenizer %s "+
		"means little unless the text is already segmented; %s fits it", o.Tokenizer, fitting)}
}

func defaultWarnings(code, tokenizer string, n letters) []string {
	const withoutMeCab = "BLEU of %s uses the tokenizer %s, where sacreBLEU's -l uses %s, which tolk lacks; " +
		"compare it only with scores that have tok:%[2]s, or go by chrF"
	looksJapanese := tokenizer == "char" && n.kana > n.unspaced
	switch {
	case lang.Match(code, "ko") || n.many(n.hangul):
		return []string{fmt.Sprintf(withoutMeCab, "Korean", tokenizer, "ko-mecab")}
	case lang.Match(code, "ja") || looksJapanese:
		return []string{fmt.Sprintf(withoutMeCab, "Japanese", tokenizer, "ja-mecab")}
	case tokenizer == "char":
		return []string{"BLEU of this script uses the tokenizer char, where sacreBLEU's -l uses 13a; " +
			"compare it only with scores that have tok:char, or go by chrF"}
	}
	return nil
}
