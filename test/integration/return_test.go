package integration_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/sim"
)

// withReturns has a parcel that comes back go to its sender.
func withReturns(d *depot) *depot {
	for i := range d.rules.Worlds {
		d.rules.Worlds[i].Handlers = append(d.rules.Worlds[i].Handlers,
			sim.OnReturn(func(w *sim.World, player sim.Entity, p Parcel, _ sim.Undelivered) { d.unpack(w, player, p) }))
	}
	return d
}

func TestPostToALinkedAccountReachesItsPlayer(t *testing.T) {
	inDepot(t, func(t *testing.T, d *depot) {
		d.options.Accounts = bySecret
		guest, bob := d.guestWith("depot/a"), d.guestWith("depot/b", 2)
		must(t, d.server.PostTo(t.Context(), "account:ann", Parcel{1})) // The account has never logged in.
		ann, err := d.connectWith(d.rules, client.Options{
			Token: annsToken(t, nil), GuestToken: guest.Token(), Params: map[string]string{"kind": "depot", "key": "c"},
		})
		must(t, err)
		wantEqual(t, "who the account plays as", ann.Player(), guest.Player())
		pass(time.Second)
		wantItems(t, "from before the link", held(ann), 1)
		d.settle(bob, Deal{Verb: "give", To: "account:ann", Serial: 2})
		must(t, d.server.PostTo(t.Context(), "account:ann", Parcel{3}))
		pass(time.Second)
		wantItems(t, "from after it", held(ann), 1, 2, 3)
	})
}

func TestPostFromOutsideToNobodyIsRefused(t *testing.T) {
	inDepot(t, func(t *testing.T, d *depot) {
		d.start()
		wantText(t, fmt.Sprint(d.server.PostTo(t.Context(), "guest:typo", Parcel{1})), "no such player", "guest:typo")
		wantEqual(t, "commits", d.disk.commits.Load(), 0)
	})
}

func TestItemGivenToNobodyComesBackOnceThroughACrash(t *testing.T) {
	inDepot(t, func(t *testing.T, d *depot) {
		ann := withReturns(d).guestWith("depot/a", 1)
		d.disk.fail("Posts")
		d.settle(ann, Deal{Verb: "give", To: "guest:nobody", Serial: 1})
		wantItems(t, "while it is on its way back", held(ann))
		for range 2 {
			d = withReturns(d.crash())
			ann = d.login(ann.Token(), "depot/a")
			pass(2 * time.Second)
			wantItems(t, "after a crash", held(ann), 1)
		}
	})
}

func TestErasingAPlayerReturnsWhatOthersHadSentThem(t *testing.T) {
	inDepot(t, func(t *testing.T, d *depot) {
		ann, bob := withReturns(d).guestWith("depot/a", 1), d.guestWith("depot/a")
		bob.Close()
		pass(time.Second)
		d.settle(ann, Deal{Verb: "give", To: string(bob.Player()), Serial: 1})
		must(t, d.server.PostTo(t.Context(), bob.Player(), Parcel{2}))
		must(t, d.server.Erase(t.Context(), bob.Player()))
		pass(time.Second)
		wantItems(t, "the sender's", held(ann), 1)
		wantEqual(t, "parked posts", d.waiting(parkedPosts), 0)
	})
}

func TestPostsForAKindThatALaterBuildLacksComeBack(t *testing.T) {
	inDepot(t, func(t *testing.T, d *depot) {
		ann := d.guestWith("depot/a", 1)
		d.disk.fail("World")
		d.settle(ann, Deal{Verb: "send", To: "wilds/a", Serial: 1})
		d = withReturns(d.restart())
		d.rules.Worlds = slices.Delete(d.rules.Worlds, 2, 3)
		ann = d.login(ann.Token(), "depot/a")
		pass(time.Second)
		wantItems(t, "the sender's", held(ann), 1)
	})
}
