// Package auth decides who may connect. An Authenticator turns a guest's or an account's token into
// a player, and a Limiter limits connections and logins by address.
package auth

import (
	"context"
	"errors"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/orrery/orrery/internal/storage/store"
)

const (
	accountPrefix = "account:"
	maxPlayer     = 128      // The most bytes in a player's id.
	maxToken      = 16 << 10 // The most bytes in a token.
)

// Authenticator finds the player that a token belongs to. It is safe for concurrent use.
type Authenticator struct {
	guests   guestTokens
	noGuests bool
	accounts accountVerifier // This is nil if the game has no accounts.
	store    store.Store
	now      func() time.Time

	// These two come from Config, and may be nil.
	playing     func(player string) bool
	lockAccount func(ctx context.Context, account string) (release func(), err error)

	localLocks accountLocks
}

// accountVerifier checks an account's token, and returns the account's id without accountPrefix.
type accountVerifier interface {
	subject(ctx context.Context, token string) (string, *Refusal)
	close()
}

// Identity is the result of a successful login.
type Identity struct {
	Player  string
	Account string // The id of the account that is linked to Player, if there is one.
	Token   string // The token that a guest should keep. It is empty for an account.
	New     bool   // The guest was created just now, so nothing is stored for it.
}

// New checks a configuration and returns its Authenticator. It makes no request: a JWKS URL is
// first fetched when a token needs it.
func New(config Config) (*Authenticator, error) {
	if err := config.check(); err != nil {
		return nil, err
	}
	keys, err := ParseKeyRing(config.Key)
	if err != nil {
		return nil, err
	}
	if config.Now == nil {
		config.Now = time.Now
	}
	a := &Authenticator{
		guests:      guestTokens{keys, config.Game},
		noGuests:    config.NoGuests,
		store:       config.Store,
		now:         config.Now,
		playing:     config.Playing,
		lockAccount: config.LockAccount,
		localLocks:  accountLocks{locked: map[string]chan struct{}{}},
	}
	switch {
	case config.Authenticate != nil:
		a.accounts = newHookVerifier(config.Authenticate)
	case config.hasJWTs():
		a.accounts = newJWTVerifier(config)
	}
	return a, nil
}

// Close cancels the work in progress. It cancels the context of a game's Authenticate, but does not
// wait for it to return.
func (a *Authenticator) Close() {
	if a.accounts != nil {
		a.accounts.close()
	}
}

// Admit finds the player that a token belongs to, and calls seat with them. An empty token creates
// a new guest. If token is an account's, guestToken asks to link a guest to it. Every error is a
// *Refusal.
//
// Other logins of the same account wait until seat returns. Otherwise one of them could link the
// account to a guest just as it starts to play as itself.
func (a *Authenticator) Admit(
	ctx context.Context, token, guestToken string, seat func(Identity),
) error {
	var refusal *Refusal
	switch {
	case len(token) > maxToken:
		refusal = refuse(tooLong)
	case token == "" || isGuestToken(token):
		var id Identity
		id, refusal = a.identifyGuest(ctx, token)
		if refusal == nil {
			seat(id)
		}
	default:
		refusal = a.admitAccount(ctx, token, guestToken, seat)
	}
	if refusal != nil {
		return refusal
	}
	return nil
}

func (a *Authenticator) identifyGuest(ctx context.Context, token string) (Identity, *Refusal) {
	if a.noGuests {
		return Identity{}, refuse(guestsOff)
	}
	if token == "" {
		return a.withToken(Identity{Player: newGuest(), New: true})
	}
	player, refusal := a.guests.check(token)
	if refusal != nil {
		return Identity{}, refusal
	}
	account, err := a.store.LinkedTo(ctx, player)
	switch {
	case err != nil:
		return Identity{}, refuseForNow(storeDown, err)
	case account != "":
		return Identity{}, refuse(guestLinked)
	}
	return a.withToken(Identity{Player: player})
}

// withToken adds a token that is signed with the newest key, so that a guest who logs in no longer
// depends on an older key.
func (a *Authenticator) withToken(guest Identity) (Identity, *Refusal) {
	token, err := a.guests.sign(guest.Player)
	if err != nil {
		return Identity{}, refuseForNow(serverFault, err)
	}
	guest.Token = token
	return guest, nil
}

func (a *Authenticator) admitAccount(
	ctx context.Context, token, guestToken string, seat func(Identity),
) *Refusal {
	if a.accounts == nil {
		return refuse(forgedGuest)
	}
	subject, refusal := a.accounts.subject(ctx, token)
	if refusal != nil {
		return refusal
	}
	if !isSubject(subject) {
		return &Refusal{Reason: badSubject, Cause: errors.New(badSubject)}
	}
	unlock, err := a.localLocks.lock(ctx, subject)
	if err != nil {
		return refuseForNow(storeDown, err)
	}
	defer unlock()
	if err := a.seatAccount(ctx, accountPrefix+subject, guestToken, seat); err != nil {
		return refuseForNow(storeDown, err)
	}
	return nil
}

// IsAccount reports whether a player's id is one that an account could have.
func IsAccount(id string) bool {
	subject, prefixed := strings.CutPrefix(id, accountPrefix)
	return prefixed && isSubject(subject)
}

// isSubject reports whether an account's id is valid. It refuses U+FFFD, because JSON decodes all
// broken text to that character, which would make two accounts the same.
func isSubject(subject string) bool {
	forbidden := func(c rune) bool { return c == utf8.RuneError || unicode.IsControl(c) }
	return subject != "" &&
		len(accountPrefix)+len(subject) <= maxPlayer &&
		!strings.ContainsFunc(subject, forbidden)
}
