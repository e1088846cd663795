package game

import (
	"cmp"
	"errors"

	"github.com/orrery/orrery/internal/engine/match"
	"github.com/orrery/orrery/internal/engine/rules"
	"github.com/orrery/orrery/sim"
)

func queueOf(q sim.Queue) rules.Queue {
	queue := rules.Queue{Name: q.Name, Kind: q.Kind, Rules: match.Rules{
		Min: q.Min, Max: cmp.Or(q.Max, q.Min), Wait: q.Wait, Gap: q.Gap, GapPerSecond: q.GapPerSecond,
	}}
	if q.Match != nil {
		queue.Match = func(tickets []match.Ticket) [][]int {
			theirs := make([]sim.Ticket, len(tickets))
			for i, t := range tickets {
				theirs[i] = sim.Ticket{Mode: t.Mode, Rating: t.Rating, Size: t.Size, Waited: t.Waited}
			}
			return q.Match(theirs)
		}
	}
	return queue
}

func leaveQueue(w *sim.World, player sim.Entity, _ sim.LeaveQueue) error {
	if !w.Dequeue(player) {
		return errors.New("the player is not in a queue")
	}
	return nil
}
