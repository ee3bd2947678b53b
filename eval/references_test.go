package eval

import (
	"slices"
	"strings"
	"testing"
)

func TestABlankReferenceIsMissing(t *testing.T) {
	hyps := []string{"the cat sat on the mat", "a dog", "we read"}
	full := []string{"the cat sat on a mat", "a dog runs along the beach", "we read a long book today"}
	other := []string{"a cat sat on the mat", "", " \t"}
	repeated := []string{other[0], full[1], full[2]}
	for _, s := range everySetting(false) {
		want := s.metric(t, [][]string{full, repeated})
		for _, refs := range [][][]string{{full, other}, {other, full}} {
			m := s.metric(t, refs)
			got := Bootstrap(m, [][]Stats{mustLines(t, m, hyps)}, 1)[0]
			same := Bootstrap(want, [][]Stats{mustLines(t, want, hyps)}, 1)[0]
			equal := got.Score == same.Score && *got.Interval == *same.Interval
			if !equal || !strings.HasPrefix(got.Signature, "nrefs:var|") {
				t.Errorf("%+v: got %v, want %v", s, got, same)
			}
		}
		if got := s.metric(t, [][]string{full, make([]string, 3)}).Signature(); !strings.HasPrefix(got, "nrefs:1|") {
			t.Errorf("beside a reference that is all blank, the signature is %s", got)
		}
	}
}

func TestMissingReferencesEqualSacreBLEU(t *testing.T) {
	t.Parallel()
	hyps, refs := wmt22(t, "de", "Online-B")
	hyps, refs = hyps[:300], [][]string{refs[0][:300], refs[1][:300]}
	for line := 0; line < len(hyps); line += 2 {
		refs[1][line] = ""
		hyps[line], _, _ = strings.Cut(hyps[line], " ")
	}
	checkAgainstPeer(t, hyps, refs, []setting{{Tokenizer: "13a"}, {}, {WordOrder: 2}})
}

func TestADefaultTokenizerThatIsNotSacreBLEUsIsToldOf(t *testing.T) {
	const korean, japanese = "오늘은 날씨가 좋으니 우리 함께 공원에 갑시다", "今日は天気がいいので、公園を散歩しましょう。"
	for _, c := range []struct {
		BLEUOptions
		text, want string
	}{
		{BLEUOptions{Language: "ko"}, korean, "ko-mecab"},
		{BLEUOptions{Language: "kor_Hang"}, "K-pop on a TV set", "ko-mecab"},
		{BLEUOptions{}, korean, "ko-mecab"},
		{BLEUOptions{Language: "ja-JP"}, "東京都知事選挙", "ja-mecab"},
		{BLEUOptions{Language: "tgt"}, japanese, "ja-mecab"},
		{BLEUOptions{Language: "th"}, "วันนี้อากาศดีมาก", "uses 13a"},
		{BLEUOptions{Language: "ja", Tokenizer: "char"}, japanese, ""},
		{BLEUOptions{Language: "zh"}, "今天的天气很好", ""},
		{BLEUOptions{Language: "en"}, "Seoul (서울) is a large city", ""},
	} {
		text := []Text{{"text", []string{c.text}}}
		report, err := Compare(text, text, Options{Language: c.Language, Settings: Settings{Tokenizer: c.Tokenizer}})
		if err != nil {
			t.Fatal(err)
		}
		told := slices.ContainsFunc(report.Warnings, func(w string) bool { return strings.Contains(w, c.want) })
		if told != (c.want != "") {
			t.Errorf("%+v: %q", c, report.Warnings)
		}
	}
}
