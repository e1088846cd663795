package seat_test

import (
	"fmt"
	"testing"

	"github.com/orrery/orrery/internal/game"
	"github.com/orrery/orrery/sim"
)

// BenchmarkMatchingPass is all of a pass but the starting of its matches: 10,000 rated tickets in four modes. Rounds is
// the part that holds the directory.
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

	b.Run("Rounds", func(b *testing.B) {
		for b.Loop() {
			same(b, "rounds", len(r.directory.Rounds()), 1)
		}
	})
	b.Run("RoundsAndRun", func(b *testing.B) {
		for b.Loop() {
			must(b, r.directory.Rounds()[0].Run())
		}
	})
}
