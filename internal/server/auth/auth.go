// Package auth says who a client is, and how often it may ask.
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
	maxPlayer     = 128      // bytes in a player's id
	maxToken      = 16 << 10 // bytes
)

// Authenticator turns tokens into players. Any goroutine may use it.
type Authenticator struct {
	guests      guestTokens
	noGuests    bool
	accounts    accountVerifier // nil if the game has none
	store       store.Store
	now         func() time.Time
	playing     func(player string) bool                                              // may be nil
	lockAccount func(ctx context.Context, account string) (release func(), err error) // likewise
	localLocks  accountLocks
}

// accountVerifier is a way to check the token of an account.
type accountVerifier interface {
	subject(ctx context.Context, token string) (string, *Refusal)
	close()
}

// Identity is who a client turned out to be.
type Identity struct {
	Player  string
	Account string // The id of the account that is linked to Player, if there is one.
	Token   string // a guest's, to keep; empty for an account
	New     bool   // made up just now, so nothing is stored of it
}

// New checks a configuration. It makes no request: a JWKS URL is first fetched when a token needs it.
func New(config Config) (*Authenticator, error) {
	if err := config.check(); err != nil {
		return nil, err
	}
	keys, err := ParseKeyRing(config.Key)
	if err != nil {
		return nil, err
	}
	a := &Authenticator{guests: guestTokens{keys, config.Game}, noGuests: config.NoGuests, store: config.Store, playing: config.Playing}
	a.localLocks.locked, a.lockAccount = map[string]chan struct{}{}, config.LockAccount
	if config.Now == nil {
		config.Now = time.Now
	}
	a.now = config.Now
	switch {
	case config.Authenticate != nil:
		a.accounts = newHookVerifier(config.Authenticate)
	case config.hasJWTs():
		a.accounts = newJWTVerifier(config)
	}
	return a, nil
}

// Close ends the work in progress. It does not wait for a game's Authenticate, whose context it cancels.
func (a *Authenticator) Close() {
	if a.accounts != nil {
		a.accounts.close()
	}
}

// Admit finds whose token this is, or makes up a guest if it is empty, and has seat give them a seat. guestToken counts
// only beside an account's token, and asks for the two to be linked. No other login of that account is looked at until
// seat returns, so none links an account that is about to play as itself. Every error is a *Refusal.
func (a *Authenticator) Admit(ctx context.Context, token, guestToken string, seat func(Identity)) error {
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
	switch account, err := a.store.LinkedTo(ctx, player); {
	case err != nil:
		return Identity{}, refuseForNow(storeDown, err)
	case account != "":
		return Identity{}, refuse(guestLinked)
	}
	return a.withToken(Identity{Player: player})
}

// withToken signs with the newest key, so that a guest who logs in no longer needs an earlier one.
func (a *Authenticator) withToken(guest Identity) (Identity, *Refusal) {
	token, err := a.guests.sign(guest.Player)
	if err != nil {
		return Identity{}, refuseForNow(serverFault, err)
	}
	guest.Token = token
	return guest, nil
}

func (a *Authenticator) admitAccount(ctx context.Context, token, guestToken string, seat func(Identity)) *Refusal {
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
	end, err := a.localLocks.lock(ctx, subject)
	if err != nil {
		return refuseForNow(storeDown, err)
	}
	defer end()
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

// isSubject refuses U+FFFD too: JSON decodes all broken text to it, which would make two accounts one.
func isSubject(subject string) bool {
	return subject != "" && len(accountPrefix)+len(subject) <= maxPlayer &&
		!strings.ContainsFunc(subject, func(c rune) bool { return c == utf8.RuneError || unicode.IsControl(c) })
}
