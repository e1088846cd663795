package integration_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/orrery/orrery"
	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/sim"
)

func (d *depot) belongings(player sim.PlayerID) (serials []int32) {
	d.t.Helper()
	character, err := d.server.Character(d.t.Context(), player)
	must(d.t, err)
	for _, child := range character.Children {
		item, _ := orrery.Get[Item](child)
		serials = append(serials, item.Serial)
	}
	return serials
}

func briefly(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	t.Cleanup(cancel)
	return ctx
}

func TestStartedIsGivenAServerThatWorks(t *testing.T) {
	inDepot(t, func(t *testing.T, d *depot) {
		d.options.Started = func(s *orrery.Server) { must(t, s.Post(t.Context(), worldID("depot/a"), Parcel{1})) }
		ann := d.login("", "depot/a")
		pass(time.Second)
		wantItems(t, "in the world", lying(ann), 1)
	})
}

func TestCharacterIsUpToDatePresentOrNot(t *testing.T) {
	inDepot(t, func(t *testing.T, d *depot) {
		ann := d.guestWith("depot/a", 1)
		d.do(ann, Order{Verb: "add", N: 3})
		character, err := d.server.Character(t.Context(), ann.Player())
		must(t, err)
		guest, _ := orrery.Get[Guest](character)
		wantEqual(t, "the tally, which was not yet saved", guest.Tally, 3)
		_, isItem := orrery.Get[Item](character)
		wantEqual(t, "the player has a component that only their child has", isItem, false)

		d.settle(ann, HastyDeal{Verb: "make", Serial: 2})
		ann.Close()
		wantItems(t, "as the player leaves", d.belongings(ann.Player()), 1, 2)
		d = d.restart()
		d.start()
		wantItems(t, "after a restart", d.belongings(ann.Player()), 1, 2)
		_, err = d.server.Character(t.Context(), "guest:nobody")
		wantEqual(t, "the error for a stranger", err, orrery.ErrNoCharacter)
	})
}

func TestEraseTakesThePlayerOutAndLeavesNothingOfThem(t *testing.T) {
	for _, present := range []bool{true, false} {
		inDepot(t, func(t *testing.T, d *depot) {
			ann := d.guestWith("depot/a", 1)
			if !present {
				ann.Close()
				pass(time.Second)
				must(t, d.server.PostTo(t.Context(), ann.Player(), Parcel{2}))
			}
			must(t, d.server.Erase(t.Context(), ann.Player()))
			if present {
				wantError(t, ending(t, ann), client.Error{Code: "kicked", Reason: "erased"})
			}
			pass(2 * time.Second)
			_, err := d.server.Character(t.Context(), ann.Player())
			wantEqual(t, "the error", err, orrery.ErrNoCharacter)
			wantEqual(t, "posts that wait", d.waiting(tick.Address{Player: string(ann.Player())}), 0)
			back := d.login(ann.Token(), "depot/a")
			d.settle(back, Deal{Verb: "make", Serial: 3})
			wantItems(t, fmt.Sprint("on coming back, present ", present), held(back), 3)
		})
	}
}

func TestServersMethodsStopWaitingForAStoreThatHangsAndEraseStillExcludesALogin(t *testing.T) {
	inDepot(t, func(t *testing.T, d *depot) {
		ann, bob := d.guestWith("depot/a", 1), d.guestWith("depot/a")
		ann.Close()
		pass(time.Second)
		d.disk.hang("Commit")
		time.AfterFunc(5*time.Second, d.disk.mend)
		_, reading := d.server.Character(briefly(t), bob.Player())
		for _, err := range []error{reading, d.server.PostTo(briefly(t), bob.Player(), Parcel{2}), d.server.Erase(briefly(t), ann.Player())} {
			wantEqual(t, "the error", err, context.DeadlineExceeded)
		}
		wantItems(t, "the erased player's", held(d.login(ann.Token(), "depot/b")))
		pass(time.Second)
		wantItems(t, "the post, which was stored after all", held(bob), 2)
	})
}
