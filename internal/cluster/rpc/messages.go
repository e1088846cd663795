// Package rpc is what nodes say to each other over the bus. Any call may be lost, so nothing that must be
// safe goes this way. Package coordinator answers the calls.
package rpc

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/ops/console"
	"github.com/orrery/orrery/internal/server/matchmaking"
	"github.com/orrery/orrery/internal/server/worlds"
	"github.com/orrery/orrery/internal/storage/store"
)

// version rises when a call or an answer changes so that an older engine would mistake it. A new key or
// verb needs no new version.
const version = 1

// Verb is what a call asks for.
type Verb string

// These verbs want no answer.
const (
	RefreshRoster Verb = "look"    // The cluster's nodes have changed.
	ReadMail      Verb = "mail"    // The registry has mail for you.
	NotifyStored  Verb = "alert"   // The store has posts for Player, or else events for the listeners.
	DeliverPost   Verb = "post"    // Here is a plain post. Confirm it to Node, by its PostNumber.
	ConfirmPost   Verb = "confirm" // Text is why the post did not arrive, if it did not.
	DeliverReply  Verb = "reply"   // Here is the Event that answers a world's Request, or else the Text of an error.
	ReopenWorld   Verb = "reopen"
	ReportFrozen  Verb = "frozen"  // Node cannot reach the registry. Tell it if it has been evicted.
	ReportEvicted Verb = "evicted" // The registry no longer has you.
	ForgetPlayer  Verb = "forget"  // Player has been erased.
)

// These verbs are answered.
const (
	AskWorld       Verb = "request"
	OfferTickets   Verb = "offer"
	CheckMatches   Verb = "check"
	StartMatches   Verb = "match"
	ListWorlds     Verb = "list"
	SaveCharacter  Verb = "flush"
	EraseCharacter Verb = "erase"
	KickPlayer     Verb = "kick"
	CheckRoom      Verb = "vet"
	SurveyWorlds   Verb = "survey"
	MoveWorld      Verb = "move"
	Announce       Verb = "announce"
)

// Call is what one node says to another, as JSON. Each verb uses a few of its fields.
type Call struct {
	Version    int                 `json:"version"`
	Verb       Verb                `json:"verb"`
	Within     time.Duration       `json:"within,omitempty"` // For how long the answer is waited for.
	World      tick.WorldID        `json:"to,omitzero"`
	Player     string              `json:"player,omitempty"`
	Text       string              `json:"text,omitempty"`
	Event      []byte              `json:"event,omitempty"`
	PostNumber uint64              `json:"receipt,omitempty"`
	Request    int64               `json:"request,omitempty"`
	Matches    []matchmaking.Part  `json:"matches,omitempty"`
	Count      int                 `json:"count,omitempty"`
	Node       store.NodeID        `json:"node,omitempty"`
	Query      console.WorldsQuery `json:"query,omitzero"`
	OffersLost bool                `json:"unheard,omitempty"` // The callee's last offers did not arrive.
}

// Answer answers a call, as JSON.
type Answer struct {
	Version  int                 `json:"version"`
	Error    string              `json:"error,omitempty"`
	Event    []byte              `json:"event,omitempty"`
	Count    int                 `json:"count,omitempty"`
	Offers   []matchmaking.Offer `json:"offers,omitempty"`
	Stale    []tick.WorldID      `json:"stale,omitempty"` // The matches that somebody has left.
	Listings []worlds.Listing    `json:"listings,omitempty"`
	Refusal  string              `json:"refusal,omitempty"`
	Worlds   console.Worlds      `json:"worlds,omitzero"`
}

// Encode gives the call this engine's version.
func (c Call) Encode() []byte {
	c.Version = version
	text, _ := json.Marshal(c)
	return text
}

// Encode gives the answer this engine's version.
func (a Answer) Encode() []byte {
	a.Version = version
	text, _ := json.Marshal(a)
	return text
}

// DecodeCall is the reverse of Call.Encode.
func DecodeCall(text []byte) (c Call, err error) {
	err = json.Unmarshal(text, &c)
	return c, cmp.Or(checkVersion(c.Version), err)
}

// DecodeAnswer is the reverse of Answer.Encode. It turns an answer's Error into an error.
func DecodeAnswer(text []byte) (a Answer, err error) {
	err = json.Unmarshal(text, &a)
	if a.Error != "" {
		err = errors.New(a.Error)
	}
	if err := cmp.Or(checkVersion(a.Version), err); err != nil {
		return Answer{}, err
	}
	return a, nil
}

func checkVersion(theirs int) error {
	if theirs != version {
		const format = "the nodes' engines differ: one's calls are of version %d, and the other's of %d"
		return fmt.Errorf(format, version, theirs)
	}
	return nil
}
