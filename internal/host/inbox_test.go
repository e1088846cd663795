package host

import (
	"fmt"
	"runtime"
	"slices"
	"sync"
	"testing"

	"github.com/orrery/orrery/internal/tick"
)

func command(number uint64) tick.Act { return tick.Act{Verb: tick.Command, Number: number} }

func postCommands(m *Mailbox, count uint64) {
	for n := range count {
		m.Post(command(1 + n))
	}
}

// wantTakes checks the next ticks, each written as its joins, acts and leaves.
func wantTakes(t *testing.T, inbox *Inbox, want ...string) {
	t.Helper()
	var got []string
	for range want {
		in := inbox.Take(0)
		got = append(got, fmt.Sprint(len(in.Joins), len(in.Acts), len(in.Leaves)))
	}
	if !slices.Equal(got, want) {
		t.Errorf("the ticks took %q joins, acts and leaves, want %q", got, want)
	}
}

func TestTickTakesSixteenCommandsFromEachPlayer(t *testing.T) {
	var inbox Inbox
	postCommands(inbox.Join(tick.Join{Seat: 1}), 40)
	postCommands(inbox.Join(tick.Join{Seat: 2}), 3)
	wantTakes(t, &inbox, "2 19 0", "0 16 0", "0 8 0", "0 0 0")
}

func TestInputDoesNotOvertakeACommandThatWaits(t *testing.T) {
	var inbox Inbox
	m := inbox.Join(tick.Join{Seat: 1})
	postCommands(m, 17)
	m.Post(tick.Act{Verb: tick.Input})
	wantTakes(t, &inbox, "1 16 0", "0 2 0")
}

func TestLeaveWaitsForAllThatCameBeforeIt(t *testing.T) {
	var inbox Inbox
	busy := inbox.Join(tick.Join{Seat: 1})
	postCommands(busy, 20)
	busy.Leave(tick.Quit)
	inbox.Join(tick.Join{Seat: 2}).Leave(tick.Dropped)
	wantTakes(t, &inbox, "2 16 0", "0 4 1", "0 0 1")
}

func TestLastTickTakesEveryCommand(t *testing.T) {
	var inbox Inbox
	postCommands(inbox.Join(tick.Join{Seat: 1}), 40)
	inbox.Stop()
	wantTakes(t, &inbox, "1 40 0")
}

func TestFullMailboxRefusesThatVerbUntilATickMakesRoom(t *testing.T) {
	var inbox Inbox
	m := inbox.Join(tick.Join{Seat: 1})
	postCommands(m, maxQueued)
	if m.Post(command(0)) || !m.Post(tick.Act{Verb: tick.Input}) {
		t.Error("want a further command refused, and an input taken")
	}
	if inbox.Take(0); !m.Post(command(0)) {
		t.Error("a tick made no room")
	}
}

func TestConcurrentPostersLoseNothingAndKeepTheirOrder(t *testing.T) {
	const seats, commands = 8, 2000
	var inbox Inbox
	var posters sync.WaitGroup
	for seat := range tick.Seat(seats) {
		posters.Go(func() {
			m := inbox.Join(tick.Join{Seat: seat})
			for n := range uint64(commands) {
				for !m.Post(command(1 + n)) {
					runtime.Gosched()
				}
			}
			m.Leave(tick.Quit)
		})
	}
	var last [seats]uint64
	for left := 0; left < seats; runtime.Gosched() {
		in := inbox.Take(0)
		for _, leave := range in.Leaves {
			if left++; last[leave.Seat] != commands {
				t.Fatalf("seat %d left after command %d of %d", leave.Seat, last[leave.Seat], commands)
			}
		}
		for _, act := range in.Acts {
			if last[act.Seat]++; act.Number != last[act.Seat] {
				t.Fatalf("seat %d: command %d came when %d was next", act.Seat, act.Number, last[act.Seat])
			}
		}
	}
	posters.Wait()
}
