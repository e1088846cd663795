package auth

import (
	"cmp"
	"context"
	"errors"

	"github.com/orrery/orrery/internal/storage/store"
)

// seatAccount seats whom an account plays as. A link is for good, so only an account that has none needs to be held.
func (a *Authenticator) seatAccount(ctx context.Context, account, guestToken string, seat func(Identity)) (err error) {
	var player string
	if a.lockAccount != nil {
		player, err = a.store.Linked(ctx, account)
		if err != nil {
			return err
		}
		if player == "" {
			release, err := a.lockAccount(ctx, account)
			if err != nil {
				return err
			}
			defer release()
		}
	}
	if player == "" {
		player, err = a.playerOf(ctx, account, guestToken)
		if err != nil {
			return err
		}
	}
	who := Identity{Player: player}
	if player != account {
		who.Account = account
	}
	seat(who)
	return nil
}

// playerOf returns whom an account plays as. It first links the account to the guest, if neither loses a character by it.
func (a *Authenticator) playerOf(ctx context.Context, account, guestToken string) (string, error) {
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
	if ban, err := a.store.Banned(ctx, account); ban.Holds(a.now().UnixMilli()) || err != nil {
		return account, err // The guest would be locked out with the account.
	}
	if err := a.store.Link(ctx, account, guest); !errors.Is(err, store.ErrConflict) {
		return guest, err
	}
	// The guest is another account's, or another server has just linked this account.
	linked, err = a.store.Linked(ctx, account)
	return cmp.Or(linked, account), err
}
