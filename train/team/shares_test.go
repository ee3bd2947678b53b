package team

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	_ "github.com/tolk-mt/tolk/internal/seeded"

	"github.com/tolk-mt/tolk/internal/collective"
)

func TestSharesCoverAllAndCostAboutTheSame(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		costs, shares := rapid.SliceOf(rapid.IntRange(1, 100)).Draw(t, "costs"), rapid.IntRange(1, 9).Draw(t, "shares")
		sum := func(from, to int) (total int) {
			for _, cost := range costs[from:to] {
				total += cost
			}
			return total
		}
		bounds := divide(len(costs), shares, func(i int) int { return costs[i] })
		if len(bounds) != shares+1 || bounds[0] != 0 || bounds[shares] != len(costs) || !slices.IsSorted(bounds) {
			t.Fatalf("the bounds are %v", bounds)
		}
		for r := range shares {
			if cost := sum(bounds[r], bounds[r+1]); cost > 0 && (cost-slices.Max(costs))*shares > sum(0, len(costs)) {
				t.Fatalf("share %d of %v costs %d", r, bounds, cost)
			}
		}
	})
}

func TestSentencesSurviveTheirJourney(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		sent := rapid.SliceOf(rapid.SliceOf(rapid.Int32())).Draw(t, "sentences")
		var m member
		var arrived order
		m.decode(m.encode(new(order(measureLoss{pairs{Source: flatten(sent)}}))), &arrived)
		if got := arrived.(measureLoss).Pairs.Source.split(); !slices.EqualFunc(got, sent, slices.Equal) {
			t.Fatalf("got %v", got)
		}
	})
}

// BenchmarkSharingOutABatch is the leader's work for 64 ranks of 25,000 target tokens each, without the sending.
func BenchmarkSharingOutABatch(b *testing.B) {
	const ranks, tokens, length = 64, 25000, 25
	batch := slices.Repeat([][]int32{make([]int32, length)}, ranks*tokens/length)
	l := Learner{team: &Team{member: member{group: &collective.Group{Size: ranks}}}, sourceCost: 1, targetCost: 2}
	for b.Loop() {
		pairsOf := l.share(batch, batch)
		for rank := range ranks {
			l.team.encode(new(order(takeStep{Pairs: pairsOf(rank)})))
		}
	}
}
