package players_test

import (
	"fmt"
	"testing"

	"github.com/orrery/orrery/internal/engine/game"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/engine/world"
	"github.com/orrery/orrery/sim"
)

// BenchmarkMatchingPass is all of a round but the starting of its matches: 10,000 rated tickets in four modes.
// WaitingParties is the part that holds the directory's lock.
func BenchmarkMatchingPass(b *testing.B) {
	const tickets = 10_000
	r := start(b)
	rules := r.story.game()
	rules.Worlds[0].MaxPlayers, rules.Worlds[0].Copies, rules.Worlds[0].Systems = 0, false, nil
	rules.Queues[0].Max, rules.Queues[0].Gap, rules.Queues[0].GapPerSecond = 2, 50, 10
	var err error
	r.rules, err = game.Compile(rules)
	must(b, err)
	r.crash()
	for i := range tickets {
		r.dial(fmt.Sprint("player", i), "hub", false)
	}
	r.settle()
	hub := r.room("hub")
	for _, player := range hub.sim().Players() {
		must(b, hub.sim().Enqueue("duel", sim.Ticket{Mode: fmt.Sprint(r.rand.IntN(4)), Rating: 1500 + 300*r.rand.NormFloat64()}, player))
	}
	r.run(hub)
	same(b, "tickets", sim.Col[sim.Queued](hub.sim()).Len(), tickets)

	b.Run("WaitingParties", func(b *testing.B) {
		for b.Loop() {
			parties, _ := r.directory.WaitingParties()
			same(b, "parties", len(parties), tickets)
		}
	})
	b.Run("Round", func(b *testing.B) {
		r.directory.Stop() // No match can then be booked, so every round has all the tickets.
		for b.Loop() {
			r.matchmaker.Round()
		}
	})
}

// BenchmarkEmptyingAQueue has every player of one world leave its queue and then the world. The time for each should
// not grow with their number.
func BenchmarkEmptyingAQueue(b *testing.B) {
	for _, players := range []int{1000, 10_000} {
		b.Run(fmt.Sprint(players), func(b *testing.B) {
			rules := start(b).rules
			kind, err := rules.Kind("tent")
			must(b, err)
			var joins []tick.Join
			var leaves []tick.Leave
			for i := range tick.Seat(players) {
				joins, leaves = append(joins, tick.Join{Seat: i + 1, Player: fmt.Sprint(i)}), append(leaves, tick.Leave{Seat: i + 1})
			}
			for b.Loop() {
				b.StopTimer()
				w := world.New(rules, world.Config{Kind: kind, Key: "0"})
				w.Step(tick.In{Joins: joins})
				for _, player := range (*sim.World)(w).Players() {
					must(b, (*sim.World)(w).Enqueue("duel", sim.Ticket{}, player))
				}
				w.Step(tick.In{})
				b.StartTimer()
				w.Step(tick.In{Leaves: leaves})
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*players), "ns/player")
		})
	}
}
