package synthetic

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func TestGrammar(t *testing.T) {
	student, actress := &people.nouns[4], &people.nouns[7]
	for want, c := range map[string]clause{
		"The student does not buy two red chairs. | Lo studente non compra due sedie rosse. | " +
			"Studentul nu cumpără două scaune roșii.": {
			subject: phrase{definite: true, noun: student}, negated: true, verb: &transitives[0],
			object: &phrase{plural: true, noun: &things.nouns[4], adjective: &red},
		},
		"Luckily, the students are not young. | Per fortuna, gli studenti non sono giovani. | " +
			"Din fericire, studenții nu sunt tineri.": {
			opener: &openers[0], subject: phrase{definite: true, plural: true, noun: student}, negated: true, verb: &copula,
			predicate: &young,
		},
		"An actress sleeps in the hotel. | Un'attrice dorme nell'albergo. | O actriță doarme în hotel.": {
			subject: phrase{noun: actress}, verb: &intransitives[0],
			place: &phrase{preposition: &prepositions[0], definite: true, noun: &places.nouns[3]},
		},
		"A tall actress plays near the old garden. | Un'attrice alta gioca vicino al giardino vecchio. | " +
			"O actriță înaltă se joacă lângă grădina veche.": {
			subject: phrase{noun: actress, adjective: &tall}, verb: &intransitives[2],
			place: &phrase{preposition: &prepositions[1], definite: true, noun: &places.nouns[0], adjective: &old},
		},
	} {
		if got := fmt.Sprint(c.word(english), " | ", c.word(italian), " | ", c.word(romanian)); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestLinks(t *testing.T) {
	// The tall actress plays in the house. | L'attrice alta gioca nella casa. | Actrița înaltă se joacă în casă.
	s := Sentence{clause: clause{
		subject: phrase{definite: true, noun: &people.nouns[7], adjective: &tall}, verb: &intransitives[2],
		place: &phrase{preposition: &prepositions[0], definite: true, noun: &places.nouns[1]},
	}}
	for to, want := range map[string][]Link{
		"it": {{0, 0}, {1, 1}, {2, 0}, {3, 2}, {4, 3}, {5, 3}, {6, 4}},
		"ro": {{0, 0}, {1, 1}, {2, 0}, {3, 2}, {3, 3}, {4, 4}, {6, 5}},
	} {
		if got := s.Links("en", to); !slices.Equal(got, want) {
			t.Errorf("en>%s: got %v, want %v", to, got, want)
		}
	}
}

func TestCorpusIsRepeatableUnambiguousAndFamiliar(t *testing.T) {
	c := Generate()
	if !reflect.DeepEqual(c.Files(), Generate().Files()) {
		t.Error("two runs differ")
	}
	for _, language := range Languages {
		// A sentence that came twice would be shared between sets, or have two translations.
		sentences, words := map[string]bool{}, map[string]bool{}
		for i, s := range slices.Concat(c.Train, c.Dev, c.Test) {
			text := s.Text(language)
			if sentences[text] {
				t.Fatalf("%q comes twice", text)
			}
			sentences[text] = true
			for word := range strings.FieldsSeq(text) {
				if i >= len(c.Train) && !words[word] {
					t.Errorf("%q is never seen in training", word)
				}
				words[word] = true
			}
		}
	}
}
