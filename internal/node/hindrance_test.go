package node_test

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/golang-jwt/jwt/v5"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/internal/game"
	engine "github.com/orrery/orrery/internal/node"
	"github.com/orrery/orrery/internal/store"
	"github.com/orrery/orrery/internal/store/postgres"
	"github.com/orrery/orrery/sim"
)

const jwtSecret = "thirty-two bytes, or a few more than that"

// hindrance is how a node's machine, or its way to the database, differs from a sound one.
type hindrance struct {
	*postgres.Store
	skew, databaseSkew time.Duration
	slowHeld           time.Duration
	hidesDrain         func() bool // is asked at each renewal that says that the node drains
	afterLinked        func()
	system             sim.System
}

func (h hindrance) Date(ctx context.Context) (time.Time, error) {
	date, err := h.Store.Date(ctx)
	return date.Add(h.databaseSkew), err
}

func (h hindrance) Held(ctx context.Context, name store.WorldName) ([]store.Character, error) {
	<-time.After(h.slowHeld)
	return h.Store.Held(ctx, name)
}

func (h hindrance) Renew(ctx context.Context, id store.NodeID, status store.Status) ([]store.Node, error) {
	status.Draining = status.Draining && (h.hidesDrain == nil || !h.hidesDrain())
	return h.Store.Renew(ctx, id, status)
}

func (h hindrance) Linked(ctx context.Context, account string) (string, error) {
	if h.afterLinked != nil {
		defer h.afterLinked()
	}
	return h.Store.Linked(ctx, account)
}

// addWith starts a node that takes accounts, and has no Server: it is reached only over HTTP.
func (f *fleet) addWith(h hindrance) *node {
	f.t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	f.must(err)
	n := &node{fleet: f, name: string(rune('a' + len(f.nodes))), url: "http://" + listener.Addr().String()}
	rules := n.game()
	if h.system != nil {
		rules.Worlds[0].Systems = append(rules.Worlds[0].Systems, h.system)
	}
	config := engine.Config{
		Route: route, Log: slog.New(slog.NewTextHandler(&f.diary, nil)), Admin: engine.Admin{Token: adminToken},
		Clock: func() time.Time { return time.Now().Add(h.skew) },
	}
	config.Accounts.Secret, config.Accounts.Issuer, config.Accounts.Audience = []byte(jwtSecret), "us", "fleet"
	config.Rules, err = game.Compile(rules)
	f.must(err)
	h.Store, err = postgres.Open(f.t.Context(), f.postgres, postgres.Together)
	f.must(err)
	config.Store, config.Cluster = h, &engine.Cluster{Registry: h, NATS: f.nats, Advertise: n.url}
	running, err := engine.New(config)
	f.must(err)
	web := &http.Server{Handler: running}
	go func() { _ = web.Serve(listener) }()
	f.t.Cleanup(func() {
		ctx, cancel := context.WithTimeout(context.Background(), patience)
		defer cancel()
		f.must(running.Shutdown(ctx))
		_, _ = web.Close(), h.Close()
	})
	f.nodes = append(f.nodes, n)
	return n
}

func (f *fleet) awaitAcquaintance() {
	for _, n := range f.nodes {
		for _, other := range f.nodes {
			f.await("the nodes to know each other", func() bool { return n.row(other).State == "serving" })
		}
	}
}

func (f *fleet) token(account string, expiry time.Time) string {
	token, err := jwt.NewWithClaims(jwt.SigningMethodHS256, jwt.RegisteredClaims{
		Subject: account, Issuer: "us", Audience: []string{"fleet"}, ExpiresAt: jwt.NewNumericDate(expiry),
	}).SignedString([]byte(jwtSecret))
	f.must(err)
	return token
}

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
					f.await("the short ban to end", func() bool {
						_, err := n.tryJoin("town/0", client.Options{Token: short.Token()})
						<-time.After(100 * time.Millisecond) // logins are limited
						return err == nil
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
			var slow player
			done := make(chan error)
			go func() {
				var err error
				slow, err = a.tryJoin("town/0", client.Options{Token: token})
				done <- err
			}()
			<-looked
			quick, err := b.tryJoin("town/0", client.Options{Token: token, GuestToken: guest.Token()})
			close(linked)
			f.must(err)
			f.must(<-done)
			f.equal("whom the two play as", []any{quick.Player(), slow.Player()}, []any{guest.Player(), guest.Player()})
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
			f.must(socket.Write(ctx, websocket.MessageText, fmt.Appendf(nil, `{"type":"hello","protocol":1,"token":%q}`, f.token("ann", time.Now().Add(time.Hour)))))
			for range 2 {
				_, message, err := socket.Read(ctx)
				f.must(err)
				f.equal("what it says", string(message), `{"type":"waiting"}`)
			}
		},
	})
}
