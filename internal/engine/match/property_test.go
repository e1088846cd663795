package match_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/orrery/orrery/internal/engine/match"
)

// queue is small enough to try every subset of.
type queue struct {
	match.Rules
	tickets []match.Ticket
}

// eachQueue draws from few values, so that ties and exact limits are common.
func eachQueue(t *testing.T, gap, gapPerSecond float64, test func(q queue, matches [][]int) (fault string)) {
	t.Helper()
	for seed := range uint64(3000) {
		random := rand.New(rand.NewPCG(seed, 0))
		q := queue{Rules: match.Rules{Max: 1 + random.IntN(7), Wait: 5 * time.Second, Gap: gap, GapPerSecond: gapPerSecond}}
		q.Min = 1 + random.IntN(q.Max)
		largest, modes := 1+random.IntN(4), 1+random.IntN(2)
		for range random.IntN(11) {
			q.tickets = append(q.tickets, match.Ticket{
				Size: 1 + random.IntN(largest), Mode: "ab"[random.IntN(modes):], Rating: float64(random.IntN(12)),
				Waited: time.Duration(random.IntN(7)) * time.Second,
			})
		}
		slices.SortStableFunc(q.tickets, func(a, b match.Ticket) int { return int((b.Waited - a.Waited) / time.Second) })
		matches := matcher.Pass(q.Rules, q.tickets)
		if fault := test(q, matches); fault != "" {
			t.Fatalf("seed %d: %s\n%+v\n%v", seed, fault, q, matches)
		}
	}
}

// players is the plain statement of the rules. It counts a match's players, or returns 0 if it may not start. The
// members are oldest first.
func (q queue) players(members []int) (players int) {
	waited := false
	for _, i := range members {
		a := q.tickets[i]
		players, waited = players+a.Size, waited || a.Waited >= q.Wait
		for _, j := range members {
			b, ignored := q.tickets[j], q.Gap == 0 && q.GapPerSecond == 0
			if a.Mode != b.Mode || !ignored && math.Abs(a.Rating-b.Rating) > q.Gap+q.GapPerSecond*q.tickets[members[0]].Waited.Seconds() {
				return 0
			}
		}
	}
	if players == q.Max || waited && q.Min <= players && players < q.Max {
		return players
	}
	return 0
}

// largest returns the players in the largest match that a ticket could have with those that are not taken.
func (q queue) largest(ticket int, taken []int) (most int) {
	others := 0
	for _, i := range taken {
		others |= 1 << i
	}
	var members []int
	for set := range 1 << len(q.tickets) {
		if set>>ticket&1 == 0 || set&others != 0 {
			continue
		}
		members = members[:0]
		for i := range q.tickets {
			if set>>i&1 == 1 {
				members = append(members, i)
			}
		}
		most = max(most, q.players(members))
	}
	return most
}

func TestEveryMatchKeepsTheRules(t *testing.T) {
	for _, gaps := range [][2]float64{{0, 0}, {4, 0}, {0, 1}, {1, 1.5}} {
		eachQueue(t, gaps[0], gaps[1], func(q queue, matches [][]int) string {
			if _, err := match.Check(q.Rules, q.tickets, matches); err != nil {
				return err.Error()
			}
			if slices.ContainsFunc(matches, func(members []int) bool { return q.players(members) == 0 }) {
				return "a match breaks the rules"
			}
			return ""
		})
	}
}

func TestWithoutAGapEachTicketInTurnGetsTheLargestMatchThereIs(t *testing.T) {
	eachQueue(t, 0, 0, func(q queue, matches [][]int) string {
		var taken []int
		for i := range q.tickets {
			want, got := q.largest(i, taken), 0
			if len(matches) > 0 && matches[0][0] == i {
				got, taken, matches = q.players(matches[0]), append(taken, matches[0]...), matches[1:]
			}
			if got != want {
				return "a ticket was passed over"
			}
		}
		return ""
	})
}

func TestWithAFixedGapNoFullMatchIsLeftWaiting(t *testing.T) {
	eachQueue(t, 4, 0, func(q queue, matches [][]int) string {
		for i := range q.tickets {
			if q.largest(i, slices.Concat(matches...)) == q.Max {
				return "a full match is left"
			}
		}
		return ""
	})
}

func TestWithAWideningGapNoDuelIsLeftWaiting(t *testing.T) {
	eachQueue(t, 0, 1, func(q queue, matches [][]int) string {
		for i := range q.tickets {
			if q.Max == 2 && q.largest(i, slices.Concat(matches...)) > 0 {
				return "a duel is left"
			}
		}
		return ""
	})
}
