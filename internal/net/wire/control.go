// Package wire is the protocol of docs/reference/protocol.md. Each layout is written and read side by side, in one file.
package wire

import (
	"encoding/json"

	"github.com/orrery/orrery/internal/engine/schema"
)

// Version is the one version of the protocol that this build speaks.
const Version = 2

// MaxRequest is the most bytes in a client's message.
const MaxRequest = 64 << 10

// Code says why a message was refused or a connection ended.
type Code string

// The codes.
const (
	Malformed  Code = "malformed"
	Range      Code = "range"
	Stale      Code = "stale"
	Flood      Code = "flood"
	Busy       Code = "busy"
	Protocol   Code = "protocol"
	Denied     Code = "denied"
	BadToken   Code = "token"
	Replaced   Code = "replaced"
	Rejected   Code = "rejected"
	Left       Code = "left"
	RolledBack Code = "rolledBack"
	Full       Code = "full"
	Kicked     Code = "kicked"
	Closed     Code = "closed"
	Crashed    Code = "crashed"
	Timeout    Code = "timeout"
	Slow       Code = "slow"
	Shutdown   Code = "shutdown"
	Moved      Code = "moved"
)

// Control is a JSON message: a *Hello, *Welcome, *Enter, *Refused, *Announcement or *Goodbye.
type Control interface{ controlType() string }

// Hello is a client's first message.
type Hello struct {
	Protocol int               `json:"protocol"`
	Game     string            `json:"game,omitempty"`
	Token    string            `json:"token,omitempty"`
	Params   map[string]string `json:"params,omitempty"`

	GuestToken string `json:"guestToken,omitempty"`
	Spectator  bool   `json:"spectator,omitempty"`

	// Session names the client, and the rest say how far it had got if this is not its first connection.
	Session  uint64 `json:"session"`
	Epoch    uint64 `json:"epoch,omitempty"`
	Heard    uint64 `json:"heard,omitempty"`
	Commands uint64 `json:"commands,omitempty"`
}

// Welcome answers a hello.
type Welcome struct {
	Protocol int              `json:"protocol"`
	Game     string           `json:"game"`
	Player   string           `json:"player"`
	Token    string           `json:"token,omitempty"`
	Resumed  bool             `json:"resumed,omitempty"`
	Schema   *schema.Manifest `json:"schema"`
	Nodes    []string         `json:"nodes,omitempty"` // in a cluster, the addresses to try when this one fails
}

// Enter starts a client's view of a world.
type Enter struct {
	Epoch       uint64 `json:"epoch"`
	Kind        string `json:"kind"`
	Key         string `json:"key"`
	TickRate    int    `json:"tickRate"`
	Self        uint64 `json:"self"`
	Side        int    `json:"side"`
	Walls       string `json:"walls,omitempty"` // names the map, if there is one
	RolledBack  bool   `json:"rolledBack,omitempty"`
	LastCommand uint64 `json:"lastCommand,omitempty"`
}

// Refused says that one of a client's messages was not taken.
type Refused struct {
	Code    Code   `json:"code"`
	Reason  string `json:"reason"`
	Command uint64 `json:"-"` // if it was a command, which is answered by a result instead
}

// Announcement is an operator's word to the players.
type Announcement struct {
	Text string `json:"text"`
}

// Goodbye is the server's last message.
type Goodbye struct {
	Code   Code   `json:"code"`
	Reason string `json:"reason"`
	Retry  bool   `json:"retry"`
	To     string `json:"to,omitempty"` // with Moved, the address at which to go on; if empty, the same
}

func (*Hello) controlType() string        { return "hello" }
func (*Welcome) controlType() string      { return "welcome" }
func (*Enter) controlType() string        { return "enter" }
func (*Refused) controlType() string      { return "refused" }
func (*Announcement) controlType() string { return "announcement" }
func (*Goodbye) controlType() string      { return "goodbye" }

// NewGoodbye sets Retry by the code.
func NewGoodbye(code Code, reason string) *Goodbye {
	switch code {
	case Busy, Flood, Full, Crashed, Timeout, Slow, Shutdown, Moved:
		return &Goodbye{Code: code, Reason: reason, Retry: true}
	}
	return &Goodbye{Code: code, Reason: reason}
}

// MovedTo sends a client on to another node.
func MovedTo(address string) *Goodbye {
	return &Goodbye{Code: Moved, Reason: "the player is on another node", Retry: true, To: address}
}

// Waiting is what a node of a cluster says while a hello has no answer yet. It only breaks the silence.
func Waiting() []byte { return []byte(`{"type":"waiting"}`) }

// Marshal writes a control message.
func Marshal(message Control) []byte {
	fields, err := json.Marshal(message)
	if err != nil {
		panic(err) // they hold nothing that JSON cannot
	}
	return append([]byte(`{"type":"`+message.controlType()+`",`), fields[1:]...)
}

// ControlHeader is what a JSON message of any version of the protocol has.
type ControlHeader struct {
	Type     string `json:"type"`
	Protocol int    `json:"protocol"`
}

// ReadHeader reads just enough of a JSON message to know how to read the rest.
func ReadHeader(message []byte) (h ControlHeader, err error) {
	err = json.Unmarshal(message, &h)
	return h, err
}

// Unmarshal reads a control message. It returns nil for a type that it does not know.
func Unmarshal(message []byte) (Control, error) {
	header, err := ReadHeader(message)
	for _, control := range []Control{&Hello{}, &Welcome{}, &Enter{}, &Refused{}, &Announcement{}, &Goodbye{}} {
		if err == nil && control.controlType() == header.Type {
			return control, json.Unmarshal(message, control)
		}
	}
	return nil, err
}
