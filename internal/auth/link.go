package auth

import (
	"cmp"
	"context"
	"errors"

	"github.com/orrery/orrery/internal/store"
)

// playerOf returns whom an account plays as. It first links the account to the guest, if neither loses a character by it.
func (a *Authority) playerOf(ctx context.Context, account, guestToken string) (string, error) {
	linked, err := a.store.Linked(ctx, account)
	if linked != "" || err != nil {
		return linked, err
	}
	if len(guestToken) > maxToken {
		return account, nil
	}
	guest, refusal := a.guests.check(guestToken)
	if refusal != nil {
		return account, nil
	}
	if a.playing != nil && a.playing(account) { // before the store, since a character goes from a world to there
		return account, nil
	}
	if own, err := a.store.Character(ctx, account); own.Version > 0 || err != nil {
		return account, err
	}
	if err := a.store.Link(ctx, account, guest); !errors.Is(err, store.ErrConflict) {
		return guest, err
	}
	// The guest is another account's, or another server has just linked this account.
	linked, err = a.store.Linked(ctx, account)
	return cmp.Or(linked, account), err
}
