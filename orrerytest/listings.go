package orrerytest

import (
	"cmp"
	"slices"

	"github.com/orrery/orrery/client"
)

// ListWorlds returns what [client.ListWorlds] would, in order of id.
func (g *Game) ListWorlds() (listings []client.Listing) {
	for _, l := range g.server.Directory.Worlds.List.All() {
		listings = append(listings, client.Listing{
			Kind:       l.Kind,
			Key:        l.Key,
			Invitation: l.Invitation,
			Label:      l.Label,
			Players:    l.Players,
			MaxPlayers: l.MaxPlayers,
		})
	}
	slices.SortFunc(listings, func(a, b client.Listing) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Key, b.Key))
	})
	return listings
}
