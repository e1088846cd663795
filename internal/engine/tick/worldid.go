package tick

import "strings"

// WorldID names a world everywhere inside the engine. Game code sees it as sim.WorldID, which
// converts to it. Both parts are UTF-8. It goes between nodes as JSON.
type WorldID struct {
	Kind string `json:"kind,omitempty"`
	Key  string `json:"key,omitempty"`
}

// These prefixes mark the keys of worlds that a player can only name after being told. The rest of
// such a key is random. A key that is just InvitePrefix asks for a new world.
const (
	InvitePrefix = "invite:"
	MatchPrefix  = "match:"
)

// ParseWorldID is the reverse of String.
func ParseWorldID(name string) WorldID {
	kind, key, _ := strings.Cut(name, "/")
	return WorldID{Kind: kind, Key: key}
}

// IsZero reports whether the id names no world.
func (id WorldID) IsZero() bool { return id == WorldID{} }

// String returns a name such as meadow/0, or "" for the zero id.
func (id WorldID) String() string {
	if id.IsZero() {
		return ""
	}
	return id.Kind + "/" + id.Key
}
