package integration_test

import (
	"context"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/sim"
)

var replaced = client.Error{Code: "replaced", Reason: "logged in somewhere else"}

func TestTokenBringsBackTheCharacterInAnyWorldAndAfterARestart(t *testing.T) {
	inDepot(t, func(t *testing.T, d *depot) {
		ann := d.guestWith("depot/a", 1, 2)
		ann.Close()
		back := d.login(ann.Token(), "yard/b")
		wantItems(t, "in another world", held(back), 1, 2)
		d.do(back, Order{Verb: "add", N: 5})

		d = d.restart()
		back = d.login(ann.Token(), "depot/a")
		wantEqual(t, "the player", back.Player(), ann.Player())
		wantEqual(t, "the tally", tally(back.View()), 5)
		wantItems(t, "after a restart", held(back), 1, 2)
		wantItems(t, "a new guest's", held(d.login("", "depot/a")))
	})
}

func TestCharacterLeavesAnUnsavedWorldAsItEntered(t *testing.T) {
	inDepot(t, func(t *testing.T, d *depot) {
		token := d.guestWith("depot/a", 1).Token()
		ann := d.login(token, "lobby/0")
		wantItems(t, "in the lobby", held(ann), 1)
		d.do(ann, Order{Verb: "add", N: 5})
		wantEqual(t, "the tally afterwards", tally(d.login(token, "depot/a").View()), 0)
		wantEqual(t, "lobbies saved", d.saved("lobby"), "")
	})
}

func TestTokenThatThisServerDidNotMakeGetsAReasonAndNoSeat(t *testing.T) {
	inDepot(t, func(t *testing.T, d *depot) {
		ann := d.login("", "depot/a")
		key, err := d.disk.Key(t.Context(), nil)
		must(t, err)
		sign := func(method jwt.SigningMethod, key any, player sim.PlayerID, game string) string {
			token, err := jwt.NewWithClaims(method, jwt.RegisteredClaims{Subject: string(player), Audience: []string{game}}).SignedString(key)
			must(t, err)
			return token
		}
		for name, token := range map[string]string{
			"garbage":          "gar.ba.ge",
			"cut short":        ann.Token()[:len(ann.Token())-4],
			"forged":           sign(jwt.SigningMethodHS256, []byte("guessed"), ann.Player(), "yard"),
			"unsigned":         sign(jwt.SigningMethodNone, jwt.UnsafeAllowNoneSignatureType, ann.Player(), "yard"),
			"another game's":   sign(jwt.SigningMethodHS256, key, ann.Player(), "other"),
			"not a guest's":    sign(jwt.SigningMethodHS256, key, "admin", "yard"),
			"another server's": newDepot(newPipedStage(t)).login("", "depot/a").Token(),
		} {
			_, err := d.tryLogin(token, "depot/b")
			wantError(t, err, client.Error{Code: "token", Reason: "connect without one"})
			pass(11 * time.Second) // or the log would leave the next one out
			wantEqual(t, name+" token is in the log", strings.Contains(d.log.String(), token), false)
		}
		must(t, ann.Err())
		wantEqual(t, "worlds started for them", d.diary.count("start depot/b"), 0)
	})
}

func TestSecondLoginTakesOverAndTheFirstIsToldWhy(t *testing.T) {
	for _, world := range []string{"depot/a", "depot/b"} {
		inDepot(t, func(t *testing.T, d *depot) {
			first := d.guestWith("depot/a")
			d.settle(first, HastyDeal{Verb: "make", Serial: 1})
			second := d.login(first.Token(), world)
			wantError(t, ending(t, first), replaced)
			wantItems(t, "in "+world, held(second), 1)
			wantFullRate(t, second, 2)
		})
	}
}

func TestSecondLoginWithTheSameParamsHasTheSameEntityWithNoLeaving(t *testing.T) {
	inTown(t, func(t *testing.T, w *town) {
		first := w.enter("depot/a")
		second := w.login(first.Token(), "depot/a")
		wantError(t, ending(t, first.Client), replaced)
		wantEqual(t, "the entity is in view", second.View().Has(first.View().Self()), true)
		wantEqual(t, "joins and leaves", w.diary.count("join")+w.diary.count("leave"), 1)
	})
}

