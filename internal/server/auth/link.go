package auth

import (
	"cmp"
	"context"
	"errors"

	"github.com/orrery/orrery/internal/storage/store"
)

// seatAccount calls seat with the player that an account plays as. A link never changes, so the
// account is locked across the cluster only if it has none.
func (a *Authenticator) seatAccount(
	ctx context.Context, account, guestToken string, seat func(Identity),
) (err error) {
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

// playerOf returns the player that an account plays as. It first links the account to the guest,
// unless either would lose a character by that.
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
	// Check for a seat before checking the store, because a new character is in a world before it
	// is saved.
	if a.playing != nil && a.playing(account) {
		return account, nil
	}
	if own, err := a.store.Character(ctx, account); own.Version > 0 || err != nil {
		return account, err
	}
	ban, err := a.store.Banned(ctx, account)
	if ban.Holds(a.now().UnixMilli()) || err != nil {
		return account, err // A link would lock the guest out along with the account.
	}
	err = a.store.Link(ctx, account, guest)
	if !errors.Is(err, store.ErrConflict) {
		return guest, err
	}
	// The guest is linked to another account, or another server has just linked this account.
	linked, err = a.store.Linked(ctx, account)
	return cmp.Or(linked, account), err
}
