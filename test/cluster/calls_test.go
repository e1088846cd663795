package cluster_test

import (
	"strings"
	"testing"

	"github.com/orrery/orrery/internal/cluster/bus/natstest"
)

func TestCalls(t *testing.T) {
	tell(t, map[string]func(*fleet){
		"APostBetweenNodesMayBeThreeQuartersOfMaxPayload": func(f *fleet) {
			a, b := f.add(), f.add()
			b.host("town/0")
			f.must(a.Post(f.t.Context(), worldID("town/0"), Rumour{strings.Repeat("x", 767<<10)}))
			f.awaitLine("rumour in town/0: xxx")
			f.must(a.Post(f.t.Context(), worldID("town/0"), Rumour{strings.Repeat("y", 1<<20)}))
			f.awaitLine("over NATS's max_payload")
		},
		"APostThatNeverReachesTheOtherNodeIsAMistakeAndOneThatDoesIsNot": func(f *fleet) {
			f.nats = natstest.Start(f.t, "max_payload: 4096").URL
			a, b := f.add(), f.add()
			b.host("town/0")
			f.must(a.Post(f.t.Context(), worldID("town/0"), Rumour{"short"}))
			f.awaitLine("rumour in town/0: short")
			b.host("town/1")
			f.must(a.Post(f.t.Context(), worldID("town/1"), Rumour{strings.Repeat("y", 5000)}))
			f.awaitLine("the post rumour to town/1 did not arrive: its world's node did not confirm it")
			f.equal("the reports of the other", f.diary.with("to town/0 did not arrive"), "[]")
		},
		"ANodeWhoseOffersAreTooLargeIsNamedAndMatchesItsOwnPlayers": func(f *fleet) {
			f.nats = natstest.Start(f.t, "max_payload: 198").URL
			a, b := f.add(), f.add()
			players := []player{a.join("town/0"), a.join("town/0"), a.join("town/0")}
			if a.row(a).ID == int64(f.count(`SELECT node FROM claims WHERE kind = 'town'`)) {
				f.must(a.admin("move", map[string]any{"world": "town/0", "node": a.row(b).ID}, nil))
			}
			for _, p := range players {
				p.do("queue", "")
			}
			f.awaitLine("tickets do not reach this one")
			players[0].awaitWorld("ring/")
		},
		"AnErrorOfNATSThatEndsNoConnectionIsNoOutage": func(f *fleet) {
			f.nats = natstest.Start(f.t, `no_auth_user: game`,
				`authorization { users = [{user: game, password: game, permissions: {subscribe: {deny: "orrery.*.0"}}}] }`).URL
			f.add()
			f.awaitLine("Permissions Violation")
			f.equal("the outages", f.diary.with("NATS cannot be reached"), "[]")
		},
	})
}
