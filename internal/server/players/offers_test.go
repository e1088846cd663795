package players

import (
	"fmt"
	"testing"
	"time"

	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/engine/tick"
)

type stillShell struct{ Shell }

func (stillShell) Now() time.Time { return time.Time{} }

func TestQueuesShareWhatANodeOffers(t *testing.T) {
	for want, waiting := range map[string][]int{
		"map[a:3999]": {3999}, "map[a:4000]": {20_000}, "map[a:1995 b:10 c:1995]": {5000, 10, 5000},
	} {
		d := &Directory{shell: stillShell{}, rules: &rules.Game{}}
		for i, parties := range waiting {
			name := string(rune('a' + i))
			d.rules.Queues = append(d.rules.Queues, &rules.Queue{Name: name})
			for range parties {
				s := &seat{link: &Link{}, phase: present}
				s.ticket = &ticket{Ticket: tick.Ticket{Queue: name, Leader: tick.Seat(len(d.tickets))}, seat: s}
				d.tickets = append(d.tickets, s.ticket)
			}
		}
		got := map[string]int{}
		for _, offer := range d.Offers(4000) {
			got[offer.Queue] = len(offer.Tickets)
		}
		if fmt.Sprint(got) != want {
			t.Errorf("of %v it offers %v, want %s", waiting, got, want)
		}
	}
}
