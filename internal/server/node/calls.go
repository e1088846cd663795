package node

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/ops/console"
	"github.com/orrery/orrery/internal/storage/store"
)

// tell never waits.
func (m *member) tell(node store.NodeID, c call) {
	_ = m.bus.Tell(int64(node), c.encode()) // Any call may be lost.
}

func (m *member) ask(ctx context.Context, node store.NodeID, c call) (a answer, err error) {
	ctx, cancel := context.WithTimeout(ctx, longestRequest)
	defer cancel()
	deadline, _ := ctx.Deadline()
	c.Within = time.Until(deadline)
	text, err := m.bus.Ask(ctx, int64(node), c.encode())
	if err != nil {
		return a, err
	}
	return decodeAnswer(text)
}

// askAll puts a call to every other node at once, and returns the answers that come in time.
func (m *member) askAll(within time.Duration, c func(store.NodeID) (call, bool)) map[store.NodeID]answer {
	answers, _ := m.poll(within, c)
	return answers
}

// poll is askAll, with why the other answers did not come.
func (m *member) poll(within time.Duration, c func(store.NodeID) (call, bool)) (map[store.NodeID]answer, map[store.NodeID]error) {
	var peers []store.Node
	m.node.locked(func() { peers = m.term.roster.Peers() })
	ctx, cancel := context.WithTimeout(m.node.life, within)
	defer cancel()
	var mu sync.Mutex
	var group sync.WaitGroup
	answers, failures := map[store.NodeID]answer{}, map[store.NodeID]error{}
	for _, peer := range peers {
		if question, put := c(peer.ID); put {
			group.Go(func() {
				a, err := m.ask(ctx, peer.ID, question)
				mu.Lock()
				defer mu.Unlock()
				if err != nil {
					failures[peer.ID] = err
				} else {
					answers[peer.ID] = a
				}
			})
		}
	}
	group.Wait()
	return answers, failures
}

// hear takes a call. Those that want no answer are dealt with in the order in which they came.
func (m *member) hear(t *term, message []byte, reply func([]byte)) {
	n := m.node
	c, err := decodeCall(message)
	if err != nil {
		m.complain(t, "a call from another node cannot be read", err)
		reply(answer{Error: err.Error()}.encode())
		return
	}
	switch c.Verb {
	case lookAgain:
		signal(t.renew)
	case readMail:
		signal(t.exchange)
	case alertPosts:
		n.alertHere(tick.Address{Player: c.Player, World: c.To})
	case deliverPost:
		m.receivePost(t, c)
	case confirmPost:
		m.receipts.settle(c.Receipt, c.Text)
	default:
		go func() {
			ctx, cancel := context.WithTimeout(t.ctx, c.Within)
			defer cancel()
			a, err := m.answer(ctx, c)
			if err != nil {
				a = answer{Error: err.Error()}
			}
			reply(a.encode())
		}()
	}
}

func (m *member) answer(ctx context.Context, c call) (a answer, err error) {
	switch n := m.node; c.Verb {
	case askWorld:
		event, err := n.archive.DecodeEvent(ctx, c.Event)
		if err == nil {
			event, err = n.Ask(ctx, c.To, event)
		}
		if err != nil {
			return a, err
		}
		a.Event = n.archive.EncodeEvent(event)
	case offerTickets:
		n.locked(func() {
			a.Offers = n.directory.Offers(maxOffered)
			if !c.Unheard {
				m.polled = time.Now()
			}
		})
	case checkMatches:
		n.locked(func() { a.Stale = n.directory.Stale(c.Matches) })
	case startMatches:
		n.locked(func() { n.directory.Answer(c.Matches) })
	case listWorlds:
		a.Listings = n.listings()
	case flushCharacter:
		err = n.flushHolder(ctx, c.Player)
	case eraseCharacter:
		err = n.Erase(ctx, c.Player)
	case kickPlayer:
		var seated bool
		seated, err = m.kick(ctx, c.Player, c.Text)
		if seated {
			a.Count = 1
		}
	case vetParty:
		n.locked(func() { a.Refusal = n.directory.Vet(c.To, c.Count) })
	case surveyWorlds:
		a.Worlds, err = console.ListWorlds(n.takeCensus(), c.Query)
	case moveWorld:
		err = m.moveTo(ctx, c.To, c.Node)
	case reopenWorld:
		n.reopen(c.To)
	case announceText:
		a.Count = n.announce(tick.WorldID{}, c.Text)
	default:
		err = fmt.Errorf("this node's build does not know the call %q", c.Verb)
	}
	return a, err
}

// pursue puts a request to a world that has turned out to be on another node, or has moved before it was asked.
func (m *member) pursue(ctx context.Context, r *room, event any) (reply any, pursued bool, err error) {
	n := m.node
	var moving bool
	var away store.NodeID
	n.locked(func() { moving, away = r.moving, r.away })
	if moving {
		reply, err = n.Ask(ctx, r.place.ID, event)
	} else if away != 0 {
		var a answer
		a, err = m.ask(ctx, away, call{Verb: askWorld, To: r.place.ID, Event: n.archive.EncodeEvent(event)})
		if err == nil {
			reply, err = n.archive.DecodeEvent(ctx, a.Event)
		}
	}
	return reply, moving || away != 0, err
}
