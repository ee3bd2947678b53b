package bpe

import (
	"iter"
	"math/rand/v2"
	"strings"
	"unicode/utf8"
)

// The cache of an Encoder takes words up to this length, and starts afresh at this many words.
const (
	maxCachedWordBytes = 64
	maxCachedWords     = 1 << 18
)

// Encoder splits text into pieces and remembers the words it has met. It serves one goroutine.
type Encoder struct {
	model     *Model
	cache     table[cachedWord]
	cachedIDs []int32

	dropout float64
	random  rand.PCG

	word  string // the one being split
	parts []part // indexed by byte offset in word
	queue mergeQueue
}

// cachedWord holds a word's only id in first, or else says where its ids lie in cachedIDs.
type cachedWord struct{ first, count int32 }

// part is a span of a word that is one piece so far, or one character that has no piece.
type part struct {
	previous, next int32  // byte offsets of the neighbours
	id             int32  // none until it is merged
	mergedID       int32  // the piece that it spells with the next part, or none
	rank           uint32 // of mergedID
}

// NewEncoder returns an encoder with an empty cache.
func (m *Model) NewEncoder() *Encoder {
	return &Encoder{model: m, cache: newTable[cachedWord](0)}
}

// Encode returns the ids of text. An [Encoder] is faster for many lines.
func (m *Model) Encode(text string) []int32 {
	e := m.encoders.Get().(*Encoder)
	defer m.encoders.Put(e)
	return e.Append(make([]int32, 0, len(text)/3+1), text)
}

// Append appends the ids of text to ids.
func (e *Encoder) Append(ids []int32, text string) []int32 {
	e.dropout = 0
	for word := range e.model.words(text) {
		switch known := e.cache.find(word); {
		case known == nil:
			start := len(ids)
			ids = e.appendWord(ids, word)
			e.remember(word, ids[start:])
		case known.count == 1:
			ids = append(ids, known.first)
		default:
			ids = append(ids, e.cachedIDs[known.first:][:known.count]...)
		}
	}
	return ids
}

// AppendDropout is [Encoder.Append] with BPE-dropout (Provilkov et al., 2020): each merge is skipped
// with probability p. The result depends only on text, p and seed.
func (e *Encoder) AppendDropout(ids []int32, text string, p float64, seed uint64) []int32 {
	if p <= 0 {
		return e.Append(ids, text)
	}
	e.dropout = p
	e.random.Seed(seed, seed)
	for word := range e.model.words(text) {
		ids = e.appendWord(ids, word)
	}
	return ids
}

// bytePairs is a set of pairs of neighbouring bytes.
type bytePairs [256 * 256 / 8]uint8

func (s *bytePairs) addAll(text string) {
	for i := 1; i < len(text); i++ {
		s[int(text[i-1])<<5|int(text[i]>>3)] |= 1 << (text[i] & 7)
	}
}

func (s *bytePairs) has(a, b byte) bool { return s[int(a)<<5|int(b>>3)]&(1<<(b&7)) != 0 }

// words cuts " "+text wherever no piece holds the two bytes that meet: before each space, and mostly
// around punctuation, so that "dog" and "dog," share a cache entry. An empty text has no words.
func (m *Model) words(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		if text == "" {
			return
		}
		first, _, _ := strings.Cut(text, " ") // only this much is copied
		for _, rest := range [...]string{" " + first, text[len(first):]} {
			for rest != "" {
				end := 1
				for end < len(rest) && m.joined.has(rest[end-1], rest[end]) {
					end++
				}
				if !yield(rest[:end]) {
					return
				}
				rest = rest[end:]
			}
		}
	}
}

func (e *Encoder) remember(word string, ids []int32) {
	if len(word) > maxCachedWordBytes {
		return
	}
	if e.cache.len() == maxCachedWords {
		e.cache.clear()
		e.cachedIDs = e.cachedIDs[:0]
	}
	known := cachedWord{ids[0], int32(len(ids))}
	if len(ids) > 1 {
		known.first = int32(len(e.cachedIDs))
		e.cachedIDs = append(e.cachedIDs, ids...)
	}
	*e.cache.insert(word) = known
}

// appendWord appends the ids of a word, in O(n log n) time.
func (e *Encoder) appendWord(ids []int32, word string) []int32 {
	e.word = word
	end := int32(len(e.word))
	if len(e.parts) <= len(e.word) {
		e.parts = make([]part, 2*len(e.word))
	}
	parts := e.parts
	for previous, at := int32(none), int32(0); at < end; previous, at = at, parts[at].next {
		_, size := utf8.DecodeRuneInString(e.word[at:])
		parts[at] = part{previous: previous, next: at + int32(size), id: none, mergedID: none}
		e.propose(previous)
	}
	for len(e.queue) > 0 {
		rank, at := e.queue.pop()
		left := &parts[at]
		if left.mergedID == none || left.rank != rank {
			continue // a neighbour changed since this merge was proposed
		}
		right := &parts[left.next]
		left.id, left.next, right.mergedID = left.mergedID, right.next, none
		parts[left.next].previous = at
		e.propose(left.previous)
		e.propose(at)
	}
	for at := int32(0); at < end; at = parts[at].next {
		if id := parts[at].id; id != none {
			ids = append(ids, id)
		} else {
			ids = e.model.appendCharacter(ids, e.word[at:parts[at].next])
		}
	}
	return ids
}

// propose queues the merge of the part at the given offset with the next one, if they spell a piece.
func (e *Encoder) propose(at int32) {
	if at == none {
		return
	}
	left := &e.parts[at]
	left.mergedID = none
	if int(left.next) == len(e.word) {
		return
	}
	merged := e.model.byText.find(e.word[at:e.parts[left.next].next])
	if merged == nil {
		return
	}
	dropped := e.dropout > 0 && float64(e.random.Uint64()>>11) < e.dropout*(1<<53)
	if dropped {
		return
	}
	left.mergedID, left.rank = merged.id, merged.rank
	e.queue.push(left.rank, at)
}

func (m *Model) appendCharacter(ids []int32, character string) []int32 {
	if p := m.byText.find(character); p != nil {
		return append(ids, p.id)
	}
	for _, value := range []byte(character) {
		ids = append(ids, m.byteIDs[value])
	}
	return ids
}
