package tick

import "strings"

// WorldID names a world everywhere inside the engine. Game code sees it as sim.WorldID, which converts to it. Both parts
// are UTF-8. It goes between nodes as JSON.
type WorldID struct {
	Kind string `json:"kind,omitempty"`
	Key  string `json:"key,omitempty"`
}

// The keys of worlds that no player can name without having been told. What follows the prefix is random, and a key
// that is InvitePrefix alone asks for a new world.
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
