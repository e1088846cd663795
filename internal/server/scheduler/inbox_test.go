package scheduler

import (
	"fmt"
	"runtime"
	"slices"
	"sync"
	"testing"

	"github.com/orrery/orrery/internal/engine/tick"
)

func command(number uint64) tick.Act { return tick.Act{Kind: tick.Command, Number: number} }

func join(inbox *Inbox, seat tick.Seat) *Mailbox {
	inbox.Send(func(in *tick.In) { in.Joins = append(in.Joins, tick.Join{Seat: seat}) })
	return inbox.Mailbox(seat)
}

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
		in := inbox.Take(0, 1, 30)
		got = append(got, fmt.Sprint(len(in.Joins), len(in.Acts), len(in.Leaves)))
	}
	if !slices.Equal(got, want) {
		t.Errorf("the ticks took %q joins, acts and leaves, want %q", got, want)
	}
}

func TestTickTakesSixteenCommandsFromEachPlayer(t *testing.T) {
	inbox := NewInbox()
	postCommands(join(inbox, 1), 40)
	postCommands(join(inbox, 2), 3)
	wantTakes(t, inbox, "2 19 0", "0 16 0", "0 8 0", "0 0 0")
}

func TestInputDoesNotOvertakeACommandThatWaits(t *testing.T) {
	inbox := NewInbox()
	m := join(inbox, 1)
	postCommands(m, 17)
	m.Post(tick.Act{Kind: tick.Input})
	wantTakes(t, inbox, "1 16 0", "0 2 0")
}

func TestLeaveWaitsForAllThatCameBeforeIt(t *testing.T) {
	inbox := NewInbox()
	busy := inbox.Mailbox(1)
	postCommands(busy, 20)
	busy.Leave(tick.Quit)
	inbox.Mailbox(2).Leave(tick.Dropped)
	wantTakes(t, inbox, "0 16 1", "0 4 0", "0 0 1")
}

func TestLastTickTakesEveryCommand(t *testing.T) {
	inbox := NewInbox()
	postCommands(join(inbox, 1), 40)
	inbox.Stop()
	wantTakes(t, inbox, "1 40 0")
}

func TestFullMailboxRefusesThatVerbUntilATickMakesRoom(t *testing.T) {
	inbox := NewInbox()
	m := join(inbox, 1)
	postCommands(m, maxQueued)
	if m.Post(command(0)) || !m.Post(tick.Act{Kind: tick.Input}) {
		t.Error("want a further command refused, and an input taken")
	}
	inbox.Take(0, 1, 30)
	if !m.Post(command(0)) {
		t.Error("a tick made no room")
	}
}

func TestOffersAreLimitedUntilATickMakesRoomButStoredPostsAreNot(t *testing.T) {
	inbox := NewInbox()
	for range maxOffered {
		inbox.Deliver(tick.Delivery{})
	}
	if inbox.Offer(func(*tick.In) {}) || inbox.Deliver(tick.Delivery{}) || !inbox.Deliver(tick.Delivery{ID: "stored"}) {
		t.Error("want a full inbox to take only a stored post")
	}
	if taken := len(inbox.Take(0, 1, 30).Posts); taken != maxOffered+1 || !inbox.Offer(func(*tick.In) {}) {
		t.Errorf("a tick took %d posts, or made no room", taken)
	}
}

func TestConcurrentPostersLoseNothingAndKeepTheirOrder(t *testing.T) {
	const seats, commands = 8, 2000
	inbox := NewInbox()
	var posters sync.WaitGroup
	for seat := range tick.Seat(seats) {
		posters.Go(func() {
			m := join(inbox, seat)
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
		in := inbox.Take(0, 1, 30)
		for _, leave := range in.Leaves {
			left++
			if last[leave.Seat] != commands {
				t.Fatalf("seat %d left after command %d of %d", leave.Seat, last[leave.Seat], commands)
			}
		}
		for _, act := range in.Acts {
			last[act.Seat]++
			if act.Number != last[act.Seat] {
				t.Fatalf("seat %d: command %d came when %d was next", act.Seat, act.Number, last[act.Seat])
			}
		}
	}
	posters.Wait()
}

func TestActWaitsForItsTickUnlessThatIsFarAhead(t *testing.T) {
	inbox := NewInbox()
	early, liar := inbox.Mailbox(1), inbox.Mailbox(2)
	for i, stamp := range []uint64{99, 103, 0, 130} {
		early.Post(tick.Act{Number: uint64(i), For: stamp})
	}
	liar.Post(tick.Act{Number: 4, For: 131})
	liar.Post(tick.Act{Number: 5, For: 120})
	liar.Post(tick.Act{Number: 6, For: 140}) // within reach by its turn, but not when it came
	var taken [7]uint64
	for number := uint64(100); number < 150; number++ {
		for _, act := range inbox.Take(0, number, 30).Acts {
			taken[act.Number] = number
		}
	}
	if want := [...]uint64{100, 103, 103, 130, 100, 120, 120}; taken != want {
		t.Errorf("taken in ticks %v, want %v", taken, want)
	}
}
