package cluster_test

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/coder/websocket"

	"github.com/orrery/orrery/client"
)

func TestSlowness(t *testing.T) {
	tell(t, map[string]func(*fleet){
		"ADrainIsNotOverUntilTheOthersCanKnowOfIt": func(f *fleet) {
			var renewals atomic.Int32
			a := f.addWith(hindrance{hidesDrain: func() bool { return renewals.Add(1) <= 2 }})
			f.addWith(hindrance{})
			f.awaitAcquaintance()
			f.must(a.admin("drain", nil, nil))
			f.equal("nodes that are stored as draining", f.count(`SELECT count(*) FROM nodes WHERE draining`), 1)
		},
		"ADrainWaitsForAWorldThatWasPlacedOnItsNodeAsItBegan": func(f *fleet) {
			var once sync.Once
			a := f.addWith(hindrance{hidesDrain: func() bool {
				once.Do(func() { // as another node does, before it sends the party
					f.count(`WITH c AS (INSERT INTO claims VALUES ('late', 'town', 1))
						INSERT INTO mail (node, sender, kind, key) VALUES (1, 2, 'town', 'late') RETURNING id`)
				})
				return false
			}})
			f.addWith(hindrance{})
			f.awaitAcquaintance()
			f.must(a.admin("drain", nil, nil))
			f.equal("its claims", f.count(`SELECT count(*) FROM claims WHERE node = 1`), 0)
		},
		"AWorldTakesBackItsPlayersHoweverSlowlyTheyAreRead": func(f *fleet) {
			a := f.add()
			_, err := a.tryJoin("booth/0", client.Options{Patience: -1})
			f.must(err)
			f.must(a.stop())
			f.addWith(hindrance{slowHeld: 3 * time.Second}) // which is longer than an unused claim is kept
			f.awaitLine("away: guest:")
		},
		"AnAccountThatIsBeingLinkedAtAnotherNodeDoesNotPlayAsItself": func(f *fleet) {
			var first atomic.Bool
			looked, linked := make(chan struct{}), make(chan struct{})
			a := f.addWith(hindrance{afterLinked: func() {
				if !first.Swap(true) {
					close(looked)
					<-linked
				}
			}})
			b := f.addWith(hindrance{})
			f.awaitAcquaintance()
			guest, token := b.join("town/0"), f.token("ann", time.Now().Add(time.Hour))
			f.await("the load to be known, so that a new world stays", func() bool { return a.row(b).Players == 1 })
			var slow player
			done := make(chan error)
			go func() {
				var err error
				slow, err = a.tryJoin("town/1", client.Options{Token: token})
				done <- err
			}()
			<-looked
			quick, err := b.tryJoin("town/0", client.Options{Token: token, GuestToken: guest.Token()})
			close(linked)
			f.must(err)
			f.must(<-done)
			f.equal("whom the two play as", []any{quick.Player(), slow.Player()}, []any{guest.Player(), guest.Player()})
		},
		"ATravelThatWaitsForAnotherNodeOutlivesItsWorld": func(f *fleet) {
			closed := make(chan struct{})
			ann := f.addWith(hindrance{beforeSeek: func() { <-closed }}).join("town/0")
			ann.do("flee", "booth/0")
			f.awaitLine("left town/0")
			close(closed)
			ann.awaitWorld("booth/0")
		},
		"ANodeThatIsSlowToWelcomeSaysThatItIsAlive": func(f *fleet) {
			heard := make(chan struct{})
			defer close(heard)
			a := f.addWith(hindrance{afterLinked: func() { <-heard }})
			ctx, cancel := context.WithTimeout(f.t.Context(), patience)
			defer cancel()
			socket, _, err := websocket.Dial(ctx, a.url+"/orrery/connect", nil) //nolint:bodyclose // the library closes it
			f.must(err)
			defer func() { _ = socket.CloseNow() }()
			f.must(socket.Write(ctx, websocket.MessageText, fmt.Appendf(nil, `{"type":"hello","protocol":2,"session":1,"token":%q}`, f.token("ann", time.Now().Add(time.Hour)))))
			for range 2 {
				_, message, err := socket.Read(ctx)
				f.must(err)
				f.equal("what it says", string(message), `{"type":"waiting"}`)
			}
		},
	})
}
