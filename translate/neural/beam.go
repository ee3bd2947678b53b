package neural

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/tolk-mt/tolk/internal/engine/kernel"
	"github.com/tolk-mt/tolk/model"
	"github.com/tolk-mt/tolk/subword"
)

// stepper is all that search needs from a model. Hypotheses are rows, grouped by sentence.
type stepper interface {
	// start begins a batch with one empty hypothesis for each source.
	start(sources [][]int32) error
	// step returns the best next pieces of each row.
	step(rows model.Step) (choices, error)
	// reorder makes row i of the next step continue row parents[i].
	reorder(parents []int)
}

// choices holds each row's best pieces, best first. A piece of -1 is none.
type choices struct {
	each     int
	pieces   []int32
	logProbs []float32
}

// rules are the settings of one search.
type rules struct {
	model.Search
	nBest   int
	start   int32
	classes []int32
	// noRepeat, unless zero, is the length of the runs of pieces that may occur only once.
	noRepeat int
	// banning says that the stepper heeds [model.Step.Banned].
	banning bool
	// spell returns a result's pieces as they are written, of which the first are given, and their text.
	spell func(pieces []int32, given int) ([]int32, string)
}

// mostChoices is the most next pieces that one hypothesis is offered, however wide the beam. A
// step's work then grows with the beam, and not with its square.
const mostChoices = 100

// limit returns the most pieces in a part's translation.
func (r rules) limit(p *part) int {
	if n := len(p.forced); n > 0 && r.classes[p.forced[n-1]] == subword.ClassEnd {
		return n
	}
	return len(p.forced) + p.completion.longest() + r.MaxLength(len(p.source))
}

// result is a complete hypothesis.
type result struct {
	pieces  []int32 // without the end of sentence
	text    string
	ended   bool // as opposed to cut short
	logProb float64
	score   float64 // by which results are ranked
	// attention is [length, source pieces], if alignments were asked for.
	attention [][]float32
}

// length counts the end of the sentence.
func (r result) length() int {
	if r.ended {
		return len(r.pieces) + 1
	}
	return len(r.pieces)
}

func betterFirst(x, y result) int { return cmp.Compare(y.score, x.score) }

// hypothesis is a live translation, as its last piece and the hypothesis before it.
type hypothesis struct {
	before  *hypothesis
	row     int // of before, in the last step
	piece   int32
	visible bool
	logProb float64
	// completion is what it has yet to spell of its prefix, after the forced pieces.
	completion *completion
}

// beam is the search for one part. Each hypothesis that ends narrows it by one, so that a
// likely translation is never crowded out by unlikely ones that ended sooner.
type beam struct {
	*part
	limit, width int
	live         []hypothesis
	// scores holds the best score of each text that has been a result.
	scores map[string]float64
}

// searchBatch gives each part its results. A part leaves the batch when its beam is empty.
func searchBatch(ctx context.Context, s stepper, parts []*part, r rules) error {
	beams := make([]*beam, len(parts))
	sources := make([][]int32, len(parts))
	for i, p := range parts {
		beams[i] = &beam{part: p, limit: r.limit(p), width: r.Beam, scores: map[string]float64{}}
		beams[i].live = []hypothesis{{piece: r.start, completion: p.completion}}
		sources[i] = p.source
	}
	if err := s.start(sources); err != nil {
		return err
	}
	var rows model.Step
	var parents []int
	for length := 1; len(beams) > 0; length++ {
		if err := ctx.Err(); err != nil {
			return err
		}
		rows = model.Step{Last: rows.Last[:0], Levels: rows.Levels[:0], Keys: rows.Keys[:0], Banned: rows.Banned[:0]}
		for _, b := range beams {
			b.addRows(&rows, length, r)
		}
		offered, err := s.step(rows)
		if err != nil {
			return err
		}
		parents = parents[:0]
		firstRow := 0
		for _, b := range beams {
			candidates := newExtensions(b.live, offered, firstRow)
			firstRow += len(b.live)
			b.advance(candidates, length, r)
			if len(b.live) == 0 && len(b.results) == 0 {
				return errors.New("the model gives no piece a probability; its weights have overflowed")
			}
			for _, h := range b.live {
				parents = append(parents, h.row)
			}
		}
		beams = slices.DeleteFunc(beams, func(b *beam) bool { return len(b.live) == 0 })
		s.reorder(parents)
	}
	return nil
}

