package cluster_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/orrery/orrery/sim"
)

// Deadline is a plain event, a request and a reply.
type Deadline struct{ At sim.Time }

// withDeadlines has a world that hears a rumour send deadlines to the world that it is from.
func (f *fleet) withDeadlines(game *sim.Game) {
	inAnHour := func(w *sim.World) Deadline { return Deadline{w.Now().Add(time.Hour)} }
	note := func(w *sim.World, how string, d Deadline) { f.diary.note("%s: %v left", how, d.At.Sub(w.Now())) }
	game.Types = append(game.Types, sim.Event[Deadline]("deadline"))
	game.Worlds[0].Handlers = append(slices.Clone(game.Worlds[0].Handlers),
		sim.OnPost(func(w *sim.World, _ sim.Entity, r Rumour) {
			sim.Post(w, worldID(r.Text), inAnHour(w))
			sim.RequestOf(w, worldID(r.Text), 0, patience, inAnHour(w))
		}),
		sim.OnPost(func(w *sim.World, _ sim.Entity, d Deadline) { note(w, "post", d) }),
		sim.OnRequest(func(w *sim.World, d Deadline) (Deadline, error) {
			note(w, "request", d)
			return inAnHour(w), nil
		}),
		sim.OnReply(func(w *sim.World, _ sim.Entity, _, d Deadline, _ error) { note(w, "reply", d) }),
	)
}

func TestPostsBetweenNodes(t *testing.T) {
	tell(t, map[string]func(*fleet){
		"TimesKeepTheirDistanceFromNow": func(f *fleet) {
			a, b := f.add(f.withDeadlines), f.add(f.withDeadlines)
			a.host("town/a")
			b.host("town/b")
			a.join("town/a").do("whisper", "town/b")
			for _, how := range []string{"post", "request", "reply"} {
				f.awaitLine(how + ": 1h0m0s left")
			}
		},
		"APrivateWorldWithADurablePostIsFoundAgainFromEveryNode": func(f *fleet) {
			brief := func(game *sim.Game) { game.Worlds[1].Linger = time.Millisecond }
			a, b := f.add(brief), f.add(brief)
			host, guest := a.join("private/booth"), b.join("town/b")
			private := host.where()
			_, code, _ := strings.Cut(private, ":")
			guest.do("write", private)
			f.awaitLine("letter in " + private)
			leave := func(p player) {
				p.do("go", "town/b")
				p.awaitWorld("town/b")
				f.await("the world to stop", func() bool {
					return f.count("select count(*) from orrery.claims where key = $1", []byte(worldID(private).Key)) == 0
				})
			}
			leave(host)
			guest.do("go", "invited/"+code)
			guest.awaitWorld(private)
			leave(guest)
			f.equal("where a login leads", b.join("invited/"+code).where(), private)
		},
	})
}
