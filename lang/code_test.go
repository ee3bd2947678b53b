package lang_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/tolk-mt/tolk/lang"
)

func TestMatch(t *testing.T) {
	cases := map[bool]string{
		true: `en=en-GB de=DE de=de-DE de=deu_Latn de=ger de-DE=deu_Latn en_us=EN-US zh=zh-Hans zh=zh-TW zh-TW=zh-Hant
			zh-CN=zho_Hans zh=cmn_Hans ar=arb_Arab fa=pes_Arab sw=swh_Latn he=iw no=nb tl=fil ko-KR=kor_Hang es-419=es-MX
			ca=ca-valencia zh-yue=yue en-UK=en-GB gn=grn source=source Old_Norse=old-norse en-src=en_src tar=tar
			zh=zh-Hant sr=sr-Latn ja=jpn_Hira ru=rus_Cyrl`,
		false: `gn=es zu=en pt-PT=pt-BR en-GB=en-US zh-TW=zh-Hans zh-CN=zh-Hant zh-Hans=zh-Hant sr-Latn=sr-Cyrl zh=yue
			es-419=es-ES nb=nn ms=id hr=sr ar=arz_Arab pes_Arab=prs_Arab source=target en-src=de-src en=en-src en=und
			x-a=x-b de-x-formal=de-x-informal de=de_formal en=english en= de=de-Cyrl deu=de-Arab hi=hin_Latn`,
	}
	for want, pairs := range cases {
		for pair := range strings.FieldsSeq(pairs) {
			a, b, _ := strings.Cut(pair, "=")
			if lang.Match(a, b) != want || lang.Match(b, a) != want {
				t.Errorf("Match(%q, %q) is not %v both ways", a, b, want)
			}
		}
	}
}

func TestFind(t *testing.T) {
	known := strings.Fields("en en-GB deu_Latn deu_Latn pt-BR pt-PT zh-Hans zh-Hant es")
	for wanted, want := range map[string]string{
		"en": "en", "EN": "en", "eng": "en", "en_gb": "en-GB", "en-US": "en", "de-DE": "deu_Latn", "zh-TW": "zh-Hant",
	} {
		got, err := lang.Find(wanted, known)
		if got != want || err != nil {
			t.Errorf("Find(%q) = %q, %v; want %q", wanted, got, err, want)
		}
	}
	_, err := lang.Find("gn", known)
	if !errors.Is(err, lang.ErrNoMatch) {
		t.Errorf("gn: %v", err)
	}
	_, err = lang.Find("pt", known)
	if !errors.Is(err, lang.ErrAmbiguous) || !strings.Contains(err.Error(), "pt-BR or pt-PT") {
		t.Errorf("pt: %v", err)
	}
}

func TestCodesThatMatchMayDifferInScriptOrRegion(t *testing.T) {
	for _, c := range []struct {
		a, b                  string
		inScript, sameVariety bool
	}{
		{"pt", "por_Latn", true, true}, {"zh", "cmn_Hans", true, true}, {"ko", "kor_Hang", true, true},
		{"source", "source", true, true}, {"pt", "pt-BR", true, false}, {"ca", "ca-valencia", true, false},
		{"zh", "zh-CN", true, false}, {"zh", "zh-TW", false, false}, {"sr", "sr-Latn", false, false},
		{"de", "nl", false, false},
	} {
		if lang.MatchInScript(c.a, c.b) != c.inScript || lang.SameVariety(c.a, c.b) != c.sameVariety {
			t.Errorf("it is not so that %+v", c)
		}
	}
}
