package rules

import (
	"reflect"
	"strings"

	"github.com/orrery/orrery/internal/engine/tick"
)

// A stored post that cannot be delivered is returned to its sender, once. If it
// cannot be returned, or its handler fails, it is parked for an operator. Each of these moves
// gives it a new id, and the transaction that stores the new post deletes the old one.

// These say why a post could not be delivered, in words that a game may show to the sender.
const (
	NoSuchPlayer = "there is no such player"
	NoSuchWorld  = "there is no such world, or it is over"
	NoHandler    = "nothing there takes such a post"
)

// Bounce takes a stored post that cannot be delivered, and returns the post that replaces it. That
// is addressed to the sender if the sender can handle its return, and is parked otherwise.
func (g *Game) Bounce(post tick.Post, reason string) tick.Post {
	if post.Undelivered() {
		return ParkPost(post, "its return failed too: "+reason)
	}
	sender := tick.Address{World: post.From}
	if post.Sender != "" {
		sender = tick.Address{Player: post.Sender}
	}
	if sender == (tick.Address{}) {
		return ParkPost(post, reason)
	}
	if !g.handlesStored(sender, OnReturn, reflect.TypeOf(post.Event).Elem()) {
		return ParkPost(post, reason+"; its sender has no sim.OnReturn for it")
	}
	return redirect(post, sender, reason)
}

// ParkPost returns the parked post that replaces a stored one.
func ParkPost(post tick.Post, reason string) tick.Post { return redirect(post, tick.Parked, reason) }

// FailureReason is the reason for parking a post that a handler has failed on.
func FailureReason(handler, text string) string { return handler + failureMark + text }

const failureMark = " failed: "

// WithoutFailureText cuts a post's reason short at the text of a failure, which game code wrote and
// which may hold a player's data.
func WithoutFailureText(reason string) string {
	if before, _, found := strings.Cut(reason, failureMark); found {
		return FailureReason(before, tick.ErasedText)
	}
	return reason
}

// redirect gives a post a new address and id. The post keeps its first address and every reason so far.
func redirect(post tick.Post, to tick.Address, reason string) tick.Post {
	if post.Undelivered() {
		reason = post.Reason + "; " + reason
	} else {
		post.Addressee = post.To
	}
	post.ID += "+"
	post.To = to
	post.Reason = reason
	return post
}

// Resend returns a parked post as it was first sent, under a new id. If this build of the game
// could not send that post, it bounces again.
func (g *Game) Resend(post tick.Post) tick.Post {
	post.ID += "+"
	post.To = post.Addressee
	post.Addressee = tick.Address{}
	post.Reason = ""
	if _, _, err := g.PreparePost(post.To, post.Event); err != nil {
		return g.Bounce(post, NoHandler)
	}
	return post
}

// TriggerFor returns OnReturn for a post that is on its way back, and OnPost for any other.
func TriggerFor(post tick.Post) Trigger {
	if post.Undelivered() {
		return OnReturn
	}
	return OnPost
}

// Waits reports whether a stored post must wait for its player to move on: the kind of world that
// they are in has no handler for it, but another kind has.
func (g *Game) Waits(post tick.Post, in *Kind) bool {
	trigger := TriggerFor(post)
	goType := reflect.TypeOf(post.Event).Elem()
	return post.To.Player != "" && !in.Handles(trigger, goType) && g.handlesStored(post.To, trigger, goType)
}
