package data

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tolk-mt/tolk/data/clean"
	"github.com/tolk-mt/tolk/internal/testenv"
)

// warnings returns the messages of one kind, one a line.
func (f *fixture) warnings(kind string) (messages string) {
	f.t.Helper()
	for _, w := range f.inspect().Warnings {
		if w.Kind == kind {
			messages += w.Message + "\n"
		}
	}
	return messages
}

// followAdvice sets the text rules that a warning ends with.
func (f *fixture) followAdvice(message string) {
	f.t.Helper()
	_, rules, _ := strings.Cut(message, "text: {replace: ")
	must(f.t, json.Unmarshal([]byte(strings.TrimSuffix(rules, "}\n")), &f.Text.Replace))
}

// numberedPairs puts each pair's number in place of #.
func numberedPairs(n int, source, target string) (pairs [][2]string) {
	for i := range n {
		number := strings.NewReplacer("#", fmt.Sprint(i))
		pairs = append(pairs, [2]string{number.Replace(source), number.Replace(target)})
	}
	return pairs
}

func TestLosingMuchOfACorpusIsExplained(t *testing.T) {
	paragraphs := numberedPairs(300, strings.Repeat("so # ", 150), strings.Repeat("da # ", 150))
	for name, c := range map[string]struct {
		set     func(*fixture)
		want    string
		refused bool
	}{
		"a large test set": {func(f *fixture) {
			f.writeTraining(1060)
			f.Dev, f.Test = nil, []Corpus{{Holdout: 1000}}
		}, "keeps only 57 of its 1060 en>de pairs: 1003 (held_out) are held out; lower holdout", false},
		"repeats": {func(f *fixture) {
			f.writeTraining(0, slices.Repeat(numberedPairs(200, "a #", "b #"), 25)...)
		}, "200 of its 5000 en>de pairs: 4800 (duplicate) repeat an earlier pair; data.drop_duplicates", false},
		"the default length": {func(f *fixture) { f.writeTraining(20, paragraphs...) }, "raise data.max_length", true},
		"a given length": {func(f *fixture) {
			f.writeTraining(20, paragraphs...)
			f.Filter.MaxLength = 100
		}, "more than 100 subwords", false},
		"a stored run": {func(f *fixture) {
			f.writeTraining(20, paragraphs...)
			f.Pinned.Version = firstVersion
		}, "raise data.max_length", false},
		"the default dev set": {func(f *fixture) {
			f.writeTraining(5, numberedPairs(500, "fine #", "gut")...)
			f.Dev = nil
		}, "the dev set that is held out by default; give data.dev", true},
	} {
		f := newFixture(t, 0)
		c.set(f)
		refusal := f.prepare().CheckKept()
		contains(t, f.messages.String(), "warning: train (data.train) keeps only", c.want)
		contains(t, f.warnings("few_kept"), c.want)
		if (refusal != nil) != c.refused || c.refused && !strings.Contains(refusal.Error(), c.want) {
			t.Errorf("%s: the refusal is %v", name, refusal)
		}
	}
	f := newFixture(t, 0)
	f.writeTraining(1000, paragraphs[:20]...)
	equal(t, "a small loss", f.warnings("few_kept"), "")
}

func TestEntitiesAreCountedAndMended(t *testing.T) {
	f := newFixture(t, 0)
	f.writeTraining(60, numberedPairs(40, "water #", "d&apos;eau #")...)
	f.prepare()
	contains(t, f.messages.String(),
		"warning: 40 of the 100 de lines of train (data.train) have HTML entities such as &apos;")

	f.Text.Replace = [][2]string{{"&amp;", "&"}, {"ß", "ss"}}
	f.writeTraining(0,
		[2]string{"R&D; a &lt; b &amp; c", "l&amp;apos;eau&#10;&#xE9;"}, [2]string{"&quot;&notable;&#34;", "groß"})
	f.followAdvice(f.warnings("entities"))
	equal(t, "after the rule", f.warnings("entities"), "")
	equal(t, "pairs", slices.Collect(f.prepare().Pairs()), []Pair{
		{"en", "de", "R&D; a < b & c", "l'eau é"}, {"en", "de", `"&notable;"`, "gross"},
	})
}

