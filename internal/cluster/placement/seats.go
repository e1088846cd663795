package placement

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/orrery/orrery/internal/cluster/claims"
	"github.com/orrery/orrery/internal/cluster/lease"
	"github.com/orrery/orrery/internal/net/wire"
	"github.com/orrery/orrery/internal/server/wait"
	"github.com/orrery/orrery/internal/storage/store"
)

const (
	// maxNodeURLs is how many nodes' addresses a welcome has.
	maxNodeURLs = 16
	// silentHolderPause is the time between two looks at a seat whose node seems dead.
	silentHolderPause = 100 * time.Millisecond
)

// ClaimSeat calls use inside Directory.Do, if a player's seat is this node's or can be made so. Otherwise
// it returns the node that has it. A node that seems dead is waited for, until it speaks or is evicted.
// use is never called after ClaimSeat has returned.
func (p *Placer) ClaimSeat(ctx context.Context, player string, use func()) (other store.Node, err error) {
	for {
		other, err = p.tryClaimSeat(ctx, player, use)
		if other.ID == 0 || other.URL != "" {
			return other, err
		}
		if !wait.Sleep(ctx, silentHolderPause) {
			return store.Node{}, ctx.Err()
		}
	}
}

func (p *Placer) tryClaimSeat(ctx context.Context, player string, use func()) (store.Node, error) {
	var e *Epoch
	var holder store.NodeID
	var answered, abandoned bool // The directory's lock guards these.
	settled := make(chan struct{})
	p.Directory.Do(func() {
		e = p.Epoch()
		candidate := e.ID
		if p.Draining.Load() {
			candidate = cmp.Or(e.Roster.Place(false, e.ID), e.ID)
		}
		e.Claims.Claim(claims.Seat(player), candidate, func(outcome store.Outcome) {
			answered = true
			holder = outcome.Node
			if holder == e.ID && !abandoned {
				use()
			}
			close(settled)
		})
		e.Flush()
	})
	select {
	case <-settled:
	case <-ctx.Done():
		p.Directory.Do(func() { abandoned = !answered })
	}
	switch {
	case abandoned:
		return store.Node{}, ctx.Err()
	case holder == e.ID:
		return store.Node{}, nil
	case holder == 0:
		return store.Node{}, lease.ErrLapsed
	}
	return store.Node{ID: holder, URL: e.Roster.URL(holder)}, nil
}

// WithSeat is ClaimSeat, with what to tell the player's client if use was not called.
func (p *Placer) WithSeat(ctx context.Context, player string, use func()) *wire.Goodbye {
	other, err := p.ClaimSeat(ctx, player, use)
	switch {
	case errors.Is(err, lease.ErrLapsed):
		return wire.NewGoodbye(wire.Busy, err.Error())
	case err != nil:
		return wire.NewGoodbye(wire.Busy, "the node that has this player does not answer")
	case other.ID != 0:
		return wire.MovedTo(other.URL)
	}
	return nil
}

// LockAccount keeps an account's own seat on this node, so that all its logins are sent here.
func (p *Placer) LockAccount(ctx context.Context, account string) (release func(), elsewhere *wire.Goodbye) {
	if goodbye := p.WithSeat(ctx, account, func() { p.pinned[account]++ }); goodbye != nil {
		return nil, goodbye
	}
	return func() { p.Directory.Do(func() { p.unpin(account) }) }, nil
}

// unpin lets a seat's claim go, once nothing else uses it. The directory's lock is held.
func (p *Placer) unpin(player string) {
	p.pinned[player]--
	if p.pinned[player] == 0 {
		delete(p.pinned, player)
	}
}

// ReleaseSeat lets go of a seat that could not be loaded, so that a node of another build can try. The
// directory's lock is held.
func (p *Placer) ReleaseSeat(player string) {
	if !p.Directory.Knows(player) {
		p.Release(p.Epoch(), claims.Seat(player))
	}
}

// PeerURLs returns the addresses that a client may try if this node goes, less this node's own. They are
// shuffled, so that a node's clients spread out.
func (p *Placer) PeerURLs() (urls []string) {
	for _, peer := range p.Epoch().Roster.OpenPeers() {
		urls = append(urls, peer.URL)
	}
	rand.Shuffle(len(urls), func(i, j int) { urls[i], urls[j] = urls[j], urls[i] })
	return urls[:min(len(urls), maxNodeURLs-1)]
}
