package eval

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/tolk-mt/tolk/internal/testenv"
	"github.com/tolk-mt/tolk/internal/textio"
)

// setting is BLEU if it names a tokenizer, and chrF otherwise.
type setting struct {
	Tokenizer string
	WordOrder int
	Lowercase bool
}

func everySetting(lowercase bool) []setting {
	settings := []setting{{Lowercase: lowercase}, {WordOrder: 2, Lowercase: lowercase}}
	for _, name := range Tokenizers() {
		settings = append(settings, setting{Tokenizer: name, Lowercase: lowercase})
	}
	return settings
}

func (s setting) metric(tb testing.TB, refs [][]string) Metric {
	tb.Helper()
	m, err := NewChrF(refs, ChrFOptions{s.WordOrder, s.Lowercase})
	if s.Tokenizer != "" {
		m, err = NewBLEU(refs, BLEUOptions{Tokenizer: s.Tokenizer, Lowercase: s.Lowercase})
	}
	if err != nil {
		tb.Fatal(err)
	}
	return m
}

// flatten lays a line's counts out as sacreBLEU does.
func (s setting) flatten(stats Stats) (flat []int64) {
	if s.Tokenizer == "" {
		for _, c := range stats.NGrams[:charOrder+s.WordOrder] {
			flat = append(flat, c.Hypothesis, c.Reference, c.Matched)
		}
		return flat
	}
	flat = make([]int64, 2+2*bleuOrder)
	flat[0], flat[1] = stats.NGrams[0].Hypothesis, stats.NGrams[0].Reference
	for n, c := range stats.NGrams[:bleuOrder] {
		flat[2+n], flat[2+bleuOrder+n] = c.Matched, c.Hypothesis
	}
	return flat
}

// checkAgainstPeer compares the score, the signature and every line's counts with sacreBLEU's.
func checkAgainstPeer(t *testing.T, hyps []string, refs [][]string, settings []setting) {
	t.Helper()
	job, err := json.Marshal(map[string]any{"Hyps": hyps, "Refs": refs, "Settings": settings})
	if err != nil {
		t.Fatal(err)
	}
	peer := exec.CommandContext(t.Context(), testenv.Peer(t, "python"), "-X", "utf8", "testdata/sacrebleu_peer.py")
	peer.Stdin, peer.Stderr = bytes.NewReader(job), os.Stderr
	output, err := peer.Output()
	if err != nil {
		t.Fatal(err)
	}
	var answers []struct {
		Score     float64
		Signature string
		Lines     [][]int64
	}
	if err := json.Unmarshal(output, &answers); err != nil {
		t.Fatal(err)
	}
	for i, s := range settings {
		m, want := s.metric(t, refs), answers[i]
		lines := mustLines(t, m, hyps)
		if got := m.Value(Sum(lines)); !near(got, want.Score) {
			t.Errorf("%+v: score %v, sacreBLEU has %v", s, got, want.Score)
		}
		if fields, _, _ := strings.Cut(want.Signature, "version:"); m.Signature() != fields+"version:"+version {
			t.Errorf("signature %s, sacreBLEU has %s", m.Signature(), want.Signature)
		}
		for line := range lines {
			if got := s.flatten(lines[line]); !slices.Equal(got, want.Lines[line]) {
				t.Fatalf("%+v: %+q against %+q: counts %v, sacreBLEU has %v",
					s, hyps[line], refs[0][line], got, want.Lines[line])
			}
		}
	}
}

// wmt22 returns a system's output and both references.
func wmt22(tb testing.TB, target, system string) (hyps []string, refs [][]string) {
	tb.Helper()
	read := func(name string) []string {
		lines, err := textio.ReadLines(testenv.Data(tb, "wmt22/en-"+target+"."+name+"."+target+".gz"))
		if err != nil {
			tb.Fatal(err)
		}
		return lines
	}
	return read("hyp." + system), [][]string{read("ref.A"), read("ref.B")}
}

func TestWMT22EqualsSacreBLEU(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		target, system string
		references     int
	}{{"de", "Online-B", 1}, {"zh", "Online-W", 2}} {
		t.Run(c.target, func(t *testing.T) {
			t.Parallel()
			hyps, refs := wmt22(t, c.target, c.system)
			checkAgainstPeer(t, hyps, refs[:c.references], everySetting(false))
		})
	}
}

var awkwardPieces = slices.Concat(
	strings.Fields(`the The cat CAT a 1 23 4.5 6,7 . , - ... 8- -9 ' it's " ( ) / $ % + @ [ \ _ { ~ ! ? & ; < >
		&amp; &quot; &lt; &gt; &amp;lt; &amp;quot; &apos; &AMP; <skipped> <SKIPPED> <skip ped>
		ß ẞ İ I ı Σ ΟΔΟΣ σ ǅ Ⅷ ² ٣ ½ é € « » “ ” — … 。 ， 中 文 か ｶ ไทย 한 𠀀 😀 → ⩭ ⩮ 龻 龼 ㄅ`),
	strings.Split("\t\n\v\f\r\x00\x1b\x1c\x1f\x7f\u0085\u00a0\u00ad\u0301"+
		"\u1680\u180e\u2000\u2003\u200b\u200d\u2028\u2029\u202f\u205f\u3000\ufeff", ""),
	slices.Repeat([]string{" "}, 40),
)

func TestAwkwardTextEqualsSacreBLEU(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	piece := func() string { return awkwardPieces[random.IntN(len(awkwardPieces))] }
	sides := make([][]string, 4)
	for range 400 {
		pieces := make([]string, random.IntN(1+random.IntN(40)))
		for i := range pieces {
			pieces[i] = piece()
		}
		for s := range sides {
			var line strings.Builder
			for _, p := range pieces {
				if random.IntN(8) == 0 {
					p = strings.Repeat(piece(), random.IntN(3))
				}
				line.WriteString(p)
			}
			if random.IntN(15) == 0 {
				line.Reset()
			}
			sides[s] = append(sides[s], line.String())
		}
	}
	checkAgainstPeer(t, sides[0], sides[1:2], everySetting(true))
	checkAgainstPeer(t, sides[0], sides[1:], append(everySetting(false), setting{WordOrder: 1}))
}

func BenchmarkWMT22(b *testing.B) {
	hyps, refs := wmt22(b, "de", "Online-B")
	for _, s := range everySetting(false) {
		m := s.metric(b, refs[:1])
		b.Run(m.Name()+s.Tokenizer, func(b *testing.B) {
			for b.Loop() {
				mustLines(b, m, hyps)
			}
		})
	}
}
