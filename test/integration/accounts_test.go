package integration_test

import (
	"context"
	"crypto/ed25519"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/orrery/orrery"
	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/sim"
)

var bySecret = orrery.Accounts{JWTSecret: []byte("thirty-two bytes that are secret"), Issuer: "login", Audience: "yard"}

// signed makes a token of ann's that is good for an hour, but for the changes.
func signed(t *testing.T, method jwt.SigningMethod, key any, changes jwt.MapClaims) string {
	t.Helper()
	claims := jwt.MapClaims{"sub": "ann", "iss": "login", "aud": "yard", "exp": time.Now().Add(time.Hour).Unix()}
	maps.Copy(claims, changes)
	token := jwt.NewWithClaims(method, claims)
	token.Header["kid"] = "first"
	text, err := token.SignedString(key)
	must(t, err)
	return text
}

func annsToken(t *testing.T, changes jwt.MapClaims) string {
	t.Helper()
	return signed(t, jwt.SigningMethodHS256, bySecret.JWTSecret, changes)
}

func TestAccountHasOneCharacterWhicheverOfItsTokensItComesWith(t *testing.T) {
	inDepot(t, func(t *testing.T, d *depot) {
		d.options.Accounts = bySecret
		ann := d.login(annsToken(t, nil), "depot/a")
		wantEqual(t, "the player", ann.Player(), "account:ann")
		d.settle(ann, Deal{Verb: "make", Serial: 1})
		wantItems(t, "another account's", held(d.login(annsToken(t, jwt.MapClaims{"sub": "bob"}), "depot/a")))
		wantItems(t, "with a newer token", held(d.login(annsToken(t, jwt.MapClaims{"jti": "2"}), "depot/b")), 1)
		wantError(t, ending(t, ann), replaced)
	})
}

func TestForgedExpiredAndForeignTokensGetAReasonAndNoSeatAndAreNotLogged(t *testing.T) {
	inDepot(t, func(t *testing.T, d *depot) {
		d.options.Accounts = bySecret
		d.options.Accounts.NoGuests = true
		for reason, token := range map[string]string{
			"signature is wrong": signed(t, jwt.SigningMethodHS256, []byte("guessed"), nil),
			"not signed":         signed(t, jwt.SigningMethodNone, jwt.UnsafeAllowNoneSignatureType, nil),
			"has expired":        annsToken(t, jwt.MapClaims{"exp": time.Now().Add(-time.Minute).Unix()}),
			"another issuer":     annsToken(t, jwt.MapClaims{"iss": "other"}),
			"another audience":   annsToken(t, jwt.MapClaims{"aud": "other"}),
			"takes no guests":    "",
		} {
			_, err := d.tryLogin(token, "depot/a")
			wantError(t, err, client.Error{Code: "token", Reason: reason})
			d.log.await(t, "code=token", reason)
			pass(11 * time.Second) // or the log would leave the next one out
		}
		wantEqual(t, "worlds started for them", d.diary.count("start"), 0)
		d.login(annsToken(t, nil), "depot/a")
		must(t, d.shutdown())
		wantEqual(t, "lines with a token or the secret", d.log.count("eyJ")+d.log.count(string(bySecret.JWTSecret)), 0)
	})
}

func TestAccountIsCheckedByTheKeysAtAURL(t *testing.T) {
	public, private, err := ed25519.GenerateKey(nil)
	must(t, err)
	provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintf(w, `{"keys":[{"kty":"OKP","crv":"Ed25519","kid":"first","x":%q}]}`, base64.RawURLEncoding.EncodeToString(public))
	}))
	defer provider.Close()
	open := func() *depot {
		d := newDepot(newStage(t, loopback(t), nil))
		d.options.Accounts = orrery.Accounts{JWKSURL: provider.URL + "?password=hunter2", Issuer: "login", Audience: "yard"}
		return d
	}
	d, token := open(), signed(t, jwt.SigningMethodEdDSA, private, nil)
	wantEqual(t, "the player", d.login(token, "depot/a").Player(), "account:ann")
	_, err = d.tryLogin(signed(t, jwt.SigningMethodHS256, []byte(public), nil), "depot/a")
	wantError(t, err, client.Error{Code: "token", Reason: "algorithm"})

	provider.Close()
	d = open()
	_, err = d.tryLogin(token, "depot/a")
	wantError(t, err, client.Error{Code: "busy", Reason: "cannot check accounts", Retry: true})
	d.log.await(t, "a login could not be checked")
	wantEqual(t, "lines with the URL's password", d.log.count("hunter2"), 0)
}

