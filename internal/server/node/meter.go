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

// lastPushTime is how long a shutdown waits for the metrics' collector.
const lastPushTime = 2 * time.Second

// meter is what a node counts. All of it is nil if nothing could read the counts.
type meter struct {
	counts   *metrics.Server
	byKind   map[*rules.Kind]*metrics.Kind
	source   *telemetry.Source
	stopPush func(context.Context) // It is nil unless the metrics are sent by OTLP.
}

func (m *meter) init(game *rules.Game, admin Admin) {
	hasReader := admin.OTLP != "" || admin.Token != ""
	if admin.NoMetrics || !hasReader {
		return
	}
	m.counts = &metrics.Server{}
	m.byKind = map[*rules.Kind]*metrics.Kind{}
	for _, kind := range game.Kinds {
		m.byKind[kind] = m.counts.AddKind(kind.Name, kind.TickRate, kind.CodeNames())
	}
}

// traffic counts the bytes of one connection's messages until the meter collects them. One counter
// for all connections would be written by every processor.
type traffic struct{ sent, received atomic.Int64 }

// collect moves a connection's counts into the server's.
func (m *meter) collect(t *traffic) {
	if m.counts != nil {
		m.counts.Sent.Add(t.sent.Swap(0))
		m.counts.Received.Add(t.received.Swap(0))
	}
}

func (m *meter) close(ctx context.Context) {
	if m.stopPush != nil {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastPushTime)
		defer cancel()
		m.stopPush(ctx)
	}
}

// startTelemetry lets the counts be scraped, and sends them to a collector if there is one.
func (n *Node) startTelemetry() {
	m := &n.meter
	if m.counts == nil {
		return
	}
	m.source = &telemetry.Source{
		Game:     n.Game.Name,
		Instance: rand.Text(),
		Started:  time.Now(),
		Meter:    m.counts,
		Census:   n.census,
	}
	collector := n.config.Admin.OTLP
	if collector == "" {
		return
	}
	failed := func(err error) {
		n.Log.Limited(slog.LevelWarn, "metrics could not be sent by OTLP", "", "error", err)
	}
	var err error
	m.stopPush, err = m.source.Push(collector, failed)
	if err != nil {
		failed(err)
	}
}

// census describes the server as it is now.
func (n *Node) census() metrics.Census {
	connections := n.connections.all()
	c := metrics.Census{
		Worlds:       n.Rooms.Census(),
		Connections:  len(connections),
		Events:       n.program.Unheard(),
		Refused:      n.refusals.all(),
		CodeFailures: n.Rooms.FailureCounts(),
		LostCores:    n.pool.LostCores(),
	}
	c.PostsReturned, c.PostsParked, c.PostsDropped = n.Router.Undelivered()
	n.Directory.Do(func() { c.Matching = n.Directory.QueueLengths() })
	for _, connection := range connections {
		n.meter.collect(&connection.traffic)
		c.Backlog += connection.socket.Backlog()
	}
	return c
}
