package node

import (
	"context"
	"crypto/rand"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/internal/ops/metrics"
	"github.com/orrery/orrery/internal/ops/telemetry"
)

// lastPushTime is how long a shutdown waits for the collector.
const lastPushTime = 2 * time.Second

// metering is all nil in a node that counts nothing.
type metering struct {
	counts  *metrics.Server
	byKind  map[*rules.Kind]*metrics.Kind
	source  *telemetry.Source
	endPush func(context.Context)
}

// startMetering comes before any world or connection. It counts only if something can read the counts.
func (n *Node) startMetering() {
	config, m := n.config.Admin, &n.metering
	if config.NoMetrics || config.OTLP == "" && config.Token == "" {
		return
	}
	m.counts, m.byKind = &metrics.Server{}, map[*rules.Kind]*metrics.Kind{}
	for _, k := range n.config.Rules.Kinds {
		m.byKind[k] = m.counts.AddKind(k.Name, k.TickRate, k.CodeNames())
	}
	m.source = &telemetry.Source{Game: n.config.Rules.Name, Instance: rand.Text(), Started: time.Now(), Meter: m.counts, Census: n.takeCensus}
	if config.OTLP == "" {
		return
	}
	failed := func(err error) { n.log.Limited(slog.LevelWarn, "metrics could not be sent by OTLP", "", "error", err) }
	var err error
	m.endPush, err = m.source.Push(config.OTLP, failed)
	if err != nil {
		failed(err)
	}
}

func (m *metering) closeAdmin(ctx context.Context) {
	if m.endPush != nil {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastPushTime)
		defer cancel()
		m.endPush(ctx)
	}
}

func (m *metering) countSent(bytes int) {
	if m.counts != nil {
		m.counts.Sent.Add(int64(bytes))
	}
}

func (m *metering) countReceived(bytes int) {
	if m.counts != nil {
		m.counts.Received.Add(int64(bytes))
	}
}

// takeCensus holds the lock for one room at a time, so that logins go on while 10,000 are counted.
func (n *Node) takeCensus() metrics.Census {
	rooms, connections := n.census()
	c := metrics.Census{
		Worlds: make([]metrics.WorldCensus, len(rooms)), Connections: len(connections),
		Events: n.listeners.Unheard(), Refused: n.refusals.all(),
		CodeFailures: n.failures.totals(), LostCores: n.crew.Lost(),
		PostsReturned: int(n.postsReturned.Load()), PostsParked: int(n.postsParked.Load()),
	}
	n.locked(func() {
		c.Matching = n.directory.Matching()
		for _, id := range n.directory.Stopped() {
			c.Worlds = append(c.Worlds, metrics.WorldCensus{Kind: id.Kind, Key: id.Key, State: metrics.Stopped})
		}
	})
	for i, r := range rooms {
		w := &c.Worlds[i]
		n.locked(func() { *w = r.place.Census() })
		r.runner.Describe(w)
		if r.keeper != nil {
			w.Saving, w.SaveLag = r.keeper.lag.read()
		}
	}
	for _, connection := range connections {
		c.Backlog += connection.socket.Backlog()
	}
	return c
}

// saveLag times a keeper's saves.
type saveLag struct {
	began atomic.Pointer[time.Time] // nil unless one is in flight
	took  atomic.Int64
}

// time follows a save from its beginning, until the result is called. The kind may be nil.
func (l *saveLag) time(began time.Time, kind *metrics.Kind) (done func()) {
	l.began.Store(&began)
	return func() {
		took := time.Since(began)
		l.took.Store(int64(took))
		l.began.Store(nil)
		if kind != nil {
			kind.Saves.Add(took)
		}
	}
}

func (l *saveLag) read() (inFlight bool, lag time.Duration) {
	began, took := l.began.Load(), time.Duration(l.took.Load())
	if began == nil {
		return false, took
	}
	return true, max(took, time.Since(*began))
}
