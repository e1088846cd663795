package store

import (
	"context"
	"errors"
)

// IDsOf returns all the ids of the person who has the given player id or account id. The player id
// comes first, followed by the linked account if there is one.
func IDsOf(ctx context.Context, s Store, id string) ([]string, error) {
	player, err := s.Linked(ctx, id)
	if player != "" || err != nil {
		return []string{player, id}, err
	}
	account, err := s.LinkedTo(ctx, id)
	if account != "" {
		return []string{id, account}, err
	}
	return []string{id}, err
}

// LongestBan returns the ban on any of the ids that runs out last. If there is none, its Player is
// "".
func LongestBan(ctx context.Context, s Store, ids []string) (longest Ban, _ error) {
	for _, id := range ids {
		ban, err := s.Banned(ctx, id)
		if err != nil {
			return Ban{}, err
		}
		if ban.Player != "" && (ban.Until == 0 || !longest.Holds(ban.Until)) {
			longest = ban
		}
	}
	return longest, nil
}

// UnbanAll deletes any ban on each of the ids.
func UnbanAll(ctx context.Context, s Store, ids []string) (err error) {
	for _, id := range ids {
		err = errors.Join(err, s.Unban(ctx, id))
	}
	return err
}