func TestLoginsAtOnceGiveOneCharacter(t *testing.T) {
	inDepot(t, func(t *testing.T, d *depot) {
		token := d.guestWith("depot/a", 1).Token()
		clients := make([]*client.Client, 8)
		var logins sync.WaitGroup
		for i := range clients {
			logins.Go(func() {
				var err error
				clients[i], err = d.tryLogin(token, "depot/a")
				if err != nil {
					wantError(t, err, replaced)
				}
			})
		}
		logins.Wait()
		pass(time.Second)
		playing := 0
		for _, c := range clients {
			if c != nil && c.Err() == nil {
				playing++
				wantItems(t, "the winner's", held(c), 1)
				wantEqual(t, "entities in the world", len(c.View().Entities()), 2)
			}
		}
		wantEqual(t, "clients that play", playing, 1)
	})
}

func TestLoginThatWasSlowToBeRoutedDoesNotOustALaterOne(t *testing.T) {
	inDepot(t, func(t *testing.T, d *depot) {
		d.options.Route = func(ctx context.Context, login sim.Login) (sim.WorldID, error) {
			if login.Params["key"] == "slow" {
				time.Sleep(time.Second)
			}
			return byParams(ctx, login)
		}
		token := d.guestWith("depot/a").Token()
		earlier := inBackground(func() error { _, err := d.tryLogin(token, "depot/slow"); return err })
		pass(time.Millisecond)
		later := d.login(token, "depot/a")
		wantError(t, <-earlier, replaced)
		wantFullRate(t, later, 1)
	})
}

func TestPlayerWhoComesBackBeforeTheirLeavingIsSavedGetsTheCharacterAsTheyLeftIt(t *testing.T) {
	for _, world := range []string{"depot/a", "depot/b", "lobby/0"} {
		inDepot(t, func(t *testing.T, d *depot) {
			ann := d.guestWith("depot/a", 1)
			d.disk.hang("Commit")
			d.settle(ann, HastyDeal{Verb: "drop", Serial: 1})
			d.settle(ann, HastyDeal{Verb: "make", Serial: 2})
			ann.Close()
			time.AfterFunc(3*time.Second, d.disk.mend)
			wantItems(t, "in "+world, held(d.login(ann.Token(), world)), 2)
		})
	}
}

func TestPlayerWhoseLeavingCannotBeSavedIsToldToTryAgain(t *testing.T) {
	inDepot(t, func(t *testing.T, d *depot) {
		ann := d.guestWith("depot/a", 1)
		d.disk.fail("Commit")
		_, err := d.tryLogin(ann.Token(), "depot/b")
		wantError(t, err, client.Error{Code: "busy", Reason: "within 10s", Retry: true})
		d.disk.mend()
		wantItems(t, "at the next try", held(d.login(ann.Token(), "depot/b")), 1)
	})
}

func TestLoginWaitsOnNoOtherWorldsTick(t *testing.T) {
	inDepot(t, func(t *testing.T, d *depot) {
		ann := d.guestWith("depot/stuck", 1)
		ann.Close()
		pass(time.Second)
		d.stick(d.login("", "depot/stuck"))
		began := time.Now()
		wantItems(t, "the character, last seen in the stuck world", held(d.login(ann.Token(), "depot/b")), 1)
		wantEqual(t, "the wait", time.Since(began), 0)
	})
}

func TestNoTickWaitsOnALogin(t *testing.T) {
	inDepot(t, func(t *testing.T, d *depot) {
		ann, bob := d.guestWith("depot/a", 1), d.guestWith("depot/a")
		ann.Close()
		d.disk.hang("Character")
		login := inBackground(func() error { _, err := d.tryLogin(ann.Token(), "depot/a"); return err })
		wantFullRate(t, bob, 5)
		wantError(t, <-login, waitingForStore)
		d.disk.fail("Character")
		_, err := d.tryLogin(ann.Token(), "depot/a")
		wantError(t, err, client.Error{Code: "crashed", Reason: "character could not be loaded", Retry: true})
		d.log.await(t, "a character could not be loaded", string(ann.Player()))
		wantEqual(t, "lines with the token", d.log.count(ann.Token()), 0)
		d.disk.mend()
		wantItems(t, "at the next try", held(d.login(ann.Token(), "depot/a")), 1)
	})
}
