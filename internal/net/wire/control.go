// Package wire encodes and decodes the protocol that docs/reference/protocol.md specifies. The
// writer and the reader of each format are side by side, in one file.
package wire

import (
	"encoding/json"

	"github.com/orrery/orrery/internal/engine/schema"
)

// Version is the one version of the protocol that this build speaks.
const Version = 2

// MaxRequest is the size limit of a client's message, in bytes.
const MaxRequest = 64 << 10

// Code says why a message was refused or a connection ended.
type Code string

// docs/reference/protocol.md says when each of these codes is used.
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

// Control is a JSON message: a *Hello, *Welcome, *Enter, *Refused, *Announcement, *Offer or
// *Goodbye.
type Control interface{ controlType() string }

// Hello is a client's first message.
type Hello struct {
	Protocol int               `json:"protocol"`
	Game     string            `json:"game,omitempty"`
	Token    string            `json:"token,omitempty"`
	Params   map[string]string `json:"params,omitempty"`

	GuestToken string `json:"guestToken,omitempty"`
	Spectator  bool   `json:"spectator,omitempty"`
	// Datagrams says that the client would open a datagram path, if it were offered one.
	Datagrams bool `json:"datagrams,omitempty"`

	// Session is a random number that the client keeps for as long as it runs.
	Session uint64 `json:"session"`

	// A client that reconnects says how far it had got.
	Epoch    uint64 `json:"epoch,omitempty"`    // The last epoch that it entered.
	Heard    uint64 `json:"heard,omitempty"`    // How many reliable messages it has received.
	Commands uint64 `json:"commands,omitempty"` // The number of the last command that it sent.
	// Succeeded is the highest number of a command that it was told had succeeded.
	Succeeded uint64 `json:"succeeded,omitempty"`
}

// Welcome answers a hello.
type Welcome struct {
	Protocol int              `json:"protocol"`
	Game     string           `json:"game"`
	Player   string           `json:"player"`
	Token    string           `json:"token,omitempty"`
	Resumed  bool             `json:"resumed,omitempty"`
	Schema   *schema.Manifest `json:"schema"`
	// Nodes lists the addresses of a cluster, for the client to try when this node fails.
	Nodes []string `json:"nodes,omitempty"`
}

// Enter starts a client's view of a world.
type Enter struct {
	Epoch       uint64 `json:"epoch"`
	Kind        string `json:"kind"`
	Key         string `json:"key"`
	TickRate    int    `json:"tickRate"`
	Self        uint64 `json:"self"`
	Side        int    `json:"side"`
	Walls       string `json:"walls,omitempty"` // Identifies the map, if there is one.
	RolledBack  bool   `json:"rolledBack,omitempty"`
	LastCommand uint64 `json:"lastCommand,omitempty"`
}

// Refused tells a client that one of its messages was not accepted.
type Refused struct {
	Code   Code   `json:"code"`
	Reason string `json:"reason"`
	// Command is the number of the refused command, or 0. The refusal of a command is sent as its
	// result, and not as this message.
	Command uint64 `json:"-"`
}

// Announcement is a message from an operator to the players.
type Announcement struct {
	Text string `json:"text"`
}

// Endpoint tells a client how to reach WebTransport. What it leaves out is the same as for the page,
// which is right behind anything that maps both protocols of a port.
type Endpoint struct {
	Host string `json:"host,omitempty"` // It is written as in a URL.
	Port int    `json:"port,omitempty"`
	// Hashes lists the certificates to accept, if the server's are self-signed.
	Hashes [][]byte `json:"hashes,omitempty"`
}

// Offer invites a client on a WebSocket to open a datagram path beside it. An offer with an empty
// ticket withdraws the last one.
type Offer struct {
	Ticket string `json:"ticket"` // It names the connection to the endpoint, and works once.
	Endpoint
}

// Goodbye is the server's last message.
type Goodbye struct {
	Code   Code   `json:"code"`
	Reason string `json:"reason"`
	Retry  bool   `json:"retry"`
	// To is the address to reconnect to when Code is Moved. Empty means the same address.
	To string `json:"to,omitempty"`
}

func (*Hello) controlType() string        { return "hello" }
func (*Welcome) controlType() string      { return "welcome" }
func (*Enter) controlType() string        { return "enter" }
func (*Refused) controlType() string      { return "refused" }
func (*Announcement) controlType() string { return "announcement" }
func (*Offer) controlType() string        { return "offer" }
func (*Goodbye) controlType() string      { return "goodbye" }

// NewGoodbye returns a goodbye whose Retry is set if the code describes a temporary failure.
func NewGoodbye(code Code, reason string) *Goodbye {
	switch code {
	case Busy, Flood, Full, Crashed, Timeout, Slow, Shutdown, Moved:
		return &Goodbye{Code: code, Reason: reason, Retry: true}
	}
	return &Goodbye{Code: code, Reason: reason}
}

// MovedTo returns a goodbye that redirects a client to another node.
func MovedTo(address string) *Goodbye {
	return &Goodbye{Code: Moved, Reason: "the player is on another node", Retry: true, To: address}
}

// Waiting returns the keep-alive that a node of a cluster sends until it can answer a hello.
func Waiting() []byte { return []byte(`{"type":"waiting"}`) }

// Marshal writes a control message.
func Marshal(message Control) []byte {
	fields, err := json.Marshal(message)
	if err != nil {
		panic(err) // Control messages hold nothing that JSON cannot encode.
	}
	return append([]byte(`{"type":"`+message.controlType()+`",`), fields[1:]...)
}

// ControlHeader holds the fields that mean the same in every version of the protocol.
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
	candidates := []Control{
		&Hello{}, &Welcome{}, &Enter{}, &Refused{}, &Announcement{}, &Offer{}, &Goodbye{},
	}
	for _, control := range candidates {
		if err == nil && control.controlType() == header.Type {
			return control, json.Unmarshal(message, control)
		}
	}
	return nil, err
}
