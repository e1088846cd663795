package matchmaking

import (
	"fmt"
	"testing"

	"github.com/orrery/orrery/internal/engine/match"
)

func TestQueuesShareWhatANodeOffers(t *testing.T) {
	for want, waiting := range map[string][]int{
		"map[a:3999]": {3999}, "map[a:4000]": {20_000}, "map[a:1995 b:10 c:1995]": {5000, 10, 5000},
	} {
		var offers []Offer
		for i, parties := range waiting {
			offers = append(offers, Offer{string(rune('a' + i)), make([]match.Ticket, parties)})
		}
		got := map[string]int{}
		for _, offer := range shareLimit(offers, maxOffered) {
			got[offer.Queue] = len(offer.Tickets)
		}
		if fmt.Sprint(got) != want {
			t.Errorf("of %v it offers %v, want %s", waiting, got, want)
		}
	}
}
