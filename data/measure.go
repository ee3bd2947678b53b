package data

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"os"
	"unicode"
	"unicode/utf8"

	"github.com/tolk-mt/tolk/data/clean"
	"github.com/tolk-mt/tolk/data/internal/cache"
	"github.com/tolk-mt/tolk/internal/atomicfile"
)

// Size is how much parallel training text cleaning keeps. Tokens are estimated from
// characters, since subwords are yet to be learned.
type Size struct {
	Directions int
	// Pairs and Tokens are those of an epoch. Tokens are of one side, the mean of the two.
	Pairs, Tokens int64
	// Text is the tokens of all languages, each text counted once however many directions it serves.
	Text int64
	// Signs counts the different signs for whole syllables. Most need a piece of their own, however short the text.
	Signs int
}

// A token is about charactersPerToken letters and spaces.
// A sign for a whole syllable counts as syllableWeight of those.
const charactersPerToken, syllableWeight = 5, 3

var syllables = []*unicode.RangeTable{unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Ethiopic}

// extent is the size of some lines.
type extent struct{ lines, characters int64 }

func (e *extent) add(characters int32) {
	e.lines++
	e.characters += int64(characters)
}

func (e extent) tokens() int64 { return e.lines + e.characters/charactersPerToken }

// weigh returns the characters of a line, and adds to signs those for syllables.
func weigh(line string, signs map[rune]bool) int32 {
	const firstSyllable = 0x1100
	count := utf8.RuneCountInString(line)
	if count == len(line) {
		return int32(count)
	}
	for _, r := range line {
		if r >= firstSyllable && (signs[r] || unicode.In(r, syllables...)) {
			count += syllableWeight - 1
			signs[r] = true
		}
	}
	return int32(count)
}

// Measure fetches, reads and cleans the training corpora, or finds their size in the cache.
func Measure(ctx context.Context, o Options) (size Size, err error) {
	l, err := newLayout(o)
	if err != nil {
		return Size{}, err
	}
	l.keepRealPairs()
	l.notices = nil // preparing gives them
	prep, err := newPreparation(ctx, l, o)
	if err != nil {
		return Size{}, err
	}
	fingerprint, err := prep.fingerprint()
	if err != nil {
		return Size{}, err
	}
	err = prep.cache.With(ctx, "sizes", fingerprint, func(path string) error {
		content, _ := os.ReadFile(path)
		damage := json.Unmarshal(content, &size)
		if damage == nil && size.Pairs > 0 {
			return nil
		}
		size, err = prep.measure(ctx, path+".work")
		if err != nil {
			return err
		}
		content, _ = json.Marshal(size) // numbers always marshal
		if err := atomicfile.WriteBytes(path, content); err != nil {
			return cache.Unwritable(err)
		}
		return nil
	})
	size.Directions = len(l.directions)
	return size, err
}

// keepRealPairs leaves out the monolingual and synthetic text, whose columns come last.
func (l *layout) keepRealPairs() {
	for _, c := range l.extra {
		l.columns = l.columns[:len(l.columns)-len(c.columns)]
	}
	l.streams, l.extra = l.realStreams(), nil
}

// measure works in dir, and removes it.
func (prep *preparation) measure(ctx context.Context, dir string) (size Size, err error) {
	quiet := *prep
	quiet.options.Progress, quiet.options.Pinned.HeldOut = nil, nil
	if err := quiet.readTables(); err != nil {
		return Size{}, err
	}
	prep.tables = quiet.tables
	// The default limits on subwords drop few pairs, or else training is refused.
	// Stricter ones are tried with provisional subwords.
	f := prep.options.Filter
	needsSubwords := f.MinAlignment != nil || f.MaxLength < DefaultMaxLength || f.MaxRatio < DefaultMaxRatio
	err = prep.withCleanText(ctx, dir, func(b *builder) error {
		if needsSubwords {
			if _, err := b.split(ctx); err != nil {
				return err
			}
		}
		size = b.size()
		return nil
	})
	return size, errors.Join(err, os.RemoveAll(dir))
}

// size measures the pairs that are kept so far, without those that seem too long.
func (b *builder) size() (size Size) {
	longest := int32(min(b.options.Filter.MaxLength, math.MaxInt32/charactersPerToken) * charactersPerToken)
	signs := map[rune]bool{}
	// A line is weighed when a stream first keeps it.
	weights, texts := make([][]int32, len(b.columns)), make([]extent, len(b.columns))
	for column, text := range b.text {
		weights[column] = make([]int32, text.Len())
	}
	weight := func(column, line int) int32 {
		known := &weights[column][line]
		if *known == 0 {
			*known = weigh(b.text[column].At(line), signs)
			if *known <= longest {
				texts[column].add(*known)
			}
		}
		return *known
	}
	for _, s := range b.streams {
		var sources, targets extent
		for line := range weights[s.source] {
			if b.cleaner.Verdict(s.index, line) != clean.Keep {
				continue
			}
			source, target := weight(s.source, line), weight(s.target, line)
			if max(source, target) <= longest {
				sources.add(source)
				targets.add(target)
			}
		}
		size.Pairs += sources.lines
		size.Tokens += (sources.tokens() + targets.tokens()) / 2
	}
	for _, text := range texts {
		size.Text += text.tokens()
	}
	size.Signs = len(signs)
	return size
}
