package telemetry

import (
	"context"
	"maps"
	"time"

	"go.opentelemetry.io/otel/sdk/instrumentation"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"

	"github.com/orrery/orrery/internal/ops/metrics"
)

// Produce reads all the metrics. Every label value is a name from the game's or the engine's code,
// and never a world's key or a player's id, so the build fixes the number of series.
func (s *Source) Produce(context.Context) ([]metricdata.ScopeMetrics, error) {
	return []metricdata.ScopeMetrics{
		{Scope: instrumentation.Scope{Name: "orrery"}, Metrics: s.read().metrics},
	}, nil
}

func (s *Source) read() *reading {
	r := &reading{start: s.Started, now: time.Now()}
	census := s.Census()
	for _, k := range s.Meter.Kinds {
		r.addKindCounters(k)
		r.addKindGauges(k.Name, census.Worlds)
		r.addCodeFailures(k.Name, census.CodeFailures)
	}
	r.addServerMetrics(s.Meter, census)
	return r
}

func seconds(nanoseconds int64) float64 { return time.Duration(nanoseconds).Seconds() }

// addKindCounters adds what the worlds of a kind have counted since the start.
func (r *reading) addKindCounters(k *metrics.Kind) {
	kind := []string{"kind", k.Name}
	r.histogram("orrery.tick.duration", "Time that a tick took.", &k.Ticks, kind...)
	r.histogram("orrery.save.duration",
		"Time from a save's reaching the store to its commit, with retries.", &k.Saves, kind...)
	for i, name := range k.Code {
		r.counter("orrery.system.time", "s", "Time spent in a system or a handler.",
			seconds(k.Spent[i].Load()), "kind", k.Name, "system", name)
	}
	r.counter("orrery.ticks.late", "{tick}", "Ticks that ended after the next was due.",
		float64(k.Late.Load()), kind...)
	r.counter("orrery.time.lost", "s", "World time that late worlds gave up.",
		seconds(k.Lost.Load()), kind...)
	r.counter("orrery.acts", "{act}", "Inputs and commands that ticks have taken.",
		float64(k.Acts.Load()), kind...)
	r.counter("orrery.frames.skipped", "{frame}",
		"Frames that a client was not sent, since it or the server was behind.",
		float64(k.Skipped.Load()), kind...)
	r.counter("orrery.world.failures", "{failure}",
		"Worlds that got stuck, failed in OnStart or lost their store.", float64(k.Failures.Load()),
		kind...)
	r.counter("orrery.save.failures", "{failure}", "Tries at a save that failed.",
		float64(k.SaveFailures.Load()), kind...)
}

// addCodeFailures adds the failures of a kind's game code. It always adds at least one series, so
// that an alert on their sum has something to start from.
func (r *reading) addCodeFailures(kind string, counts map[metrics.CodeFailure]int) {
	own := map[metrics.CodeFailure]int{{Kind: kind, Cause: "mistake"}: 0}
	maps.Copy(own, counts)
	for of, count := range own {
		if of.Kind == kind {
			r.counter("orrery.code.failures", "{failure}",
				"Panics, mistakes and stuck or blocked calls in game code.", float64(count), "kind",
				kind, "code", of.Code, "cause", of.Cause)
		}
	}
}

// addKindGauges adds what the worlds of a kind hold at this moment.
func (r *reading) addKindGauges(kind string, worlds []metrics.WorldCensus) {
	var sum metrics.WorldCensus
	states := map[metrics.State]int{}
	for _, w := range worlds {
		if w.Kind == kind {
			states[w.State]++
			sum.Players += w.Players
			sum.Spectators += w.Spectators
			sum.Away += w.Away
			sum.Entities += w.Entities
			sum.SaveLag = max(sum.SaveLag, w.SaveLag)
			sum.Quarantined += w.Quarantined
		}
	}
	allStates := []metrics.State{
		metrics.Loading, metrics.Running, metrics.Paused, metrics.Idle, metrics.Closing, metrics.Stopped,
	}
	for _, state := range allStates {
		r.gauge("orrery.worlds", "{world}", "Worlds that are in memory, or stopped after failures.",
			float64(states[state]), "kind", kind, "state", string(state))
	}
	r.gauge("orrery.players", "{player}", "Players who have a place in a world.",
		float64(sum.Players), "kind", kind)
	r.gauge("orrery.spectators", "{spectator}", "Spectators who have a place in a world.",
		float64(sum.Spectators), "kind", kind)
	r.gauge("orrery.players.away", "{player}", "Players and spectators in their grace.",
		float64(sum.Away), "kind", kind)
	r.gauge("orrery.entities", "{entity}", "Entities that are awake.", float64(sum.Entities), "kind", kind)
	r.gauge("orrery.quarantined", "{item}",
		"Timers, events, entities and calls that are in quarantine in running worlds.",
		float64(sum.Quarantined), "kind", kind)
	r.gauge("orrery.save.lag", "s",
		"The longest that a world's save in flight, or its last, has taken.", sum.SaveLag.Seconds(),
		"kind", kind)
}

// addServerMetrics adds the metrics that belong to no kind.
func (r *reading) addServerMetrics(m *metrics.Server, census metrics.Census) {
	queues := map[string]int{"acts": 0, "ticks": 0, "saves": 0, "events": census.Events}
	for _, w := range census.Worlds {
		queues["acts"] += w.Acts
		queues["ticks"] += w.Ticks
		if w.Saving {
			queues["saves"]++
		}
	}
	for queue, length := range queues {
		r.gauge("orrery.queue.length", "{item}",
			"What waits: acts for a tick, ticks to be sent, saves for the store, events for a listener.",
			float64(length), "queue", queue)
	}
	for queue, players := range census.Matching {
		r.gauge("orrery.match.waiting", "{player}", "Players in a matchmaking queue.",
			float64(players), "queue", queue)
	}
	for code, count := range census.Refused {
		r.counter("orrery.refused", "{message}", "Clients' messages and logins that were refused.",
			float64(count), "code", code)
	}
	r.gauge("orrery.cores.lost", "{core}",
		"Abandoned ticks that cannot be stopped, and are still running.", float64(census.LostCores))
	const undelivered = "Durable posts that were returned, parked, or dropped from too many parked."
	r.counter("orrery.posts.undelivered", "{post}", undelivered, float64(census.PostsReturned),
		"outcome", "returned")
	r.counter("orrery.posts.undelivered", "{post}", undelivered, float64(census.PostsParked),
		"outcome", "parked")
	r.counter("orrery.posts.undelivered", "{post}", undelivered, float64(census.PostsDropped),
		"outcome", "dropped")
	r.gauge("orrery.connections", "{connection}", "Open connections of clients.",
		float64(census.Connections))
	r.gauge("orrery.backlog", "By", "Bytes that wait behind clients' sockets.", float64(census.Backlog))
	r.counter("orrery.sent", "By", "Bytes of messages to clients.", float64(m.Sent.Load()))
	r.counter("orrery.received", "By", "Bytes of messages from clients.", float64(m.Received.Load()))
}
