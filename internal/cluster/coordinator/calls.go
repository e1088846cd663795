package coordinator

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/orrery/orrery/internal/cluster/placement"
	"github.com/orrery/orrery/internal/cluster/rpc"
	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/ops/console"
	"github.com/orrery/orrery/internal/ops/metrics"
)

// receive takes another node's call. Those that must keep their order are dealt with at once, and the rest
// each on a goroutine.
func (c *Coordinator) receive(e *placement.Epoch, message []byte, reply func([]byte)) {
	call, err := rpc.DecodeCall(message)
	if err != nil {
		e.Warn("a call from another node cannot be read", err)
		reply(rpc.Answer{Error: err.Error()}.Encode())
		return
	}
	switch call.Verb {
	case rpc.RefreshRoster:
		e.RenewNow()
	case rpc.ReportFrozen:
		if e.Roster.Lacks(call.Node, time.Now()) {
			c.rpc.Tell(call.Node, rpc.Call{Verb: rpc.ReportEvicted})
		}
	case rpc.ReportEvicted:
		e.NoteEvicted()
	case rpc.ReadMail:
		e.ExchangeNow()
	case rpc.NotifyStored:
		c.core.Router.NotifyHere(tick.Address{Player: call.Player})
	case rpc.DeliverPost:
		c.migrator.ReceivePost(e.Context, call)
	case rpc.DeliverReply:
		c.migrator.ReceiveReply(e, call)
	case rpc.ConfirmPost:
		c.migrator.ConfirmPost(call)
	default:
		go func() {
			ctx, cancel := context.WithTimeout(e.Context, call.Within)
			defer cancel()
			answer, err := c.answer(ctx, call)
			if err != nil {
				answer = rpc.Answer{Error: err.Error()}
			}
			reply(answer.Encode())
		}()
	}
}

func (c *Coordinator) answer(ctx context.Context, call rpc.Call) (a rpc.Answer, err error) {
	server := c.core
	switch call.Verb {
	case rpc.AskWorld:
		a.Event, err = c.answerRequest(ctx, call)
	case rpc.CheckRoom:
		server.Directory.Do(func() { a.Refusal = server.Directory.CheckRoom(call.World, call.Count) })
	case rpc.ListWorlds:
		a.Listings = server.Directory.Worlds.List.Best(time.Now())

	case rpc.OfferTickets:
		a.Offers = server.Matchmaker.Offers(!call.OffersLost)
	case rpc.CheckMatches:
		a.Stale = server.Matchmaker.Stale(call.Matches)
	case rpc.StartMatches:
		server.Matchmaker.Start(call.Matches)

	case rpc.SaveCharacter:
		err = server.SaveHolder(ctx, call.Player)
	case rpc.EraseCharacter:
		err = server.Erase(ctx, call.Player)
	case rpc.ForgetPlayer:
		server.Rooms.Forget(call.Player)
		// This goes on if the caller stops waiting. A world may have kept a journal since the caller's scrub.
		err = server.Rooms.ForgetInJournals(server.Saving, call.Player)
		err = errors.Join(err, server.Repository.ScrubJournals(server.Saving))
	case rpc.KickPlayer:
		a.Count, err = c.answerKick(ctx, call)

	case rpc.SurveyWorlds:
		a.Worlds, err = console.ListWorlds(metrics.Census{Worlds: server.Rooms.Census()}, call.Query)
	case rpc.MoveWorld:
		err = c.migrator.MoveOwn(ctx, call.World, call.Node)
	case rpc.ReopenWorld:
		server.ReopenHere(call.World)
	case rpc.Announce:
		a.Count = server.AnnounceHere(tick.WorldID{}, call.Text)
	default:
		err = fmt.Errorf("this node's build does not know the call %q", call.Verb)
	}
	return a, err
}

func (c *Coordinator) answerRequest(ctx context.Context, call rpc.Call) (encodedReply []byte, err error) {
	request, sent, err := c.core.Repository.DecodeEvent(ctx, call.Event)
	if err != nil {
		return nil, err
	}
	reply, err := c.core.Router.AskFrom(ctx, call.World, request, sent)
	if err != nil {
		return nil, err
	}
	return c.core.Repository.EncodeEvent(reply.Event, reply.Sent), nil
}

// answerKick counts the players that it has kicked, which is one or none.
func (c *Coordinator) answerKick(ctx context.Context, call rpc.Call) (kicked int, err error) {
	kickHere := func() bool { return c.core.KickHere(call.Player, call.Text) }
	seated, err := c.Kick(ctx, call.Player, call.Text, kickHere)
	if seated {
		kicked = 1
	}
	return kicked, err
}
