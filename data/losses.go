package data

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tolk-mt/tolk/data/clean"
	"github.com/tolk-mt/tolk/data/inspect"
)

const (
	// A corpus gets a warning if it loses more than one in warnedLoss of its pairs, and training is refused if
	// defaults drop more than one in refusedLoss. Neither happens for fewer than leastLoss pairs.
	warnedLoss, refusedLoss = 4, 2
	leastLoss               = 10
	// A reason is named if it has one in namedCause of the dropped pairs.
	namedCause = 10
)

// loss is what a stream drops.
type loss struct {
	stream
	streamSummary
}

func (l loss) count() (dropped int) {
	for _, n := range l.Dropped {
		dropped += n
	}
	return dropped
}

func (l loss) exceeds(dropped, oneIn int) bool { return dropped >= leastLoss && dropped*oneIn > l.Read }

// byDefaults counts the different pairs that are dropped by a default.
func (l loss) byDefaults(f Filter) int {
	dropped := l.LostToDefaultDev
	if f.MaxLength == DefaultMaxLength {
		dropped += l.Dropped[clean.TooLong]
	}
	if f.MaxRatio == DefaultMaxRatio {
		dropped += l.Dropped[clean.LengthRatio]
	}
	return dropped
}

// causes says why most of the pairs are dropped, and what would keep them.
func (l loss) causes(f Filter) string {
	explanations := map[clean.Reason]string{
		clean.InvalidUTF8: "are not UTF-8; save the file as UTF-8",
		clean.Malformed:   "are malformed; give the corpus its format and columns",
		clean.Empty:       "have an empty side; check the corpus's files and columns",
		clean.HeldOut:     "are held out; lower holdout under data.dev or data.test",
		clean.Overlap:     "share a sentence with a dev or test set; check that data.dev and data.test are other text",
		clean.TooLong: fmt.Sprintf("have more than %d subwords on a side; "+
			"split them into sentences, or raise data.max_length", f.MaxLength),
		clean.Duplicate:    "repeat an earlier pair; data.drop_duplicates: false keeps them",
		clean.Untranslated: "are the same on both sides; check the files, or turn off data.drop_untranslated",
		clean.WrongLanguage: "seem to be in another language; " +
			"check the languages, or turn off data.drop_wrong_language",
		clean.LengthRatio: "have one side far longer than the other; " +
			"check that they are in step, or raise data.max_ratio",
		clean.LowAlignment: "seem not to be translations; check that they are in step, or lower data.min_alignment",
	}
	if 2*l.LostToDefaultDev > l.Dropped[clean.Overlap] {
		explanations[clean.Overlap] = "share a sentence with the dev set that is held out by default; " +
			"give data.dev a set of your own, or []"
	}
	var causes []string
	for _, reason := range clean.Reasons() {
		if n := l.Dropped[reason]; n > 0 && n*namedCause >= l.count() {
			causes = append(causes, fmt.Sprintf("%d (%s) %s", n, reason, explanations[reason]))
		}
	}
	return strings.Join(causes, ". ")
}

func (l loss) describe(f Filter) string {
	what := l.direction.String() + " pairs"
	if l.corpus.role == roleMonolingual {
		what = "lines"
	}
	kept := l.Read - l.count()
	return fmt.Sprintf("%s keeps only %d of its %d %s: %s", l.corpus.label(), kept, l.Read, what, l.causes(f))
}

// judgeLosses warns of each corpus of human text that loses much, in the direction where it loses most.
// The error is for those whose pairs go to defaults.
func (prep *preparation) judgeLosses(built []streamSummary) (warnings []inspect.Warning, refusal error) {
	filter := prep.options.Filter
	losses := map[*corpus][]loss{}
	for i, s := range prep.streams {
		losses[s.corpus] = append(losses[s.corpus], loss{s, built[i]})
	}
	for _, c := range prep.trained() {
		worst := slices.MaxFunc(losses[c], func(a, b loss) int { return cmp.Compare(a.count(), b.count()) })
		if c.role == roleSynthetic || !worst.exceeds(worst.count(), warnedLoss) {
			continue
		}
		warnings = append(warnings, inspect.Warning{Kind: "few_kept", Message: worst.describe(filter)})
		for _, l := range losses[c] {
			isRefused := c.role == roleTrain && l.exceeds(l.byDefaults(filter), refusedLoss)
			if isRefused && refusal == nil {
				refusal = errors.New(l.describe(filter) +
					". To train on what is left, give that key another value; tolk data check shows examples")
			}
		}
	}
	if prep.version == firstVersion {
		return warnings, nil
	}
	return warnings, refusal
}

// CheckKept returns an error if the default limits or the default dev set drop most of a corpus.
func (p *Prepared) CheckKept() error { return p.refusal }
