package match_test

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/orrery/orrery/internal/engine/match"
)

var (
	fours = match.Rules{Min: 4, Max: 4}
	duels = match.Rules{Min: 2, Max: 2, Gap: 100}
)

// matcher serves every test, so that what one pass leaves behind would show in another.
var matcher match.Matcher

func parties(sizes ...int) (tickets []match.Ticket) {
	for _, size := range sizes {
		tickets = append(tickets, match.Ticket{Size: size})
	}
	return tickets
}

func rated(ratings ...float64) (tickets []match.Ticket) {
	for _, rating := range ratings {
		tickets = append(tickets, match.Ticket{Size: 1, Rating: rating})
	}
	return tickets
}

func expect(t *testing.T, got [][]int, want ...[]int) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("(-want +got)\n%s", diff)
	}
}

func TestTheTwosPlayAndTheThreeWaits(t *testing.T) {
	expect(t, matcher.Pass(fours, parties(3, 2, 2)), []int{1, 2})
}

func TestTheThreeThatWaitedGetsTheNextSolo(t *testing.T) {
	expect(t, matcher.Pass(fours, parties(3, 1, 1, 1, 1)), []int{0, 1})
}

func TestAPartyIsPassedOverIfItWouldLeaveAHole(t *testing.T) {
	expect(t, matcher.Pass(fours, parties(2, 1, 2)), []int{0, 2})
}

func TestASoloIsFoundBehindACrowdOfThrees(t *testing.T) {
	tickets := make([]match.Ticket, 1000)
	for i := range tickets {
		tickets[i] = match.Ticket{Size: 3, Rating: float64(i) / 100}
	}
	tickets[999].Size = 1
	expect(t, matcher.Pass(match.Rules{Min: 4, Max: 4, Gap: 100}, tickets), []int{0, 999})
}

func TestAnEmptyOrOversizedPartyNeverPlays(t *testing.T) {
	expect(t, matcher.Pass(match.Rules{Min: 1, Max: 4}, parties(5, 0, -1, 4)), []int{3})
}

func TestOnlyEqualModesMeet(t *testing.T) {
	tickets := []match.Ticket{{Size: 2, Mode: "a"}, {Size: 2, Mode: "b"}, {Size: 2}, {Size: 2, Mode: "b"}, {Size: 2, Mode: "a"}}
	expect(t, matcher.Pass(fours, tickets), []int{0, 4}, []int{1, 3})
}

func TestASmallerMatchStartsOnceItsOldestHasWaited(t *testing.T) {
	rules, tickets := match.Rules{Min: 2, Max: 4, Wait: time.Minute}, parties(1, 1, 1)
	tickets[0].Waited = time.Minute - 1
	expect(t, matcher.Pass(rules, tickets))
	tickets[0].Waited++
	expect(t, matcher.Pass(rules, tickets), []int{0, 1, 2})
	expect(t, matcher.Pass(rules, tickets[:1]))
}

func TestLargePartiesFillALargeMatchExactly(t *testing.T) {
	expect(t, matcher.Pass(match.Rules{Min: 200, Max: 200}, parties(1, 70, 64, 100, 65, 35)), []int{0, 1, 2, 4})
}

func TestTheNearerRatingIsPreferredAndThenTheOlder(t *testing.T) {
	expect(t, matcher.Pass(duels, rated(1000, 1090, 980, 980, 1020)), []int{0, 2}, []int{1, 4})
}

func TestRatingsAreIgnoredWithoutAGap(t *testing.T) {
	expect(t, matcher.Pass(match.Rules{Min: 2, Max: 2}, rated(0, 5000, 0)), []int{0, 1})
}

func TestAnOutlierGetsTheNearestNewcomerOnceItsOwnGapHasWidened(t *testing.T) {
	rules, tickets := match.Rules{Min: 2, Max: 2, Gap: 10, GapPerSecond: 10}, rated(3000, 1000, 1010)
	tickets[0].Waited = 197 * time.Second
	expect(t, matcher.Pass(rules, tickets), []int{1, 2})
	tickets[0].Waited += time.Second
	expect(t, matcher.Pass(rules, tickets), []int{0, 2})
}

func TestACrowdIsPairedWithItsNearestRatingsOnBothSidesOfZero(t *testing.T) {
	const pairs = 500
	tickets, want := make([]match.Ticket, 2*pairs), make([][]int, pairs)
	for i := range pairs {
		rating := float64(i*7%pairs-pairs/2) * 3.7
		tickets[i], tickets[pairs+i] = match.Ticket{Size: 1, Rating: rating}, match.Ticket{Size: 1, Rating: rating + 1}
		want[i] = []int{i, pairs + i}
	}
	expect(t, matcher.Pass(duels, tickets), want...)
}

func TestANearRatingOnOneSideDoesNotCostTheOldestItsMatch(t *testing.T) {
	rules := match.Rules{Min: 3, Max: 3, Gap: 100}
	expect(t, matcher.Pass(rules, rated(1000, 980, 1090, 1095, 1150)), []int{0, 2, 3})
	expect(t, matcher.Pass(rules, rated(1000, 1020, 910, 905, 850)), []int{0, 2, 3})
}

func TestARatingThatIsNotFiniteCountsAsZero(t *testing.T) {
	expect(t, matcher.Pass(duels, rated(math.NaN(), 500, math.Inf(1), math.Inf(-1), 50)), []int{0, 2}, []int{3, 4})
}

func TestCheckKeepsTheValidMatchesAndExplainsTheRest(t *testing.T) {
	kept, err := match.Check(match.Rules{Min: 2, Max: 4}, parties(1, 1, 3, 2, 2),
		[][]int{{0, 5}, {0, 0}, {2, 3}, {0, 2}, {3, 2}, {1}, {-1}, {}, {4, 3}})
	expect(t, kept, []int{0, 2}, []int{4, 3})
	want := []string{
		"match 0 has the index 5, and there are 5 tickets", "match 1 uses ticket 0 a second time",
		"match 2 has 5 players, and the queue takes 2 to 4", "match 4 uses ticket 2 a second time",
		"match 5 has 1 players, and the queue takes 2 to 4", "and 2 more",
	}
	if err == nil || err.Error() != strings.Join(want, "\n") {
		t.Fatal(err)
	}
}
