package cluster_test

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/orrery/orrery/internal/cluster/coordinator"
	"github.com/orrery/orrery/internal/engine/game"
	"github.com/orrery/orrery/internal/engine/tick"
	engine "github.com/orrery/orrery/internal/server/node"
	"github.com/orrery/orrery/internal/storage/store"
	"github.com/orrery/orrery/internal/storage/store/postgres"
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
	sends              func(bytes int) // is told of each batch's letters
	beforeSeek         func()
	system             sim.System
}

func (h hindrance) Date(ctx context.Context) (time.Time, error) {
	date, err := h.Store.Date(ctx)
	return date.Add(h.databaseSkew), err
}

func (h hindrance) Held(ctx context.Context, name tick.WorldID) ([]store.Character, error) {
	<-time.After(h.slowHeld)
	return h.Store.Held(ctx, name)
}

func (h hindrance) Renew(ctx context.Context, id store.NodeID, status store.Status) ([]store.Node, error) {
	status.Draining = status.Draining && (h.hidesDrain == nil || !h.hidesDrain())
	return h.Store.Renew(ctx, id, status)
}

func (h hindrance) Exchange(ctx context.Context, id store.NodeID, batch store.Batch) ([]store.Outcome, []store.Mail, error) {
	if h.beforeSeek != nil && slices.ContainsFunc(batch.Ops, func(o store.ClaimOp) bool { return o.Verb == store.Seek }) {
		h.beforeSeek()
	}
	if h.sends != nil {
		bytes := 0
		for _, o := range batch.Ops {
			bytes += len(o.Letter)
		}
		h.sends(bytes)
	}
	return h.Store.Exchange(ctx, id, batch)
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
	config.Game, err = game.Compile(rules)
	f.must(err)
	h.Store, err = postgres.Open(f.t.Context(), f.postgres, postgres.Together)
	f.must(err)
	config.Store = h
	config.Cluster = coordinator.New(coordinator.Config{Registry: h, NATS: f.nats, Advertise: n.url})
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
