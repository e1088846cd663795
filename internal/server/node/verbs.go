package node

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/orrery/orrery/internal/engine/tick"
	"github.com/orrery/orrery/internal/ops/console"
	"github.com/orrery/orrery/internal/server/players"
	"github.com/orrery/orrery/internal/storage/store"
)

// callVersion rises when a call or an answer changes so that an older engine would mistake it. A new key or verb does not.
const callVersion = 1

// verb is what a call asks for.
type verb string

const (
	lookAgain      verb = "look" // at who is in the cluster
	readMail       verb = "mail"
	alertPosts     verb = "alert"
	deliverPost    verb = "post"
	confirmPost    verb = "confirm" // Its text is why the post did not arrive, if it did not.
	askWorld       verb = "request"
	offerTickets   verb = "offer"
	checkMatches   verb = "check"
	startMatches   verb = "match"
	listWorlds     verb = "list"
	flushCharacter verb = "flush"
	eraseCharacter verb = "erase"
	kickPlayer     verb = "kick"
	vetParty       verb = "vet"
	surveyWorlds   verb = "survey"
	moveWorld      verb = "move"
	reopenWorld    verb = "reopen"
	announceText   verb = "announce"
)

// call is what one node says to another over the bus, as JSON. It may be lost.
type call struct {
	Version int                 `json:"version"`
	Verb    verb                `json:"verb"`
	Within  time.Duration       `json:"within,omitempty"` // for how long the answer is waited for
	To      tick.WorldID        `json:"to,omitzero"`
	Player  string              `json:"player,omitempty"`
	Text    string              `json:"text,omitempty"`
	Event   []byte              `json:"event,omitempty"`
	Receipt uint64              `json:"receipt,omitempty"`
	Matches []players.Call      `json:"matches,omitempty"`
	Count   int                 `json:"count,omitempty"`
	Node    store.NodeID        `json:"node,omitempty"`
	Query   console.WorldsQuery `json:"query,omitzero"`
	Unheard bool                `json:"unheard,omitempty"` // the last offers did not arrive
}

func (c call) encode() []byte {
	c.Version = callVersion
	text, _ := json.Marshal(c)
	return text
}

type answer struct {
	Version  int               `json:"version"`
	Error    string            `json:"error,omitempty"`
	Event    []byte            `json:"event,omitempty"`
	Count    int               `json:"count,omitempty"`
	Offers   []players.Offer   `json:"offers,omitempty"`
	Stale    []tick.WorldID    `json:"stale,omitempty"` // the matches that somebody has left
	Listings []players.Listing `json:"listings,omitempty"`
	Refusal  string            `json:"refusal,omitempty"`
	Worlds   console.Worlds    `json:"worlds,omitzero"`
}

func (a answer) encode() []byte {
	a.Version = callVersion
	text, _ := json.Marshal(a)
	return text
}

func decodeCall(text []byte) (c call, err error) {
	err = json.Unmarshal(text, &c)
	return c, cmp.Or(checkVersion(c.Version), err)
}

// decodeAnswer returns nothing of an answer that is an error, or cannot be read.
func decodeAnswer(text []byte) (a answer, err error) {
	err = json.Unmarshal(text, &a)
	if a.Error != "" {
		err = errors.New(a.Error)
	}
	err = cmp.Or(checkVersion(a.Version), err)
	if err != nil {
		return answer{}, err
	}
	return a, nil
}

func checkVersion(version int) error {
	if version != callVersion {
		return fmt.Errorf("the nodes' engines differ: one's calls are of version %d, and the other's of %d", callVersion, version)
	}
	return nil
}
