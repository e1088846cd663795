package cluster_test

import (
	"errors"
	"strings"
	"sync"
	"testing"

	"github.com/orrery/orrery"
	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/internal/storage/store/pgtest"
	"github.com/orrery/orrery/sim"
)

func TestTravel(t *testing.T) {
	tell(t, map[string]func(*fleet){
		"APartyCrossesTogetherWithWhatItCarries": func(f *fleet) {
			a, b := f.add(), f.add()
			a.host("town/a")
			b.host("town/b")
			ann, bob := a.join("town/a"), b.join("town/a")
			ann.do("coin", "")
			ann.do("lead", "town/b")
			ann.awaitWorld("town/b")
			bob.awaitWorld("town/b")
			f.equal("ann's purse", ann.purse(), 1)
			f.equal("those who found the other there", len(f.diary.with("joined town/b with 2")), 2)
			f.equal("those who were ever away", f.diary.with("away"), "[]")
		},
		"APartyThatIsNotLetInIsToldWhyAndLeavesOnlyToAskOnAdmit": func(f *fleet) {
			a, b := f.add(), f.add()
			a.host("town/a")
			b.host("booth/0")
			b.host("town/shut")
			b.join("booth/0")
			ann, bob := a.join("town/a"), a.join("town/a")
			private := b.join("private/booth").where()
			b.host(private)
			_, code, _ := strings.Cut(private, ":")
			for i, trip := range [][2]string{{"booth/0", "the world is full"}, {"invited/" + code, "the world is full"}, {"invited/NOSUCHCODE", "there is no such world"}} {
				ann.do("lead", trip[0])
				f.await("a refusal", func() bool { return len(f.diary.with("2 turned back to town/a")) > i })
				f.says(errors.New(f.diary.with("2 turned back to town/a")[i]), trip[1])
				f.equal("those who left for "+trip[0], f.diary.with("left town/a"), "[]")
			}
			epochs := [2]uint64{ann.View().Epoch(), bob.View().Epoch()}
			ann.do("lead", "town/shut")
			f.awaitLine("2 turned back to town/a: no entry")
			f.await("both to be back", func() bool { return ann.View().Epoch() > epochs[0] && bob.View().Epoch() > epochs[1] })
			bob.do("coin", "")
		},
		"ATravelThatWaitsForAnotherNodeIsNotOvertaken": func(f *fleet) {
			a, b := f.add(), f.add()
			a.host("town/a")
			b.host("booth/0")
			ann := a.join("town/a")
			ann.do("waver", "booth/0")
			ann.awaitWorld("booth/0")
			f.equal("those who went to the second choice", f.diary.with("joined lift"), "[]")
		},
		"AnInvitationLeadsToItsWorldFromEveryNode": func(f *fleet) {
			a, b, c := f.three()
			host := a.join("private/booth")
			_, code, _ := strings.Cut(host.where(), ":")
			b.host(host.where())
			a.host("town/a")
			guest := c.join("town/a")
			guest.do("go", "invited/"+code)
			guest.awaitWorld(host.where())
			_, err := c.tryJoin("invited/"+code, client.Options{})
			f.equal("the third's refusal", codeOf(err), "full")
			guest.Close()
			f.awaitLine("left " + host.where())
			f.equal("the world of one who logs in with it", a.join("invited/"+code).where(), host.where())
		},
		"PlayersOfThreeNodesAreMatchedAndGoHome": func(f *fleet) {
			f.three()
			var players []player
			for _, n := range f.nodes {
				n.host("town/" + n.name)
				players = append(players, n.join("town/"+n.name))
			}
			for _, p := range players {
				p.do("queue", "")
			}
			for _, p := range players {
				p.awaitWorld("ring/match:")
			}
			ring := players[0].where()
			f.equal("those who found the others there", len(f.diary.with("joined "+ring+" with 3")), 3)
			players[0].do("finish", "a draw")
			for i, p := range players {
				p.awaitWorld("town/" + f.nodes[i].name)
			}
			f.awaitLine("heard a draw")
		},
		"AMatchIsCancelledIfOneLeftAsItWasMadeAndTheRestWaitOn": func(f *fleet) {
			drawn, left := make(chan struct{}), make(chan struct{})
			draw := sync.OnceFunc(func() { close(drawn) })
			slow := func(game *sim.Game) {
				game.Queues[0].Match = func(tickets []sim.Ticket) [][]int {
					if len(tickets) < 3 {
						return nil
					}
					draw()
					<-left
					return [][]int{{0, 1, 2}}
				}
			}
			a, b := f.add(slow), f.add(slow)
			a.host("town/a")
			b.host("town/b")
			ann, bob, cy := a.join("town/a"), b.join("town/b"), b.join("town/b")
			for _, p := range []player{ann, bob, cy} {
				p.do("queue", "")
			}
			<-drawn
			cy.Close()
			f.awaitLine("left town/b")
			close(left)
			di := a.join("town/a")
			di.do("queue", "")
			ann.awaitWorld("ring/")
			f.equal("those who found three there", len(f.diary.with("joined "+ann.where()+" with 3")), 3)
			bob.awaitWorld(ann.where())
			f.equal("those who were turned back", f.diary.with("turned back"), "[]")
		},
	})
}

