package auth

import (
	"cmp"
	"errors"
	"strings"
)

const maxReason = 500 // bytes

// HowToRefuse is a hint for the log, for when Route or Authenticate returns an error that is not a
// Refusal.
const HowToRefuse = "if this is meant for the player, return orrery.Refuse(reason)"

// Refusal is why a client is not let in.
type Refusal struct {
	Reason string // This is shown to the player.
	Retry  bool   // The fault is not the client's, so the same request may succeed later.
	Cause  error  // This is for the log, and may be nil. It never holds a token or a secret.
}

func (r *Refusal) Error() string { return r.Reason }

func (r *Refusal) Unwrap() error { return r.Cause }

// ReasonIn returns the reason of the Refusal that an error wraps, if it wraps one.
func ReasonIn(err error) (reason string, refused bool) {
	refusal, refused := errors.AsType[*Refusal](err)
	if !refused {
		return "", false
	}
	return refusal.Reason, true
}

// shorten makes a game's reason fit to be shown: valid UTF-8, not empty, and at most maxReason
// bytes.
func shorten(reason string) string {
	reason = strings.ToValidUTF8(reason[:min(len(reason), maxReason)], "")
	return cmp.Or(reason, "the login was refused")
}

func refuse(reason string) *Refusal { return &Refusal{Reason: reason} }

// refuseForNow returns a refusal that the client should retry.
func refuseForNow(reason string, cause error) *Refusal {
	return &Refusal{Reason: reason, Retry: true, Cause: cause}
}

// The reasons are constants, so none can quote a token.
const (
	guestsOff   = "this game takes no guests; log in with an account"
	guestLinked = "this guest now belongs to an account; log in with that account"
	forgedGuest = "the token was not made by this server; connect without one to start as a new guest"
	otherGame   = "the token is of a guest of another game; connect without one to start as a new guest"

	tooLong        = "the token is too long"
	malformed      = "the token is not a well-formed JWT"
	unsigned       = "the token is not signed"
	extended       = "the token's header has \"crit\", and this server knows no extension"
	wrongAlgorithm = "the token is signed with an algorithm that this server does not take"
	unknownKey     = "the token is signed with a key that this server does not know"
	forged         = "the token's signature is wrong"
	otherIssuer    = "the token is from another issuer"
	otherAudience  = "the token is meant for another audience"
	noExpiry       = "the token has no expiry"
	expired        = "the token has expired; log in again"
	notYetValid    = "the token is not valid yet"
	pending        = "the sign-in is not finished"
	badSubject     = "the account's id is not 1 to 120 bytes of UTF-8 without control characters"

	storeDown    = "the server cannot reach its store; try again"
	accountsDown = "the server cannot check accounts just now; try again"
	serverFault  = "the server failed while checking the login; try again"

	tooManyConnections = "there are too many connections from this address"
	tooManyLogins      = "there are too many logins from this address; try again shortly"
	serverBusy         = "the server has too many logins just now; try again shortly"
)
