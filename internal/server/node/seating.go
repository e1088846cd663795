package node

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/orrery/orrery/internal/cluster"
	"github.com/orrery/orrery/internal/net/wire"
	"github.com/orrery/orrery/internal/server/players"
	"github.com/orrery/orrery/internal/storage/store"
)

const (
	maxAddresses = 16 // of nodes, in a welcome
	holderPause  = 100 * time.Millisecond
)

var errNoLease = errors.New("this node has lost touch with its cluster")

// withSeat calls use, with the node's mu held, if a player's seat is this node's or can be made so. Otherwise it returns
// the node that has it. One that seems dead is waited for, until it speaks or is expelled.
func (m *member) withSeat(ctx context.Context, player string, use func()) (other store.NodeID, url string, err error) {
	for {
		other, url, err = m.claimSeat(ctx, player, use)
		switch {
		case other == 0 || url != "":
			return other, url, err
		case !pause(ctx, holderPause):
			return 0, "", ctx.Err()
		}
	}
}

// claimSeat is one try of withSeat's. It never calls use after it has returned.
func (m *member) claimSeat(ctx context.Context, player string, use func()) (store.NodeID, string, error) {
	var t *term
	var holder store.NodeID
	var url string
	var answered, abandoned bool
	settled := make(chan struct{})
	m.node.locked(func() {
		t = m.term
		candidate := t.id
		if m.draining {
			candidate = cmp.Or(t.roster.Place(false, t.id), t.id)
		}
		t.claims.Claim(cluster.Seat(player), candidate, func(outcome store.Outcome) {
			answered, holder, url = true, outcome.Node, t.roster.URL(outcome.Node)
			if holder == t.id && !abandoned {
				use()
			}
			close(settled)
		})
		t.flush()
	})
	select {
	case <-settled:
	case <-ctx.Done():
		m.node.locked(func() { abandoned = !answered })
	}
	switch {
	case abandoned:
		return 0, "", ctx.Err()
	case holder == t.id:
		return 0, "", nil
	case holder == 0:
		return 0, "", errNoLease
	}
	return holder, url, nil
}

// seatOrSendOn calls login, with the node's mu held, if a player's seat is here, and otherwise sends their client to it.
func (m *member) seatOrSendOn(c *connection, player string, login func()) {
	ctx, cancel := context.WithTimeout(c.life, players.PatienceTime)
	defer cancel()
	if goodbye := m.seatHere(ctx, player, login); goodbye != nil {
		c.drop(goodbye, false)
	}
}

// seatHere is withSeat, with what to tell the player's client if use was not called.
func (m *member) seatHere(ctx context.Context, player string, use func()) *wire.Goodbye {
	switch _, url, err := m.withSeat(ctx, player, use); {
	case errors.Is(err, errNoLease):
		return wire.NewGoodbye(wire.Busy, err.Error())
	case err != nil:
		return wire.NewGoodbye(wire.Busy, "the node that has this player does not answer")
	case url != "":
		return wire.MovedTo(url)
	}
	return nil
}

// notHere is why a login goes no further on this node.
type notHere struct{ goodbye *wire.Goodbye }

func (e notHere) Error() string { return e.goodbye.Reason }

// holdAccount is auth.Config.Hold. It keeps the account's own seat here, so that all its logins are sent to this node.
func (n *Node) holdAccount(ctx context.Context, account string) (release func(), err error) {
	m := n.cluster
	if goodbye := m.seatHere(ctx, account, func() { m.pinned[account]++ }); goodbye != nil {
		return nil, notHere{goodbye}
	}
	return func() { n.locked(func() { m.unpin(account) }) }, nil
}

// addresses returns those of the nodes that a client may try when its own has gone. The node's mu is held.
func (m *member) addresses() (urls []string) {
	for _, peer := range m.term.roster.Peers() {
		if !peer.Draining {
			urls = append(urls, peer.URL)
		}
	}
	rand.Shuffle(len(urls), func(i, j int) { urls[i], urls[j] = urls[j], urls[i] }) // so that a node's clients spread out
	return append(urls[:min(len(urls), maxAddresses-1)], m.Advertise)
}

// dropSeat lets go of a seat that could not be loaded, so that a node of another build can try. The node's mu is held.
func (m *member) dropSeat(player string) {
	if !m.node.directory.Knows(player) {
		m.release(m.term, cluster.Seat(player))
	}
}

// flushElsewhere has the world save that holds a player's character, if that is on another node.
func (m *member) flushElsewhere(ctx context.Context, player string) error {
	other, _, err := m.seek(ctx, cluster.Seat(player))
	if other != 0 {
		_, err = m.ask(ctx, other, call{Verb: flushCharacter, Player: player})
	}
	return err
}

func (m *member) playsElsewhere(ctx context.Context, player string) (bool, error) {
	other, _, err := m.seek(ctx, cluster.Seat(player))
	return other != 0, err
}