func TestAuthenticateDecidesAndItsTroubleCostsOneLoginAndLogsNoToken(t *testing.T) {
	inDepot(t, func(t *testing.T, d *depot) {
		d.options.Accounts.Authenticate = func(ctx context.Context, token string) (string, error) {
			switch what := strings.TrimPrefix(token, "ticket-"); what {
			case "old":
				return "", orrery.Refuse(token + " has run out")
			case "down":
				return "", errors.New("looking up " + token + ": no answer from db.internal")
			case "panic":
				panic(token)
			case "slow":
				<-ctx.Done()
				return "", ctx.Err()
			default:
				return what, nil
			}
		}
		for token, want := range map[string]client.Error{
			"ticket-old":   {Code: "token", Reason: "has run out"},
			"ticket-down":  {Code: "busy", Reason: "cannot check accounts", Retry: true},
			"ticket-panic": {Code: "busy", Reason: "failed while checking", Retry: true},
			"ticket-slow":  {Code: "busy", Reason: "cannot check accounts", Retry: true},
		} {
			_, err := d.tryLogin(token, "depot/a")
			wantError(t, err, want)
			wantEqual(t, "the player is shown the host", strings.Contains(err.Error(), "db.internal"), false)
			pass(11 * time.Second)
		}
		wantEqual(t, "the player", d.login("ticket-ann", "depot/a").Player(), "account:ann")
		d.log.await(t, "a panic in Authenticate")
		d.log.await(t, "db.internal", "orrery.Refuse")
		wantEqual(t, "lines with a token", d.log.count("ticket-"), 0)

		waiting := inBackground(func() error { _, err := d.tryLogin("ticket-slow", "depot/a"); return err })
		pass(time.Second)
		must(t, d.shutdown())
		wantError(t, <-waiting, shutDown)
	})
}

func TestGuestWhoIsLinkedToAnAccountKeepsTheirCharacter(t *testing.T) {
	inTown(t, func(t *testing.T, w *town) {
		w.options.Accounts = bySecret
		guest := w.guestWith("depot/a", 1)
		ann, err := w.tryEnter("depot/a", client.Options{Token: annsToken(t, nil), GuestToken: guest.Token()})
		must(t, err)
		wantError(t, ending(t, guest), replaced)
		wantItems(t, "once linked", held(ann.Client), 1)
		_, err = w.tryLogin(guest.Token(), "depot/a")
		wantError(t, err, client.Error{Code: "token", Reason: "belongs to an account"})
		ann.Close()

		d := w.restart()
		d.options.Accounts = bySecret
		wantItems(t, "by the account alone", held(d.login(annsToken(t, nil), "depot/b")), 1)
	})
}

func TestAccountWhoseFirstCharacterIsNotYetSavedIsNotLinked(t *testing.T) {
	inTown(t, func(t *testing.T, w *town) {
		w.options.Accounts = bySecret
		w.options.NoJournal = true // With one, no command is answered before its player's joining is saved.
		guest := w.guestWith("depot/a", 1)
		w.disk.hang("Commit")
		w.settle(w.login(annsToken(t, nil), "depot/a"), HastyDeal{Verb: "make", Serial: 2})
		ann, err := w.tryEnter("depot/a", client.Options{Token: annsToken(t, nil), GuestToken: guest.Token()})
		must(t, err)
		wantItems(t, "the account's", held(ann.Client), 2)
		must(t, guest.Err())
	})
}

func TestAccountWhoseFirstLoginIsOnItsWayToAWorldIsNotLinked(t *testing.T) {
	inDepot(t, func(t *testing.T, d *depot) {
		d.options.Accounts = bySecret
		d.options.Route = func(ctx context.Context, login sim.Login) (sim.WorldID, error) {
			time.Sleep(time.Second)
			return byParams(ctx, login)
		}
		guest := d.guestWith("depot/a")
		first := inBackground(func() error { _, err := d.tryLogin(annsToken(t, nil), "depot/a"); return err })
		pass(100 * time.Millisecond)
		ann, err := d.connectWith(d.rules, client.Options{Token: annsToken(t, nil), GuestToken: guest.Token()})
		must(t, err)
		wantEqual(t, "the player", ann.Player(), "account:ann")
		wantText(t, fmt.Sprint(<-first), "somewhere else")
	})
}

func TestWrongAccountsStopTheStartAndFreeTheFolder(t *testing.T) {
	options := orrery.Options{Data: t.TempDir(), Accounts: orrery.Accounts{NoGuests: true}}
	for range 2 {
		_, err := newServer(t, newYard().game(), options)
		wantText(t, fmt.Sprint(err), "with NoGuests nobody could log in")
	}
}
