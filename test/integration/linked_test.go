package integration_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/orrery/orrery"
	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/sim"
)

const annsAccount = "account:ann"

var bannedForCheats = client.Error{Code: "denied", Reason: "banned: cheats"}

// withLinkedAnn tells a story in which Ann's account has taken over a guest who has item 1, and plays in depot/a.
func withLinkedAnn(t *testing.T, tell func(t *testing.T, d *depot, ann *client.Client)) {
	t.Helper()
	operated(t, func(t *testing.T, s *stage) {
		d := newDepot(s)
		d.options.Accounts = bySecret
		tell(t, d, d.linkAnn(d.guestWith("depot/a", 1)))
	})
}

func (d *depot) linkAnn(guest *client.Client) *client.Client {
	d.t.Helper()
	params := paramsOf("depot/a")
	ann, err := d.connectWith(d.rules, client.Options{Token: annsToken(d.t, nil), GuestToken: guest.Token(), Params: params})
	must(d.t, err)
	wantEqual(d.t, "the player", ann.Player(), guest.Player())
	return ann
}

func order(player sim.PlayerID, more string) string {
	return fmt.Sprintf(`{"player":%q%s}`, player, more)
}

func TestLinkedAccountsOwnIDReadsFindsKicksAndErasesItsPlayer(t *testing.T) {
	withLinkedAnn(t, func(t *testing.T, d *depot, ann *client.Client) {
		character, err := d.server.Character(t.Context(), annsAccount)
		must(t, err)
		wantEqual(t, "the character's items", len(character.Children), 1)
		wantText(t, d.operate("players", `{"filter":"account:ann"}`), string(ann.Player()), `"matched":1`)
		d.operate("kick", order(annsAccount, `,"reason":"rude"`))
		wantError(t, ending(t, ann), client.Error{Code: "kicked", Reason: "rude"})

		ann = d.login(annsToken(t, nil), "depot/a")
		must(t, d.server.Erase(t.Context(), annsAccount))
		wantError(t, ending(t, ann), client.Error{Code: "kicked", Reason: "erased"})
		_, err = d.server.Character(t.Context(), ann.Player())
		wantEqual(t, "the character is gone", errors.Is(err, orrery.ErrNoCharacter), true)
	})
}

func TestBanOnEitherIDOfALinkedPlayerHoldsIsLiftedByTheOtherAndOutlastsErasing(t *testing.T) {
	for _, byAccount := range []bool{true, false} {
		withLinkedAnn(t, func(t *testing.T, d *depot, ann *client.Client) {
			one, other := ann.Player(), sim.PlayerID(annsAccount)
			if byAccount {
				one, other = other, one
			}
			comeBack := func() error { _, err := d.tryLogin(annsToken(t, nil), "depot/a"); return err }
			d.operate("ban", order(one, `,"reason":"cheats"`))
			wantError(t, ending(t, ann), client.Error{Code: "kicked", Reason: "banned: cheats"})
			wantError(t, comeBack(), bannedForCheats)
			wantText(t, d.operate("bans", fmt.Sprintf(`{"filter":%q}`, other)), `"matched":1`)
			d.operate("unban", order(other, ""))
			must(t, comeBack())

			d.operate("ban", order(one, ""))
			d.operate("ban", order(other, `,"seconds":60`))
			pass(61 * time.Second)
			must(t, comeBack())

			d.operate("ban", order(one, `,"reason":"cheats"`))
			must(t, d.server.Erase(t.Context(), other))
			wantError(t, comeBack(), bannedForCheats)
		})
	}
}

func TestBannedAccountDoesNotTakeAGuestWithIt(t *testing.T) {
	withLinkedAnn(t, func(t *testing.T, d *depot, _ *client.Client) {
		d.operate("ban", order(annsAccount, `,"reason":"cheats"`))
		must(t, d.server.Erase(t.Context(), annsAccount))
		guest := d.guestWith("depot/a", 2)
		_, err := d.connectWith(d.rules, client.Options{Token: annsToken(t, nil), GuestToken: guest.Token()})
		wantError(t, err, bannedForCheats)
		wantItems(t, "the guest's", held(d.login(guest.Token(), "depot/a")), 2)
	})
}

func TestWorldKnowsALinkedAccountsOwnIDEvenBeforeItsClientIsBackFromARestart(t *testing.T) {
	inDepot(t, func(t *testing.T, d *depot) {
		found := newJournal()
		watch := func(d *depot) *depot {
			d.options.Accounts = bySecret
			for i := range d.rules.Worlds {
				d.rules.Worlds[i].Handlers = append(d.rules.Worlds[i].Handlers,
					sim.OnAdmit(func(_ *sim.World, login sim.Login) error {
						found.note("admitted", string(login.Account))
						return nil
					}),
					sim.OnPost(func(w *sim.World, _ sim.Entity, note Note) {
						found.note(note.Text, string(w.PlayerID(w.PlayerEntity(annsAccount)))+".")
					}))
			}
			d.options.Route = func(ctx context.Context, login sim.Login) (sim.WorldID, error) {
				found.note("routed", string(login.Account))
				return byParams(ctx, login)
			}
			return d
		}
		lookFor := func(d *depot, moment string, want sim.PlayerID) {
			d.start()
			must(t, d.server.Post(t.Context(), sim.WorldID{Kind: "depot", Key: "a"}, Note{Text: moment}))
			found.await(t, moment+" "+string(want)+".")
		}
		guest := watch(d).login("", "depot/a")
		lookFor(d, "as a guest", "")
		ann, err := d.connectWith(d.rules, client.Options{Token: annsToken(t, nil), GuestToken: guest.Token(), Params: paramsOf("depot/a")})
		must(t, err)
		lookFor(d, "linked in the world", ann.Player())

		d = watch(d.restart())
		pass(time.Second)
		lookFor(d, "after a restart", ann.Player())

		d.login(annsToken(t, nil), "depot/b")
		lookFor(d, "gone", "")
		found.await(t, "routed "+annsAccount)
		found.await(t, "admitted "+annsAccount)
	})
}

func paramsOf(world string) map[string]string {
	kind, key, _ := strings.Cut(world, "/")
	return map[string]string{"kind": kind, "key": key}
}