func TestTextUnlikeTheDevSetIsNamed(t *testing.T) {
	write := func(f *fixture, name string, lines int, targets ...string) {
		f.write(name+".en", numbered(name, "en", lines)...)
		text := numbered(name, "de", lines)
		for i := range text {
			text[i] += " " + targets[i%len(targets)]
		}
		f.write(name+".de", text...)
	}
	for _, c := range []struct{ train, dev, want string }{
		{"T ’ aqa|waxt 'añ|Jan|Jisa", "T'aqa|Jisa", `50% of its lines have the likes of " '" for "'", against 0%`},
		{"Ja , gut .", "Ja, gut.", `[[" , ", ", "], [" .", "."]]`},
		{"Ja, gut.", "Ja , gut .", "give both with the same tokenisation"},
		{"ja", "Ja", "0% of its lines have a capital, against 100%"},
		{"Geht's, gut.|Sag 'ja.|Wie's", "Geht's, gut.", ""},
	} {
		f := newFixture(t, 0)
		write(f, "train", 100, strings.Split(c.train, "|")...)
		write(f, "dev", 30, strings.Split(c.dev, "|")...)
		f.Dev = []Corpus{pathCorpus("dev")}
		message := f.warnings("unlike_dev")
		if !strings.Contains(message, c.want) || (message == "") != (c.want == "") {
			t.Errorf("%s: got %q, want %q", c.train, message, c.want)
		}
		if strings.Contains(message, "text: {") {
			f.followAdvice(message)
			equal(t, "after the rule", f.warnings("unlike_dev"), "")
		}
	}
}

func TestAymaraIsTokenisedUnlikeItsDevSet(t *testing.T) {
	f := newFixture(t, 0)
	part := func(name string) []Corpus {
		return []Corpus{{Languages: []string{"es", "aym"}, Path: name + ".es-aym.{lang}.gz"}}
	}
	f.Root, f.Train, f.Dev = testenv.Data(t, "americasnlp"), part("train"), part("dev")
	f.Train[0].MaxLines = 2000
	f.prepare()
	message := f.messages.String()
	contains(t, message, "its aym text is tokenised or spelled unlike that of data.dev", `[" ’ ", "'"]`)
	f.followAdvice(message[:strings.Index(message, "}\n")+2])
	broken := 0
	for pair := range f.prepare().Pairs() {
		if strings.Contains(pair.Target, " ’ ") || strings.Contains(pair.Target, " '") {
			broken++
		}
	}
	if broken > 5 {
		t.Errorf("%d lines have broken words after the rule", broken)
	}
}

func TestNoLanguageLosesPairsForBeingUnknown(t *testing.T) {
	f, text := newFixture(t, 0), captions(t, 1000, "en", "de")
	f.Filter.DropWrongLanguage = true
	// German in other letters is a language that nothing knows.
	for name, letters := range map[string]string{
		"Kazakh's": "абцдефгхійклмнопқрстуғвңызәөүш",
		"Han":      "一二三四五六七八九十人大天山水火木金土日月上下中小手口目田力",
	} {
		respelled := strings.Map(func(r rune) rune {
			if i := slices.Index([]rune("abcdefghijklmnopqrstuvwxyzäöüß"), r); i >= 0 {
				return []rune(letters)[i]
			}
			return r
		}, strings.ToLower(strings.Join(text["de"], "\n")))
		f.write("train.en", text["en"]...)
		f.write("train.xx", respelled)
		f.Train[0].Languages = []string{"en", "xx"}
		if lost := f.prepare().Report.Corpora[0].Dropped[clean.WrongLanguage]; lost > 3 {
			t.Errorf("in %s letters, %d of 1,000 good pairs are lost", name, lost)
		}
	}
	f.Train = []Corpus{{Languages: []string{"en", "lug"}, Path: testenv.Data(t, "mafand/dev.en-lug.json.gz")}}
	if lost := f.prepare().Report.Corpora[0].Dropped[clean.WrongLanguage]; lost > 4 {
		t.Errorf("Luganda loses %d of 1,500 good pairs", lost)
	}
}

func TestMeasureCountsWhatIsKept(t *testing.T) {
	f := newFixture(t, 500)
	measure := func() Size {
		size, err := Measure(t.Context(), f.Options)
		must(t, err)
		return size
	}
	f.Dev = nil
	once := measure()
	equal(t, "pairs beside the dev set", once.Pairs, 475)
	for _, language := range enDe {
		f.write("train."+language, slices.Repeat(numbered("train", language, 500), 50)...)
	}
	if repeated := measure(); repeated.Pairs != once.Pairs || repeated.Tokens > once.Tokens*101/100 {
		t.Errorf("500 pairs measure %+v, and 50 copies of them %+v", once, repeated)
	}

	f.writeTraining(500, slices.Concat(slices.Repeat([][2]string{{"alone", ""}}, 300),
		numberedPairs(200, "Same #", "same #"))...)
	f.Dev, f.Filter = []Corpus{}, Filter{DropCopies: true, MaxLength: 8}
	equal(t, "pairs after the filters", measure().Pairs, int64(f.prepare().Report.Corpora[0].Kept))
	equal(t, "work left behind", f.cached("sizes/*.work"), nil)
}
