package node

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/orrery/orrery/internal/console"
	"github.com/orrery/orrery/internal/seat"
	"github.com/orrery/orrery/internal/store"
	"github.com/orrery/orrery/internal/tick"
)

// verb is what a call asks for.
type verb string

const (
	lookAgain      verb = "look" // at who is in the cluster
	readMail       verb = "mail"
	alertPosts     verb = "alert"
	deliverPost    verb = "post"
	askWorld       verb = "request"
	offerTickets   verb = "offer"
	startMatches   verb = "match"
	listWorlds     verb = "list"
	flushCharacter verb = "flush"
	eraseCharacter verb = "erase"
	kickPlayer     verb = "kick"
	vetParty       verb = "vet"
	surveyWorlds   verb = "survey"
	moveWorld      verb = "move"
	announceText   verb = "announce"
)

// call is what one node says to another over the bus, as JSON. It may be lost.
type call struct {
	Verb    verb                `json:"verb"`
	Within  time.Duration       `json:"within,omitempty"` // for how long the answer is waited for
	To      tick.Address        `json:"to,omitzero"`
	Player  string              `json:"player,omitempty"`
	Text    string              `json:"text,omitempty"`
	Event   []byte              `json:"event,omitempty"`
	Matches []seat.Call         `json:"matches,omitempty"`
	Count   int                 `json:"count,omitempty"`
	Node    store.NodeID        `json:"node,omitempty"`
	Query   console.WorldsQuery `json:"query,omitzero"`
}

type answer struct {
	Error    string         `json:"error,omitempty"`
	Event    []byte         `json:"event,omitempty"`
	Count    int            `json:"count,omitempty"`
	Offers   []seat.Offer   `json:"offers,omitempty"`
	Listings []seat.Listing `json:"listings,omitempty"`
	Refusal  string         `json:"refusal,omitempty"`
	Worlds   console.Worlds `json:"worlds,omitzero"`
}

// tell never waits.
func (m *member) tell(node store.NodeID, c call) {
	text, _ := json.Marshal(c)
	if err := m.bus.Tell(int64(node), text); c.Verb == deliverPost && (err != nil || m.busDown.Load()) {
		m.node.log.Limited(slog.LevelError, "a post was lost, since NATS cannot be reached", c.To.Kind, "to", nameOf(c.To))
	}
}

func (m *member) ask(ctx context.Context, node store.NodeID, c call) (a answer, err error) {
	ctx, cancel := context.WithTimeout(ctx, longestRequest)
	defer cancel()
	deadline, _ := ctx.Deadline()
	c.Within = time.Until(deadline)
	text, _ := json.Marshal(c)
	if text, err = m.bus.Ask(ctx, int64(node), text); err != nil {
		return a, err
	}
	if err = json.Unmarshal(text, &a); a.Error != "" {
		err = errors.New(a.Error)
	}
	return a, err
}

// askAll puts a call to every other node at once, and returns the answers that come in time.
func (m *member) askAll(within time.Duration, c func(store.NodeID) (call, bool)) map[store.NodeID]answer {
	var peers []store.Node
	m.node.locked(func() { peers = m.term.roster.Peers() })
	ctx, cancel := context.WithTimeout(m.node.life, within)
	defer cancel()
	var mu sync.Mutex
	var group sync.WaitGroup
	answers := map[store.NodeID]answer{}
	for _, peer := range peers {
		if question, put := c(peer.ID); put {
			group.Go(func() {
				if a, err := m.ask(ctx, peer.ID, question); err == nil {
					mu.Lock()
					defer mu.Unlock()
					answers[peer.ID] = a
				}
			})
		}
	}
	group.Wait()
	return answers
}

// hear takes a call. Those that want no answer are dealt with in the order in which they came.
func (m *member) hear(t *term, message []byte, reply func([]byte)) {
	n := m.node
	var c call
	if json.Unmarshal(message, &c) != nil {
		return
	}
	switch c.Verb {
	case lookAgain:
		signal(t.renew)
	case readMail:
		signal(t.exchange)
	case alertPosts:
		n.alertHere(c.To)
	case deliverPost:
		event, err := n.archive.DecodeEvent(t.ctx, c.Event)
		if err == nil {
			err = n.deliver(tick.Post{To: c.To, Event: event})
		}
		m.complain(t, "a post from another node was lost", err)
	default:
		go func() {
			ctx, cancel := context.WithTimeout(t.ctx, c.Within)
			defer cancel()
			a, err := m.answer(ctx, c)
			if err != nil {
				a = answer{Error: err.Error()}
			}
			text, _ := json.Marshal(a)
			reply(text)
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
		n.locked(func() { a.Offers, m.polled = n.directory.Offers(maxOffered), time.Now() })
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
		if seated, err = m.kick(ctx, c.Player, c.Text); seated {
			a.Count = 1
		}
	case vetParty:
		n.locked(func() { a.Refusal = n.directory.Vet(c.To, c.Count) })
	case surveyWorlds:
		a.Worlds, err = console.ListWorlds(n.takeCensus(), c.Query)
	case moveWorld:
		err = m.moveTo(ctx, c.To, c.Node)
	case announceText:
		a.Count = n.announce(tick.Address{}, c.Text)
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
	if n.locked(func() { moving, away = r.moving, r.away }); moving {
		reply, err = n.Ask(ctx, r.place.ID, event)
	} else if away != 0 {
		var a answer
		if a, err = m.ask(ctx, away, call{Verb: askWorld, To: r.place.ID, Event: n.archive.EncodeEvent(event)}); err == nil {
			reply, err = n.archive.DecodeEvent(ctx, a.Event)
		}
	}
	return reply, moving || away != 0, err
}
