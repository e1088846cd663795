package cluster_test

import (
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/sim"
)

// The database is a day ahead of this machine, so whatever reads the machine's clock is found out.
func TestSkewedClocks(t *testing.T) {
	const day = 24 * time.Hour
	now := func() time.Time { return time.Now().Add(day) }
	apart := func(f *fleet, system sim.System) {
		for _, skew := range []time.Duration{day + 7*time.Minute, day - 7*time.Minute, 0} {
			f.addWith(hindrance{skew: skew, databaseSkew: day, system: system})
		}
		f.awaitAcquaintance()
	}
	tell(t, map[string]func(*fleet){
		"AWorldHasOneDateWhereverItRuns": func(f *fleet) {
			var last atomic.Int64
			apart(f, func(w *sim.World) {
				if date := w.Date(); date.Sub(now()).Abs() > patience || date.UnixMilli() < last.Swap(date.UnixMilli()) {
					f.diary.note("wrong date: %v", date)
				}
			})
			a := f.nodes[0]
			ann := a.join("town/0")
			for i := range 4 {
				ann.do("alarm", fmt.Sprint(i))
				to := a.row(f.nodes[i%3]).ID
				if int(to) != f.count(`SELECT node FROM claims WHERE kind = 'town'`) {
					f.must(a.admin("move", map[string]any{"world": "town/0", "node": to}, nil))
				}
				f.awaitLine(fmt.Sprint("alarm in town/0: ", i))
			}
			f.equal("wrong dates", len(f.diary.with("wrong date")), 0)
			f.wantUnnoticed()
		},
		"ABanRunsOutOnAllNodesAtOnce": func(f *fleet) {
			apart(f, nil)
			for _, judge := range f.nodes {
				long, short := judge.join("town/0"), judge.join("town/0")
				f.must(judge.admin("ban", map[string]any{"player": long.Player(), "seconds": 300}, nil))
				f.must(judge.admin("ban", map[string]any{"player": short.Player(), "seconds": 1}, nil))
				for _, n := range f.nodes {
					_, err := n.tryJoin("town/0", client.Options{Token: long.Token()})
					f.says(err, "banned until")
					f.retry("the short ban to end", func() error {
						_, err := n.tryJoin("town/0", client.Options{Token: short.Token()})
						<-time.After(100 * time.Millisecond) // logins are limited
						return err
					})
				}
			}
			for _, n := range f.nodes {
				var bans struct{ Matched int }
				f.must(n.admin("bans", nil, &bans))
				f.equal("the bans that "+n.name+" lists", bans.Matched, 3)
			}
		},
		"ATokenExpiresOnAllNodesAtOnce": func(f *fleet) {
			apart(f, nil)
			for _, n := range f.nodes {
				_, err := n.tryJoin("town/0", client.Options{Token: f.token(n.name, now().Add(3*time.Minute))})
				f.must(err)
				_, err = n.tryJoin("town/0", client.Options{Token: f.token(n.name, now().Add(-3*time.Minute))})
				f.says(err, "expired")
			}
		},
	})
}