func TestPosts(t *testing.T) {
	apart := func(f *fleet) (ann, bob player) {
		a, b := f.add(), f.add()
		a.host("town/a")
		b.host("town/b")
		return a.join("town/a"), a.join("town/b")
	}
	tell(t, map[string]func(*fleet){
		"PostsAndRequestsCrossNodes": func(f *fleet) {
			ann, bob := apart(f)
			for _, verb := range []string{"whisper", "write", "ask"} {
				ann.do(verb, "town/b")
			}
			ann.do("give", string(bob.Player()))
			for _, line := range []string{"rumour in town/b: town/a", "letter in town/b: town/a", "reply in town/a: b <nil>"} {
				f.awaitLine(line)
			}
			f.await("the gift", func() bool { return bob.purse() == 10 })
			f.says(f.nodes[0].Post(f.t.Context(), sim.WorldID{Kind: "ring", Key: "match:OVER"}, Letter{}), "there is no such world")
		},
		"ACharacterIsReadAndErasedFromAnyNode": func(f *fleet) {
			_, bob := apart(f)
			a := f.nodes[0]
			bob.do("coin", "")
			character, err := a.Character(f.t.Context(), bob.Player())
			f.must(err)
			purse, _ := orrery.Get[Purse](character)
			f.equal("the purse", purse.Coins, 1)
			f.must(a.Erase(f.t.Context(), bob.Player()))
			bob.awaitEnd("kicked")
			_, err = a.Character(f.t.Context(), bob.Player())
			f.equal("whether it is gone", errors.Is(err, orrery.ErrNoCharacter), true)
		},
		"BansAndAnnouncementsReachEveryNode": func(f *fleet) {
			_, bob := apart(f)
			a := f.nodes[0]
			var told struct{ Clients int }
			f.must(a.admin("announce", map[string]any{"text": "hello"}, &told))
			f.equal("clients told", told.Clients, 2)
			f.must(a.admin("ban", map[string]any{"player": bob.Player(), "reason": "cheating"}, nil))
			bob.awaitEnd("kicked")
			for _, n := range f.nodes {
				_, err := n.tryJoin("town/a", client.Options{Token: bob.Token()})
				f.says(err, "cheating")
			}
		},
		"WithoutNATSPlayersAndStoredPostsStillGetThrough": func(f *fleet) {
			f.nats = "nats://" + pgtest.FreeAddr(f.t)
			a := f.add()
			ann := a.join("town/a")
			f.await("the load to be known", func() bool { return a.row(a).Players == 1 })
			b := f.add()
			bob := a.join("town/b")
			f.equal("the second world's node", b.holder("town/b").name, "b")
			ann.do("write", "town/b")
			ann.do("give", string(bob.Player()))
			f.awaitLine("letter in town/b")
			f.await("the gift", func() bool { return bob.purse() == 10 })
			bob.do("go", "town/a")
			bob.awaitWorld("town/a")
			_, err := orrery.Request[Answer](f.t.Context(), a.Server, worldID("town/b"), Question{})
			f.says(err, "NATS cannot be reached")
			f.awaitLine("NATS cannot be reached; play goes on")
		},
	})
}