// addRows adds the live hypotheses to the step that chooses their length-th piece.
func (b *beam) addRows(rows *model.Step, length int, r rules) {
	for _, h := range b.live {
		rows.Last = append(rows.Last, h.piece)
		rows.Levels = append(rows.Levels, b.level(h, length))
		rows.Keys = append(rows.Keys, int32(model.Noise(b.seed, uint64(length))))
		if r.banning {
			rows.Banned = append(rows.Banned, b.banned(h, length, r))
		}
	}
}

// level lets a translation open with one blank piece, as a word may need, and end once it shows something.
func (b *beam) level(h hypothesis, length int) int32 {
	switch {
	case length <= len(b.forced):
		return kernel.Only(b.forced[length-1])
	case h.visible || h.completion != nil:
		return subword.ClassEnd
	case length == 1:
		return subword.ClassBlank
	}
	return subword.ClassVisible
}

// banned returns the pieces that would leave the prefix or, after it, repeat a run.
func (b *beam) banned(h hypothesis, length int, r rules) []int32 {
	switch {
	case length <= len(b.forced):
		return nil
	case h.completion != nil:
		return h.completion.banned(len(r.classes))
	case r.noRepeat > 0:
		return repeats(h.pieces(), r.noRepeat)
	}
	return nil
}

// repeats returns the next pieces that would complete a run of n which has occurred already.
func repeats(pieces []int32, n int) (banned []int32) {
	for end := n - 1; end < len(pieces); end++ {
		if slices.Equal(pieces[end-(n-1):end], pieces[len(pieces)-(n-1):]) {
			banned = append(banned, pieces[end])
		}
	}
	return banned
}

// advance takes as many of the best extensions as the beam is wide. Those that end become results,
// and the others stay while they may still win. In a list of several results, another way to spell
// a text takes no place in the beam.
func (b *beam) advance(candidates *extensions, length int, r rules) {
	b.live = make([]hypothesis, 0, b.width)
	var cut []result
	for room := b.width; room > 0; {
		h, found := candidates.next()
		if !found {
			break
		}
		switch {
		case r.classes[h.piece] == subword.ClassEnd:
			isNew := b.add(b.complete(h, length, r))
			if isNew || r.nBest == 1 {
				b.width--
				room--
			}
		case length == b.limit:
			short := b.complete(h, length, r)
			if _, known := b.scores[short.text]; !known || r.nBest == 1 {
				cut = append(cut, short)
				b.scores[short.text] = math.Inf(1) // so that the text is not added again
				room--
			}
		default:
			h.visible = h.before.visible || r.classes[h.piece] == subword.ClassVisible
			h.completion = h.before.completion
			if length > len(b.forced) {
				h.completion = h.completion.after(h.piece)
			}
			b.live = append(b.live, h)
			room--
		}
	}
	slices.SortStableFunc(b.results, betterFirst)
	b.results = b.results[:min(len(b.results), r.nBest)]
	// What the limit cut short counts only where too few hypotheses ended.
	b.results = append(b.results, cut[:min(len(cut), r.nBest-len(b.results))]...)
	if len(b.results) == r.nBest {
		// A log-probability only falls, and the penalty is greatest at the limit.
		hopeless := b.results[r.nBest-1].score * r.Penalty(b.limit)
		b.live = slices.DeleteFunc(b.live, func(h hypothesis) bool { return h.logProb <= hopeless })
	}
}

// complete makes a result of a hypothesis that has ended, or has reached the limit.
func (b *beam) complete(h hypothesis, length int, r rules) result {
	done := result{ended: r.classes[h.piece] == subword.ClassEnd, logProb: h.logProb, score: h.logProb / r.Penalty(length)}
	if done.ended {
		h = *h.before
	}
	done.pieces, done.text = r.spell(h.pieces(), len(b.forced))
	return done
}

// add keeps the better of two results with one text, and reports whether the text is new.
func (b *beam) add(done result) (isNew bool) {
	before, known := b.scores[done.text]
	if known && before >= done.score {
		return false
	}
	if known {
		b.results = slices.DeleteFunc(b.results, func(other result) bool { return other.text == done.text })
	}
	b.scores[done.text] = done.score
	b.results = append(b.results, done)
	return !known
}

func (h *hypothesis) pieces() []int32 {
	var pieces []int32
	for ; h.before != nil; h = h.before {
		pieces = append(pieces, h.piece)
	}
	slices.Reverse(pieces)
	return pieces
}
